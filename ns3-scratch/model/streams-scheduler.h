// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_STREAMS_SCHEDULER_H
#define NS3SCHED_STREAMS_SCHEDULER_H

#include "deadline-scheduler.h"
#include "streams-net-device.h"

namespace ns3
{

/// The class to derive a streams scheduler from.
class StreamsScheduler : public DeadlineScheduler
{
  public:
    static TypeId GetTypeId();

    uint32_t Decide(const DeadlineNetDevice& device) final;

  protected:
    /// The first index below the count with the greatest score.
    template <typename Score>
    static std::size_t FindBest(std::size_t count, Score score)
    {
        std::size_t best = 0;
        auto bestScore = score(best);
        for (std::size_t index = 1; index < count; ++index)
        {
            const auto candidate = score(index);
            const bool better = candidate > bestScore;
            best = better ? index : best;
            bestScore = better ? candidate : bestScore;
        }
        return best;
    }

  private:
    /// The queue for this slot's arrivals, if there are any. By default, the least backlog.
    virtual std::size_t Route(const StreamsNetDevice& device);

    /// \param target the queue that this slot's arrivals join
    /// \param backlogBits each stream's, with those arrivals
    virtual std::size_t ChooseSplit(const StreamsNetDevice& device,
                                    std::size_t target,
                                    const std::vector<int64_t>& backlogBits) = 0;

    std::vector<int64_t> m_backlogBits;
};

} // namespace ns3

#endif // NS3SCHED_STREAMS_SCHEDULER_H
