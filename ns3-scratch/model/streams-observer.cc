// SPDX-License-Identifier: GPL-2.0-or-later

#include "streams-observer.h"

#include "exact-math.h"

#include <algorithm>

namespace ns3
{
namespace
{

constexpr std::size_t SHOWN_PACKETS = 6;

/// A power of two keeps the bits exact in a float, and the number small enough for a network.
float
ToKibit(int64_t bits)
{
    return static_cast<float>(bits) / 1024;
}

/// Serves a queue's packets whose last slot this is. \return how many stay unfinished
int64_t
CountExpiries(const StreamsQueue& queue, int64_t slot, int64_t& capacityBits)
{
    int64_t expiries = 0;
    for (const StreamsPacket& packet : queue.packets)
    {
        if (packet.lastSlot > slot)
        {
            break;
        }
        capacityBits -= packet.bitsLeft;
        expiries += capacityBits < 0 ? 1 : 0;
    }
    return expiries;
}

bool
IsDue(const StreamsQueue& queue, int64_t slot)
{
    return !queue.packets.empty() && queue.packets.front().lastSlot <= slot;
}

std::vector<ns3sched::policy::Field>
GetRowFields()
{
    std::vector<ns3sched::policy::Field> fields{
        {"gain", "ratio", "this slot's power gain"},
        {"max_rate", "bit/s/Hz", "the highest rate of any split that is not in outage"},
        {"backlog_kibit", "1,024 bits", "queued"},
        {"backlog_packets", "packets", "queued"},
        {"needed_rate",
         "bit/s/Hz",
         "the least steady rate that would serve the whole queue on time"}};
    for (std::size_t place = 0; place < SHOWN_PACKETS; ++place)
    {
        const std::string index = std::to_string(place);
        fields.push_back(
            {"kibit_" + index, "1,024 bits", "left of packet " + index + " from the head"});
        fields.push_back(
            {"life_" + index, "share", "of its slots that are left, this one included", 1});
    }
    return fields;
}

DeadlineObserver::Layout
Describe(const StreamsNetDevice& device)
{
    const SplitTable& splits = device.GetSplits();
    const auto streams = static_cast<uint32_t>(splits.GetNStreams());
    DeadlineObserver::Layout layout{
        "streams",
        device.GetSlotNs(),
        device.GetExpectedPackets(),
        streams,
        static_cast<uint32_t>(streams * splits.GetNSplits()),
        streams,
        {{"arrivals", "packets", "that this decision routes"},
         {"arrival_kibit", "1,024 bits", "their size together"},
         {"progress", "share", "of the episode's packets, offered so far", 1}},
        GetRowFields(),
        {}};
    const auto addShares = [&](const char* name, auto member) {
        std::vector<double> values;
        for (std::size_t split = 0; split < splits.GetNSplits(); ++split)
        {
            for (std::size_t stream = 0; stream < streams; ++stream)
            {
                values.push_back(static_cast<double>(splits.GetShare(split, stream).*member));
            }
        }
        layout.constants[name] = {values, {splits.GetNSplits(), streams}};
    };
    addShares("split_rates", &SplitTable::Share::rate);
    addShares("split_bits", &SplitTable::Share::bits);
    addShares("split_min_gain", &SplitTable::Share::minGain);

    const TrafficProfile traffic = device.GetTraffic().GetProfile(0, device.GetDecisionNs());
    const int64_t deadlineSlots = RoundHalfUp(traffic.deadlineNs) / device.GetSlotNs();
    layout.constants["spt_split"] = {{static_cast<double>(device.GetDefaultSplit())}};
    layout.constants["deadline_slots"] = {{static_cast<double>(deadlineSlots)}};
    layout.constants["bits_per_rate"] = {{splits.GetBitsPerRate()}};
    layout.constants["mean_rate_pps"] = {{traffic.ratePps}};
    layout.constants["mean_size_bytes"] = {{traffic.sizeBytes}};
    return layout;
}

} // namespace

StreamsObserver::StreamsObserver(const StreamsNetDevice& device)
    : DeadlineObserver(Describe(device)),
      m_deadlineSlots(GetLayout().constants.at("deadline_slots").values[0])
{
}

void
StreamsObserver::Observe(const DeadlineNetDevice& transmitter,
                         float* header,
                         std::vector<float>& rows,
                         uint8_t* mask) const
{
    const auto& device = static_cast<const StreamsNetDevice&>(transmitter);
    header[0] = static_cast<float>(device.GetArrivals().packets.size());
    header[1] = ToKibit(device.GetArrivals().bits);
    header[2] =
        static_cast<float>(device.GetCounts().offered) / static_cast<float>(GetLayout().packets);
    std::fill_n(mask, device.GetNAllowedActions(), 1);

    const auto& levels = device.GetSplits().GetLevels();
    for (std::size_t stream = 0; stream < device.GetSplits().GetNStreams(); ++stream)
    {
        const StreamsQueue& queue = device.GetQueue(stream);
        std::array<float, 2 * SHOWN_PACKETS> shown{};
        double neededBits = 0;
        int64_t bitsAhead = 0;
        std::size_t place = 0;
        for (const StreamsPacket& packet : queue.packets)
        {
            const auto slotsLeft =
                static_cast<double>(packet.lastSlot - device.GetDecisionSlot() + 1);
            bitsAhead += packet.bitsLeft;
            neededBits = std::max(neededBits, static_cast<double>(bitsAhead) / slotsLeft);
            if (place < shown.size())
            {
                shown[place++] = ToKibit(packet.bitsLeft);
                shown[place++] = static_cast<float>(slotsLeft / m_deadlineSlots);
            }
        }
        const double gain = device.GetGain(stream);
        const auto outage =
            std::partition_point(levels.begin(), levels.end(), [&](const auto& level) {
                return gain >= level.minGain;
            });
        rows.insert(rows.end(),
                    {static_cast<float>(gain),
                     outage == levels.begin() ? 0 : static_cast<float>(std::prev(outage)->rate),
                     ToKibit(queue.bits),
                     static_cast<float>(queue.packets.size()),
                     static_cast<float>(neededBits / device.GetSplits().GetBitsPerRate())});
        rows.insert(rows.end(), shown.begin(), shown.end());
    }
}

void
StreamsObserver::Imagine(const DeadlineNetDevice& transmitter, float* rewards) const
{
    const auto& device = static_cast<const StreamsNetDevice&>(transmitter);
    const std::size_t streams = device.GetSplits().GetNStreams();
    const std::size_t splits = device.GetSplits().GetNSplits();
    const int64_t slot = device.GetDecisionSlot();
    for (std::size_t stream = 0; stream < streams; ++stream)
    {
        if (!IsDue(device.GetQueue(stream), slot) && !IsDue(device.GetArrivals(), slot))
        {
            continue;
        }
        for (std::size_t split = 0; split < splits; ++split)
        {
            int64_t capacityBits = device.GetCapacityBits(split, stream);
            const int64_t queued = CountExpiries(device.GetQueue(stream), slot, capacityBits);
            const int64_t routed = CountExpiries(device.GetArrivals(), slot, capacityBits);
            for (std::size_t target = 0; target < streams; ++target)
            {
                rewards[target * splits + split] += static_cast<float>(
                    device.GetReward(0, queued + (target == stream ? routed : 0)));
            }
        }
    }
}

} // namespace ns3
