// SPDX-License-Identifier: GPL-2.0-or-later

#include "deadline-scenario.h"

#include "ns3/double.h"
#include "ns3/exact-math.h"
#include "ns3/node.h"
#include "ns3/uinteger.h"

#include <algorithm>

namespace ns3::sched
{

Scenario::Registry&
Scenario::GetRegistry()
{
    static Registry registry;
    return registry;
}

bool
Scenario::Register(const std::string& name, bool isDefault, Reader reader)
{
    Registry& registry = GetRegistry();
    NS_ABORT_MSG_IF(!registry.readers.emplace(name, reader).second,
                    "Two models are named " << name);
    if (isDefault)
    {
        registry.defaultModel = name;
    }
    return true;
}

std::vector<std::string>
Scenario::ListModels()
{
    std::vector<std::string> names;
    for (const auto& entry : GetRegistry().readers)
    {
        names.push_back(entry.first);
    }
    return names;
}

std::string
Scenario::GetDefaultModel()
{
    return GetRegistry().defaultModel;
}

std::unique_ptr<Scenario>
Scenario::Read(Settings& settings)
{
    const SettingsTable table(settings, "");
    return GetRegistry().readers.at(table.GetChoice("model", ListModels(), std::nullopt))(table);
}

Scenario::Scenario(const SettingsTable& table, std::vector<std::string> modelKeys, TypeId channel)
{
    if (table.Has("stack") && std::count(modelKeys.begin(), modelKeys.end(), "stack") == 0)
    {
        table.Fail("stack",
                   "the model " + table.GetString("model") + " has no real stack to run on");
    }
    modelKeys.insert(modelKeys.begin(), {"model", "packets", "load", "slot_ms"});
    table.RejectOtherKeys(modelKeys);
    m_model = table.GetChoice("model", ListModels(), std::nullopt);

    const auto packets =
        GetAttributeDefault<UintegerValue>(DeadlineTrafficApplication::GetTypeId(), "MaxPackets");
    m_packets = table.GetInteger("packets", {1, 1e10}, static_cast<int64_t>(packets));
    const auto load = GetAttributeDefault<DoubleValue>(TrafficFlow::GetTypeId(), "Load");
    m_load = table.GetNumber("load", {1e-9, 1e9}, load);
    const auto slotNs = GetAttributeDefault<TimeValue>(channel, "Slot").GetNanoSeconds();
    m_slotNs = RoundHalfUp(
        table.GetNumber("slot_ms", {1e-6, 1e5}, static_cast<double>(slotNs) / NS_PER_MS) *
        NS_PER_MS);
}

std::vector<Scenario::Baseline>
Scenario::GetBaselines() const
{
    std::vector<Baseline> baselines = GetOwnBaselines();
    baselines.insert(baselines.begin(), {"random", RandomDeadlineScheduler::GetTypeId().GetName()});
    return baselines;
}

std::vector<Scenario::Baseline>
Scenario::AddUserRules(std::vector<Baseline> baselines)
{
    baselines.insert(baselines.end(),
                     {{"round-robin", "ns3::UserRoundRobin"},
                      {"priority", "ns3::UserPriority"},
                      {"pf", "ns3::UserPf"},
                      {"m-lwdf", "ns3::UserMlwdf"},
                      {"exp-pf", "ns3::UserExpPf"}});
    return baselines;
}

TypeId
Scenario::GetSchedulerBase() const
{
    return DeadlineScheduler::GetTypeId();
}

bool
Scenario::CanWrap(TypeId /* scheduler */) const
{
    return false;
}

Ptr<DeadlineScheduler>
Scenario::Wrap(const ObjectFactory& /* scheduler */) const
{
    return nullptr;
}

bool
Scenario::NeedsOwnProcess() const
{
    return false;
}

const std::string&
Scenario::GetModel() const
{
    return m_model;
}

int64_t
Scenario::GetSlotNs() const
{
    return m_slotNs;
}

double
Scenario::GetLoad() const
{
    return m_load;
}

void
Scenario::CheckDuration(const SettingsTable& table, double totalRatePps) const
{
    if (!(static_cast<double>(m_packets) * NS_PER_S / totalRatePps < CLOCK_LIMIT_NS))
    {
        table.Fail("packets", TOO_LONG_FOR_THE_CLOCK);
    }
}

Network
Scenario::AddTraffic(const Ptr<DeadlineNetDevice>& transmitter) const
{
    const auto traffic = CreateObject<DeadlineTrafficApplication>();
    traffic->SetAttribute("MaxPackets", UintegerValue(m_packets));
    traffic->SetDevice(transmitter);
    transmitter->SetSoleSource(PeekPointer(traffic));
    transmitter->GetNode()->AddApplication(traffic);
    return {DynamicCast<SlottedChannel>(transmitter->GetChannel()), transmitter, traffic};
}

void
Scenario::AddFlow(const Network& network,
                  const TrafficSpec& traffic,
                  const Ptr<NetDevice>& receiver)
{
    network.traffic->AddFlow(traffic.MakeFlow(), receiver->GetAddress());
    network.transmitter->SetExpectedTraffic(
        network.channel->FindReceiver(receiver->GetAddress()).value_or(0),
        traffic.GetProfile());
}

} // namespace ns3::sched
