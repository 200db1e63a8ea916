// SPDX-License-Identifier: GPL-2.0-or-later

#include "world-group.h"

#include "message-conversions.h"
#include "raw-array.h"

namespace ns3::sched
{
namespace
{

constexpr uint64_t MAX_WORLDS = 65536;
constexpr uint64_t MAX_WORLD_PROCESSES = 32;
constexpr uint64_t MAX_WORLD_LINKS = 524288;
constexpr uint64_t MAX_BATCH_NUMBERS = uint64_t{1} << 27;

/// A baseline reports back after about 20 ms, which bounds its trace's memory and its silence.
constexpr int64_t BASELINE_WORK = 100'000;

/// A world holds its trace rows to the episode's end, so that they lie together, or up to this
/// many. Worlds differ, or long episodes would have them all flush into one huge message.
std::size_t
GetRowsToHold(std::size_t world, std::size_t worlds)
{
    const std::size_t share = std::min<std::size_t>(32768, 1'048'576 / worlds);
    return share + share * world / worlds;
}

uint32_t
CheckSize(uint64_t worlds, uint64_t worldsInAll, const ns3sched::Layout& layout, bool ownProcesses)
{
    if (ownProcesses && worlds > 1)
    {
        throw UserMistake("worlds: on a real stack, a simulator holds only one");
    }
    const uint64_t numbers = uint64_t{layout.rows()} * layout.row_fields_size() + layout.actions();
    const uint64_t most = std::min({ownProcesses ? MAX_WORLD_PROCESSES : MAX_WORLDS,
                                    MAX_WORLD_LINKS / std::max(layout.links(), 1U),
                                    MAX_BATCH_NUMBERS / numbers});
    if (worlds < 1 || std::max(worlds, worldsInAll) > most)
    {
        throw UserMistake("worlds: must be from 1 to " + std::to_string(most) +
                          (ownProcesses ? " on a real stack, not "
                                        : " with this many users, streams and actions, not ") +
                          std::to_string(std::max(worlds, worldsInAll)));
    }
    return most;
}

} // namespace

WorldGroup::WorldGroup(Settings settings, uint32_t worlds, uint32_t worldsInAll)
    : m_scenario(Scenario::Read(settings))
{
    m_observer = m_worlds.emplace_back(*m_scenario).GetTransmitter().CreateObserver();
    WriteLayout(m_observer->GetLayout(), m_layout);
    m_layout.set_most_worlds(
        CheckSize(worlds, worldsInAll, m_layout, m_scenario->NeedsOwnProcess()));
    m_layout.mutable_defaults()->insert(settings.defaults.begin(), settings.defaults.end());
    for (const Scenario::Baseline& baseline : m_scenario->GetBaselines())
    {
        WriteBaseline(baseline, m_layout);
    }
    WriteClasses(m_worlds.front().GetLedger(), m_layout);
    while (m_worlds.size() < worlds)
    {
        m_worlds.emplace_back(*m_scenario);
    }
}

const ns3sched::Layout&
WorldGroup::GetLayout() const
{
    return m_layout;
}

Plan
WorldGroup::ReadPlan(const ns3sched::Start& start) const
{
    const auto worlds = static_cast<int>(m_worlds.size());
    if (start.first_episodes_size() != worlds ||
        (start.interventions_size() != 0 && start.interventions_size() != worlds))
    {
        throw ProtocolError("malformed message: a start needs an entry for each world");
    }
    if (start.end_episode() > World::MAX_EPISODES || start.stride() > World::MAX_EPISODES ||
        (start.autoreset() && start.stride() == 0))
    {
        throw ProtocolError("malformed message: episodes must advance, and stay below 2^51");
    }
    const DeadlineNetDevice& device = m_worlds.front().GetTransmitter();
    const bool anyAction = !start.baseline().empty() && device.TakesAnyAction();
    for (const auto* changes : {&start.interventions(), &start.pins()})
    {
        for (const ns3sched::Intervention& change : *changes)
        {
            if (change.action() >= m_layout.actions() && !anyAction)
            {
                throw UserMistake("there is no action " + std::to_string(change.action()));
            }
        }
    }
    if (start.watch_packet() >= m_layout.packets())
    {
        throw UserMistake("packets are numbered from 0 to " +
                          std::to_string(m_layout.packets() - 1));
    }

    Plan plan;
    plan.seed = start.seed();
    plan.pool = start.test_pool() ? EpisodePool::TEST : EpisodePool::TRAIN;
    plan.watchedActions = anyAction ? UINT32_MAX : m_layout.actions();
    plan.trace = start.trace();
    plan.pcapPrefix = start.pcap_prefix();
    plan.watchPacket = start.watch_packet();
    plan.watchDecisions.assign(start.watch_decisions().begin(), start.watch_decisions().end());
    std::sort(plan.watchDecisions.begin(), plan.watchDecisions.end());
    for (const ns3sched::Intervention& pin : start.pins())
    {
        plan.pins[pin.decision()] = pin.action();
    }
    if (!start.baseline().empty())
    {
        plan.baseline = MakeSchedulerSource(*m_scenario, device, start.baseline());
    }
    else if (start.has_trained())
    {
        plan.baseline = ShareScheduler(ReadTrained(start.trained()), device);
    }
    return plan;
}

void
WorldGroup::SetWeights(const std::vector<double>& weights)
{
    if (!weights.empty() && static_cast<int>(weights.size()) != m_layout.classes_size())
    {
        throw ProtocolError("malformed message: weights must be one for each class");
    }
    if (weights != m_weights)
    {
        m_weights = weights;
        for (World& world : m_worlds)
        {
            world.GetLedger().SetRewardWeights(weights);
        }
    }
}

void
WorldGroup::Start(const ns3sched::Start& start, ns3sched::Batch& batch)
{
    m_plan = ReadPlan(start);
    m_start = start;
    m_episodes.assign(start.first_episodes().begin(), start.first_episodes().end());
    Clear();
    for (std::size_t world = 0; world < m_worlds.size(); ++world)
    {
        BeginEpisode(world, m_episodes[world]);
        Observe(world);
    }
    Pack(batch);
}

void
WorldGroup::Step(const std::string& actions, ns3sched::Batch& batch)
{
    ReadBytes(actions, m_actions);
    if (m_episodes.size() != m_worlds.size() ||
        m_actions.size() != (m_plan.baseline ? 0 : m_worlds.size()))
    {
        throw ProtocolError("malformed message: a step follows a start, with an action for each "
                            "world unless a baseline decides");
    }
    Clear();
    for (std::size_t world = 0; world < m_worlds.size(); ++world)
    {
        if (m_plan.baseline)
        {
            PlayBaseline(world, batch);
        }
        else
        {
            StepAgent(world, m_actions[world], batch);
        }
        Observe(world);
    }
    Pack(batch);
}

void
WorldGroup::Clear()
{
    const std::size_t observed = m_plan.baseline ? 0 : m_worlds.size();
    m_statuses.assign(m_worlds.size(), {});
    m_tallies.assign(m_worlds.size() * m_layout.classes_size(), {});
    m_headers.assign(observed * m_layout.header_fields_size(), 0);
    m_rows.clear();
    m_masks.assign(observed * m_layout.actions(), 0);
    m_counterfactuals.assign(m_start.counterfactuals() ? observed * m_layout.actions() : 0, 0);
}

void
WorldGroup::BeginEpisode(std::size_t world, uint64_t episode)
{
    m_episodes[world] = std::min(episode, m_start.end_episode());
    if (episode >= m_start.end_episode())
    {
        m_worlds[world].Abandon();
        return;
    }
    Intervention intervention;
    if (m_start.interventions_size() > 0)
    {
        const ns3sched::Intervention& message = m_start.interventions(static_cast<int>(world));
        intervention = {message.decision(), message.action()};
    }
    m_worlds[world].Begin(m_plan, episode, intervention);
}

void
WorldGroup::StepAgent(std::size_t world, int32_t action, ns3sched::Batch& batch)
{
    if (action == ns3sched::NEXT_EPISODE)
    {
        BeginEpisode(world, m_episodes[world] + m_start.stride());
        return;
    }
    CheckAction(m_observer->GetLayout(), action);
    World& playing = m_worlds[world];
    if (playing.IsPlaying())
    {
        if (m_start.counterfactuals())
        {
            m_observer->Imagine(playing.GetTransmitter(),
                                &m_counterfactuals[world * m_layout.actions()]);
        }
        const World::Step step = playing.Act(action);
        m_statuses[world].elapsedSlots = step.elapsedSlots;

        m_statuses[world].reward = step.reward;
        Report(world, batch);
    }
}

void
WorldGroup::PlayBaseline(std::size_t world, ns3sched::Batch& batch)
{
    // Restarting the random streams costs about as much for each link as ten decisions do.
    const auto restartWork = 10 * int64_t{m_layout.links()};
    int64_t work = std::max<int64_t>(BASELINE_WORK / static_cast<int64_t>(m_worlds.size()), 1000);
    while (work > 0 && m_worlds[world].IsPlaying())
    {
        work -= m_worlds[world].Play(work) + restartWork;
        Report(world, batch);
    }
}

void
WorldGroup::Report(std::size_t world, ns3sched::Batch& batch)
{
    World& played = m_worlds[world];
    played.GetLedger().TakeRecentTallies(&m_tallies[world * m_layout.classes_size()]);
    TraceRecorder* recorder = played.GetRecorder();
    if (recorder != nullptr &&
        (!played.IsPlaying() || recorder->GetNRows() > GetRowsToHold(world, m_worlds.size())))
    {
        recorder->Flush(batch);
    }
    if (played.IsPlaying())
    {
        return;
    }

    const OutcomeCounts& counts = played.GetTransmitter().GetCounts();
    const std::array<int64_t, 8> row{static_cast<int64_t>(world),
                                     static_cast<int64_t>(m_episodes[world]),
                                     counts.offered,
                                     counts.Get(Outcome::ON_TIME),
                                     counts.Get(Outcome::LATE),
                                     counts.Get(Outcome::EXPIRED),
                                     counts.Get(Outcome::OVERFLOWED),
                                     played.GetDecisions()};
    const double reward = played.GetTotalReward();
    AppendBytes(*batch.mutable_finished(), row.data(), row.size());
    AppendBytes(*batch.mutable_finished(), &reward, 1);
    for (uint32_t link = 0; link < m_layout.links(); ++link)
    {
        const TrafficLedger::Tally tally = played.GetLedger().GetLink(link).tally;
        AppendBytes(*batch.mutable_finished_tallies(), &tally, 1);
    }
    if (const PacketWatch* watch = played.GetWatch())
    {
        ns3sched::Watched& watched = *batch.add_watched() = watch->GetReport();
        watched.set_world(world);
    }
    m_statuses[world].terminated = 1;
    if (m_start.autoreset())
    {
        BeginEpisode(world, m_episodes[world] + m_start.stride());
    }
}

void
WorldGroup::Observe(std::size_t world)
{
    const bool playing = m_worlds[world].IsPlaying();
    m_statuses[world].active = playing ? 1 : 0;
    if (m_plan.baseline)
    {
        return;
    }
    uint8_t* mask = &m_masks[world * m_layout.actions()];
    mask[0] = playing ? 0 : 1; // After the end too, a masked policy needs something to pick.
    if (playing)
    {
        const std::size_t before = m_rows.size();
        m_observer->Observe(m_worlds[world].GetTransmitter(),
                            m_headers.data() + world * m_layout.header_fields_size(),
                            m_rows,
                            mask);
        m_statuses[world].rows = (m_rows.size() - before) / std::max(m_layout.row_fields_size(), 1);
    }
}

void
WorldGroup::Pack(ns3sched::Batch& batch) const
{
    AppendBytes(*batch.mutable_statuses(), m_statuses.data(), m_statuses.size());
    AppendBytes(*batch.mutable_tallies(), m_tallies.data(), m_tallies.size());
    AppendBytes(*batch.mutable_headers(), m_headers.data(), m_headers.size());
    AppendBytes(*batch.mutable_rows(), m_rows.data(), m_rows.size());
    AppendBytes(*batch.mutable_masks(), m_masks.data(), m_masks.size());
    AppendBytes(*batch.mutable_counterfactual_rewards(),
                m_counterfactuals.data(),
                m_counterfactuals.size());
}

} // namespace ns3::sched
