// SPDX-License-Identifier: GPL-2.0-or-later

#include "streams-scenario.h"

#include "streams-helper.h"

#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/exact-math.h"
#include "ns3/node.h"
#include "ns3/streams-scheduler.h"
#include "ns3/uinteger.h"

namespace ns3::sched
{
namespace
{

const bool g_streamsRegistered = Scenario::Register<StreamsScenario>("streams");

constexpr std::size_t MAX_RATES = 16;
constexpr double MAX_RATE = 60;

TrafficSpec::Example
GetStreamsExample()
{
    return {{}, {"pareto", {2, 100}}, {"uniform", {480, 1200}}, Distribution(500)};
}

} // namespace

StreamsScenario::StreamsScenario(const SettingsTable& table)
    : Scenario(table,
               TrafficSpec::AddKeys({"streams",
                                     "bandwidth_khz",
                                     "rates",
                                     "outage",
                                     "fading",
                                     "doppler_hz",
                                     "oscillators",
                                     "spt_split",
                                     "reward"}),
               StreamsChannel::GetTypeId()),
      m_traffic(table, GetLoad(), GetStreamsExample())
{
    table.GetChoice("reward", {"losses"}, "losses");
    CheckDeadline(table);
    ReadSplits(table);
    ReadFading(table);
    CheckDuration(table, m_traffic.GetProfile().ratePps);
}

void
StreamsScenario::CheckDeadline(const SettingsTable& table) const
{
    const auto deadlineNs = m_traffic.GetConstantDeadlineNs();
    if (!deadlineNs)
    {
        table.Fail("deadline_ms",
                   "must be one number, not a distribution or a trace's column, since the queues "
                   "are FIFO");
    }
    if (*deadlineNs < GetSlotNs())
    {
        table.Fail("deadline_ms", "must be at least slot_ms");
    }
}

void
StreamsScenario::ReadSplits(const SettingsTable& table)
{
    const std::size_t streams = table.GetInteger("streams", {1, 256}, 2);
    const double bandwidthHz = 1000 * table.GetNumber("bandwidth_khz", {1e-6, 1e8}, 10);
    const std::vector<double> rates = table.GetNumbers("rates", {1e-9, MAX_RATE}, {1.6, 1.9, 2.4});
    if (rates.size() > MAX_RATES)
    {
        table.Fail("rates", "may hold at most " + std::to_string(MAX_RATES) + " rates");
    }
    const double outage = table.GetNumber("outage", {0, 1}, 0.05);
    if (outage == 1)
    {
        table.Fail("outage", "must be below 1, or nothing would ever be served");
    }
    try
    {
        m_splits =
            std::make_shared<const SplitTable>(streams, rates, bandwidthHz, GetSlotNs(), outage);
    }
    catch (const std::invalid_argument& error)
    {
        table.Fail("rates", error.what());
    }

    std::vector<double> mostEven(streams);
    for (std::size_t stream = 0, split = m_splits->GetMostEven(); stream < streams; ++stream)
    {
        mostEven[stream] = m_splits->GetShare(split, stream).rate;
    }
    const auto split =
        m_splits->Find(table.GetNumbers("spt_split", {0, MAX_RATES * MAX_RATE}, mostEven));
    if (!split)
    {
        table.Fail("spt_split",
                   "must give each of the " + std::to_string(streams) +
                       " streams the sum of its share of rates, using each rate once; "
                       "leave it out for the most even split");
    }
    m_sptSplit = *split;
}

void
StreamsScenario::ReadFading(const SettingsTable& table)
{
    const bool clarke = table.GetChoice("fading", {"iid", "clarke"}, "iid") == "clarke";
    // Under iid these two are checked and then unused, so that one override switches the fading.
    if (clarke || table.Has("doppler_hz") || table.Has("oscillators"))
    {
        const TypeId type = ClarkeFading::GetTypeId();
        const auto doppler = GetAttributeDefault<DoubleValue>(type, "DopplerHz");
        const auto count =
            static_cast<int64_t>(GetAttributeDefault<UintegerValue>(type, "Oscillators"));
        m_fading.SetTypeId(type);
        m_fading.Set("DopplerHz", DoubleValue(table.GetNumber("doppler_hz", {0, 1e6}, doppler)));
        m_fading.Set("Oscillators",
                     UintegerValue(table.GetInteger("oscillators", {1, 1024}, count)));
    }
    if (!clarke)
    {
        m_fading = ObjectFactory("ns3::IidFading");
    }
}

Network
StreamsScenario::Build() const
{
    const auto channel = CreateObject<StreamsChannel>();
    channel->SetSlot(NanoSeconds(GetSlotNs()));
    const auto sender = CreateObject<Node>();
    const StreamsHelper streams(sender, CreateObject<Node>(), m_splits, m_fading, channel);
    streams.GetTransmitter()->SetSplits(m_splits, m_sptSplit);
    streams.GetTransmitter()->SetAttribute("RewardOnTime", BooleanValue(false));

    Network network = AddTraffic(streams.GetTransmitter());
    AddFlow(network, m_traffic, streams.GetDevices().Get(1));
    return network;
}

std::vector<Scenario::Baseline>
StreamsScenario::GetOwnBaselines() const
{
    return {{"spt", "ns3::StreamsSpt"},
            {"max-weight", "ns3::StreamsMaxWeight"},
            {"channel-edf", "ns3::StreamsChannelEdf"}};
}

TypeId
StreamsScenario::GetSchedulerBase() const
{
    return StreamsScheduler::GetTypeId();
}

} // namespace ns3::sched
