// SPDX-License-Identifier: GPL-2.0-or-later

#include "streams-observer.h"

#include "exact-math.h"

#include <algorithm>

namespace ns3
{
namespace
{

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

ns3sched::policy::StreamsSetup
GetSetup(const StreamsNetDevice& device)
{
    const SplitTable& splits = device.GetSplits();
    std::vector<ns3sched::policy::StreamShare> shares;
    for (std::size_t split = 0; split < splits.GetNSplits(); ++split)
    {
        for (std::size_t stream = 0; stream < splits.GetNStreams(); ++stream)
        {
            const SplitTable::Share& share = splits.GetShare(split, stream);
            shares.push_back({share.rate, share.bits, share.minGain});
        }
    }
    const TrafficProfile traffic = device.GetTraffic().GetProfile(0, device.GetDecisionNs());
    return {device.GetSlotNs(),
            static_cast<uint32_t>(splits.GetNStreams()),
            shares,
            device.GetDefaultSplit(),
            RoundHalfUp(traffic.deadlineNs) / device.GetSlotNs(),
            splits.GetBitsPerRate(),
            traffic.ratePps,
            traffic.sizeBytes,
            device.GetExpectedPackets()};
}

} // namespace

StreamsObserver::StreamsObserver(const StreamsNetDevice& device)
    : StreamsObserver(GetSetup(device))
{
}

StreamsObserver::StreamsObserver(const ns3sched::policy::StreamsSetup& setup)
    : DeadlineObserver(DescribeStreams(setup)),
      m_writer(setup)
{
}

void
StreamsObserver::Observe(const DeadlineNetDevice& transmitter,
                         float* header,
                         std::vector<float>& rows,
                         uint8_t* mask) const
{
    const auto& device = static_cast<const StreamsNetDevice&>(transmitter);
    const StreamsQueue& arrivals = device.GetArrivals();
    m_writer.WriteHeader(arrivals.packets.size(),
                         arrivals.bits,
                         device.GetCounts().offered,
                         header);
    std::fill_n(mask, device.GetNAllowedActions(), 1);
    for (std::size_t stream = 0; stream < device.GetSplits().GetNStreams(); ++stream)
    {
        std::array<float, ns3sched::policy::StreamsWriter::ROW_SIZE> row;
        m_writer.WriteRow(device.GetDecisionSlot(),
                          device.GetGain(stream),
                          device.GetQueue(stream).packets,
                          row.data());
        rows.insert(rows.end(), row.begin(), row.end());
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
                rewards[target * splits + split] += static_cast<float>(device.GetReward(
                    {0, static_cast<double>(queued + (target == stream ? routed : 0))}));
            }
        }
    }
}

} // namespace ns3
