// SPDX-License-Identifier: GPL-2.0-or-later

#include "exact-math.h"
#include "streams-scheduler.h"

#include <algorithm>

namespace ns3
{

/// A fixed split, and the queue that would finish the arrivals first if there were no outage.
class StreamsSpt : public StreamsScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<StreamsSpt, StreamsScheduler>("ns3::StreamsSpt");
        return tid;
    }

  private:
    /// Work over rate as an exact fraction. The greater is the sooner, and a rate of 0 is never.
    struct Promptness
    {
        Int128 workBits;
        Int128 bitsPerSlot;

        bool operator>(const Promptness& other) const
        {
            return bitsPerSlot * other.workBits > other.bitsPerSlot * workBits;
        }
    };

    std::size_t Route(const StreamsNetDevice& device) override
    {
        const SplitTable& splits = device.GetSplits();
        return FindBest(splits.GetNStreams(), [&](std::size_t stream) {
            return Promptness{device.GetQueue(stream).bits + device.GetArrivals().bits,
                              splits.GetShare(device.GetDefaultSplit(), stream).bits};
        });
    }

    std::size_t ChooseSplit(const StreamsNetDevice& device,
                            std::size_t /* target */,
                            const std::vector<int64_t>& /* backlogBits */) override
    {
        return device.GetDefaultSplit();
    }
};

/// The split with the greatest sum of backlog times carried bits.
class StreamsMaxWeight : public StreamsScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<StreamsMaxWeight, StreamsScheduler>("ns3::StreamsMaxWeight");
        return tid;
    }

  private:
    std::size_t ChooseSplit(const StreamsNetDevice& device,
                            std::size_t /* target */,
                            const std::vector<int64_t>& backlogBits) override
    {
        return FindBest(device.GetSplits().GetNSplits(), [&](std::size_t split) {
            Int128 weight = 0;
            for (std::size_t stream = 0; stream < backlogBits.size(); ++stream)
            {
                weight += Int128{backlogBits[stream]} *
                          std::min(backlogBits[stream], device.GetCapacityBits(split, stream));
            }
            return weight;
        });
    }
};

/// The split that carries most for the stream whose head expires first, and then most in all.
class StreamsChannelEdf : public StreamsScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<StreamsChannelEdf, StreamsScheduler>("ns3::StreamsChannelEdf");
        return tid;
    }

  private:
    std::size_t ChooseSplit(const StreamsNetDevice& device,
                            std::size_t target,
                            const std::vector<int64_t>& backlogBits) override
    {
        const std::size_t urgent = FindBest(backlogBits.size(), [&](std::size_t stream) {
            const auto& queued = device.GetQueue(stream).packets;
            const auto& packets =
                queued.empty() && stream == target ? device.GetArrivals().packets : queued;
            return packets.empty() ? -NEVER_NS : -packets.front().lastSlot;
        });
        const std::size_t splits = device.GetSplits().GetNSplits();
        const auto isBacklogged = [](int64_t bits) { return bits > 0; };
        if (std::count_if(backlogBits.begin(), backlogBits.end(), isBacklogged) == 1)
        {
            // As in most slots, only the urgent stream has anything to carry.
            const int64_t backlog = backlogBits[urgent];
            return FindBest(splits, [&](std::size_t split) {
                return std::min(backlog, device.GetCapacityBits(split, urgent));
            });
        }
        return FindBest(splits, [&](std::size_t split) {
            const auto getCarried = [&](std::size_t stream) {
                return std::min(backlogBits[stream], device.GetCapacityBits(split, stream));
            };
            int64_t total = 0;
            for (std::size_t stream = 0; stream < backlogBits.size(); ++stream)
            {
                total += getCarried(stream);
            }
            return Int128{getCarried(urgent)} << 64 | total;
        });
    }
};

NS_OBJECT_ENSURE_REGISTERED(StreamsSpt);
NS_OBJECT_ENSURE_REGISTERED(StreamsMaxWeight);
NS_OBJECT_ENSURE_REGISTERED(StreamsChannelEdf);

} // namespace ns3
