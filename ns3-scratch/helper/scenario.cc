// SPDX-License-Identifier: GPL-2.0-or-later

#include "scenario.h"

#include "../model/exact-math.h"
#include "downlink-scenario.h"
#include "streams-scenario.h"

#include "ns3/double.h"
#include "ns3/node.h"
#include "ns3/uinteger.h"

namespace ns3
{

std::unique_ptr<Scenario>
Scenario::Read(Settings& settings)
{
    const SettingsTable table(settings, "");
    if (table.GetChoice("model", {"downlink", "streams"}, std::nullopt) == "downlink")
    {
        return std::make_unique<DownlinkScenario>(table);
    }
    return std::make_unique<StreamsScenario>(table);
}

Scenario::Scenario(const SettingsTable& table, std::vector<std::string> modelKeys, TypeId channel)
{
    modelKeys.insert(modelKeys.begin(), {"model", "packets", "load", "slot_ms"});
    table.RejectOtherKeys(modelKeys);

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

bool
Scenario::RewardsOnTime() const
{
    return false;
}

int64_t
Scenario::GetPackets() const
{
    return m_packets;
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
        table.Fail("packets", ClockOverflow().what());
    }
}

Network
Scenario::AddTraffic(const Ptr<DeadlineNetDevice>& transmitter) const
{
    const auto traffic = CreateObject<DeadlineTrafficApplication>();
    traffic->SetAttribute("MaxPackets", UintegerValue(m_packets));
    traffic->SetDevice(transmitter);
    transmitter->GetNode()->AddApplication(traffic);
    return {DynamicCast<SlottedChannel>(transmitter->GetChannel()), transmitter, traffic};
}

} // namespace ns3
