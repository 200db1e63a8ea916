// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-scenario.h"

#include "class-specs.h"
#include "downlink-helper.h"

#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/downlink-scheduler.h"
#include "ns3/node.h"
#include "ns3/uinteger.h"

namespace ns3::sched
{
namespace
{

const bool g_downlinkRegistered = Scenario::Register<DownlinkScenario>("downlink", true);

constexpr std::size_t MAX_USERS = 4096;
constexpr double MAX_MBPS = 1e7;
constexpr double BPS_PER_MBPS = 1e6;

SettingsTable
CheckUserKeys(const SettingsTable& table)
{
    table.RejectOtherKeys(TrafficSpec::AddKeys(AddClassKeys({"count",
                                                             "buffer_packets",
                                                             "good_mbps",
                                                             "bad_mbps",
                                                             "p_good_to_bad",
                                                             "p_bad_to_good",
                                                             "rate_trace"})));
    return table;
}

TrafficSpec::Example
GetDownlinkExample()
{
    return {{"uniform", {30, 120}}, {}, {"triangular", {375, 1125, 3000}}, {"uniform", {5, 30}}};
}

} // namespace

UserKind::UserKind(const SettingsTable& table, double load)
    : traffic(CheckUserKeys(table), load, GetDownlinkExample())
{
    count = table.GetInteger("count", {1, MAX_USERS}, table.UsesExampleTraffic() ? 4 : 1);
    const auto places =
        GetAttributeDefault<UintegerValue>(DownlinkNetDevice::GetTypeId(), "BufferPackets");
    bufferPackets = table.GetInteger("buffer_packets", {1, 100'000}, static_cast<int64_t>(places));
    if (table.Has("rate_trace"))
    {
        ReadRateTrace(table);
    }
    else
    {
        ReadChain(table);
    }
}

void
UserKind::ReadChain(const SettingsTable& table)
{
    const TypeId link = GilbertElliottLink::GetTypeId();
    const auto readRate = [&](const char* key, const char* attribute, double leastMbps) {
        const auto bps = GetAttributeDefault<DataRateValue>(link, attribute).GetBitRate();
        const double mbps =
            table.GetNumber(key, {leastMbps, MAX_MBPS}, static_cast<double>(bps) / BPS_PER_MBPS);
        return DataRate(RoundHalfUp(mbps * BPS_PER_MBPS));
    };
    const auto readProbability = [&](const char* key, const char* attribute) {
        return table.GetNumber(key, {0, 1}, GetAttributeDefault<DoubleValue>(link, attribute));
    };
    m_goodRate = readRate("good_mbps", "GoodRate", 1 / BPS_PER_MBPS);
    m_badRate = readRate("bad_mbps", "BadRate", 0);
    m_goodToBad = readProbability("p_good_to_bad", "GoodToBad");
    m_badToGood = readProbability("p_bad_to_good", "BadToGood");
    if (m_goodToBad + m_badToGood == 0)
    {
        table.Fail("p_good_to_bad", "this and p_bad_to_good cannot both be 0");
    }
}

void
UserKind::ReadRateTrace(const SettingsTable& table)
{
    for (const char* key : {"good_mbps", "bad_mbps", "p_good_to_bad", "p_bad_to_good"})
    {
        if (table.Has(key))
        {
            table.Fail(key, "stands beside rate_trace, which gives the rates: remove one");
        }
    }
    const RecordedColumns& columns = table.GetRecording("rate_trace");
    CheckGaps(table, "rate_trace", traffic.GetHeldOut());
    CheckColumn(table,
                "rate_trace",
                "rate in bit/s",
                columns.rateBps,
                {0, MAX_MBPS * BPS_PER_MBPS});
    m_rates = std::make_shared<const RateRecording>(columns.gapNs, columns.rateBps);
    if (m_rates->GetMeanRateBps(true) == 0)
    {
        table.Fail("rate_trace", "the rate must be above 0 for some time");
    }
}

Ptr<DownlinkLink>
UserKind::MakeLink(bool packedDraws) const
{
    if (m_rates)
    {
        const auto link = traffic.MakeRecordedLink(m_rates);
        link->SetAttribute("PackedDraws", BooleanValue(packedDraws));
        return link;
    }
    const auto link = CreateObject<GilbertElliottLink>();
    link->SetAttribute("GoodRate", DataRateValue(m_goodRate));
    link->SetAttribute("BadRate", DataRateValue(m_badRate));
    link->SetAttribute("GoodToBad", DoubleValue(m_goodToBad));
    link->SetAttribute("BadToGood", DoubleValue(m_badToGood));
    return link;
}

DownlinkScenario::DownlinkScenario(const SettingsTable& table)
    : Scenario(table,
               {"late_packets", "reward", "visible_packets", "channel_draws", "users"},
               DownlinkChannel::GetTypeId())
{
    m_packedDraws = table.Has("channel_draws") &&
                    table.GetChoice("channel_draws", {"per-user", "packed"}, {}) == "packed";
    const bool sendLate =
        GetAttributeDefault<BooleanValue>(DownlinkNetDevice::GetTypeId(), "SendLatePackets");
    m_sendLate =
        table.GetChoice("late_packets", {"drop", "send"}, sendLate ? "send" : "drop") == "send";
    const bool rewardOnTime =
        GetAttributeDefault<BooleanValue>(DownlinkNetDevice::GetTypeId(), "RewardOnTime");
    m_rewardOnTime =
        table.GetChoice("reward", {"losses", "on-time"}, rewardOnTime ? "on-time" : "losses") ==
        "on-time";
    if (m_rewardOnTime && !m_sendLate)
    {
        table.Fail("reward",
                   "on-time needs late_packets = \"send\": once late packets are dropped, every "
                   "step can earn it");
    }

    std::size_t userCount = 0;
    int64_t places = 0;
    double totalRatePps = 0;
    for (const SettingsTable& users : table.GetTables("users"))
    {
        const UserKind& kind = m_kinds.emplace_back(users, GetLoad());
        userCount += kind.count;
        if (userCount > MAX_USERS)
        {
            users.Fail("count",
                       "all tables together may have at most " + std::to_string(MAX_USERS) +
                           " users");
        }
        places += int64_t{kind.count} * kind.bufferPackets;
        totalRatePps += kind.count * kind.traffic.GetProfile().ratePps;
    }
    m_classes = ReadClasses(table.GetTables("users"));
    const auto visible = static_cast<uint32_t>(
        GetAttributeDefault<UintegerValue>(DownlinkNetDevice::GetTypeId(), "VisiblePackets"));
    m_visiblePackets = table.GetInteger(
        "visible_packets",
        {1, DownlinkNetDevice::MOST_VISIBLE_PACKETS},
        visible > 0 ? visible : DownlinkNetDevice::GetDefaultVisiblePackets(places));
    CheckDuration(table, totalRatePps);
}

Network
DownlinkScenario::Build() const
{
    const auto channel = CreateObject<DownlinkChannel>();
    channel->SetSlot(NanoSeconds(GetSlotNs()));
    DownlinkHelper downlink(CreateObject<Node>(), channel);
    const auto transmitter = downlink.GetTransmitter();
    transmitter->SetAttribute("SendLatePackets", BooleanValue(m_sendLate));
    transmitter->SetAttribute("RewardOnTime", BooleanValue(m_rewardOnTime));
    transmitter->SetAttribute("VisiblePackets", UintegerValue(m_visiblePackets));

    Network network = AddTraffic(transmitter);
    uint16_t user = 0;
    for (std::size_t table = 0; table < m_kinds.size(); ++table)
    {
        const UserKind& kind = m_kinds[table];
        for (uint32_t i = 0; i < kind.count; ++i)
        {
            const auto receiver =
                downlink.AddUser(CreateObject<Node>(), kind.MakeLink(m_packedDraws));
            transmitter->GetLedger().SetClass(user, m_classes[table]);
            transmitter->SetBufferPackets(user++, kind.bufferPackets);
            AddFlow(network, kind.traffic, receiver);
        }
    }
    return network;
}

std::vector<Scenario::Baseline>
DownlinkScenario::GetOwnBaselines() const
{
    return AddUserRules({{"fifo", "ns3::DownlinkFifo"},
                         {"edf", "ns3::DownlinkEdf"},
                         {"spt", "ns3::DownlinkSpt"},
                         {"channel-edf", "ns3::DownlinkChannelEdf"},
                         {"good-only", "ns3::DownlinkGoodOnly"},
                         {"last-chance", "ns3::DownlinkLastChance"}});
}

TypeId
DownlinkScenario::GetSchedulerBase() const
{
    return DownlinkScheduler::GetTypeId();
}

} // namespace ns3::sched
