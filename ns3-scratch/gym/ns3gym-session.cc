// SPDX-License-Identifier: GPL-2.0-or-later

#include "ns3gym-session.h"

#include "message-conversions.h"
#include "raw-array.h"

namespace ns3::sched
{
namespace
{

template <typename T, typename Format>
std::string
ToJsonList(const std::vector<T>& values, Format format)
{
    std::string list = "[";
    for (const T& value : values)
    {
        list += list.size() > 1 ? "," : "";
        list += format(value);
    }
    return list + ']';
}

} // namespace

Ns3GymSession::Ns3GymSession(Settings settings)
    : m_scenario(Scenario::Read(settings)),
      m_world(*m_scenario),
      m_observer(m_world.GetTransmitter().CreateObserver())
{
}

uint32_t
Ns3GymSession::GetObservationSize() const
{
    const auto& layout = m_observer->GetLayout();
    return layout.headerFields.size() + layout.rows * layout.rowFields.size();
}

void
Ns3GymSession::DescribeSpaces(ns3opengym::SimInitMsg& init) const
{
    ns3opengym::BoxSpace observations;
    observations.set_low(std::numeric_limits<float>::lowest());
    observations.set_high(std::numeric_limits<float>::max());
    observations.set_dtype(ns3opengym::FLOAT);
    observations.add_shape(GetObservationSize());
    init.mutable_obsspace()->set_type(ns3opengym::Box);
    init.mutable_obsspace()->mutable_space()->PackFrom(observations);

    ns3opengym::DiscreteSpace actions;
    actions.set_n(static_cast<int32_t>(m_observer->GetLayout().actions));
    init.mutable_actspace()->set_type(ns3opengym::Discrete);
    init.mutable_actspace()->mutable_space()->PackFrom(actions);
}

ns3opengym::EnvStateMsg
Ns3GymSession::GetState(World::Step step, const std::vector<float>& counterfactuals)
{
    const auto& layout = m_observer->GetLayout();
    std::vector<float> header(layout.headerFields.size());
    std::vector<float> rows;
    std::vector<uint8_t> mask(layout.actions);
    mask[0] = m_world.IsPlaying() ? 0 : 1;
    if (m_world.IsPlaying())
    {
        m_observer->Observe(m_world.GetTransmitter(), header.data(), rows, mask.data());
    }
    ns3opengym::BoxDataContainer observation;
    observation.set_dtype(ns3opengym::FLOAT);
    observation.add_shape(GetObservationSize());
    observation.mutable_floatdata()->Add(header.begin(), header.end());
    observation.mutable_floatdata()->Add(rows.begin(), rows.end());
    observation.mutable_floatdata()->Resize(static_cast<int>(GetObservationSize()), 0);

    ns3opengym::EnvStateMsg state;
    state.mutable_obsdata()->set_type(ns3opengym::Box);
    state.mutable_obsdata()->mutable_data()->PackFrom(observation);
    state.set_reward(step.reward);
    state.set_isgameover(!m_world.IsPlaying());
    state.set_reason(m_world.IsPlaying() ? state.SimulationEnd : state.GameOver);
    const auto formatFlag = [](uint8_t flag) { return flag != 0 ? "true" : "false"; };
    std::vector<TrafficLedger::Tally> tallies(m_world.GetLedger().GetClasses().size());
    if (m_world.GetDecisions() > 0)
    {
        m_world.GetLedger().TakeRecentTallies(tallies.data());
    }
    const auto formatMisses = [](TrafficLedger::Tally tally) {
        return std::to_string(tally.missed);
    };
    state.set_info("{\"action_mask\":" + ToJsonList(mask, formatFlag) +
                   ",\"counterfactual_rewards\":" + ToJsonList(counterfactuals, FormatNumber) +
                   ",\"misses_by_class\":" + ToJsonList(tallies, formatMisses) +
                   ",\"elapsed_slots\":" + std::to_string(step.elapsedSlots) + '}');
    return state;
}

uint32_t
Ns3GymSession::ReadAction(const ns3opengym::EnvActMsg& answer) const
{
    // The protocol allows an answer with no action.
    ns3opengym::DiscreteDataContainer action;
    if (answer.has_actdata() && !answer.actdata().data().UnpackTo(&action))
    {
        throw ProtocolError("malformed message: an action must be a DiscreteDataContainer");
    }
    CheckAction(m_observer->GetLayout(), action.data());
    return action.data();
}

void
Ns3GymSession::Serve(AgentLink& link, const Plan& plan, uint64_t episode)
{
    m_world.Begin(plan, episode);
    std::vector<float> counterfactuals(m_observer->GetLayout().actions);
    ns3opengym::EnvActMsg answer;
    link.Ask(GetState({}, counterfactuals), answer);
    while (!answer.stopsimreq())
    {
        std::fill(counterfactuals.begin(), counterfactuals.end(), 0);
        if (!m_world.IsPlaying())
        {
            // Game over does not stop an ns3-gym simulator, but this one has no events left.
            ns3opengym::EnvStateMsg end = GetState({}, counterfactuals);
            end.set_reason(end.SimulationEnd);
            link.Ask(end, answer);
            return;
        }
        m_observer->Imagine(m_world.GetTransmitter(), counterfactuals.data());
        const World::Step step = m_world.Act(ReadAction(answer));
        link.Ask(GetState(step, counterfactuals), answer);
    }
}

} // namespace ns3::sched
