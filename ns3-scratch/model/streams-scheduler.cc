// SPDX-License-Identifier: GPL-2.0-or-later

#include "streams-scheduler.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(StreamsScheduler);

TypeId
StreamsScheduler::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::StreamsScheduler").SetParent<DeadlineScheduler>().SetGroupName("Ns3Sched");
    return tid;
}

uint32_t
StreamsScheduler::Decide(const DeadlineNetDevice& device)
{
    const auto& streams = Narrow<StreamsNetDevice>(device);
    const SplitTable& splits = streams.GetSplits();

    const std::size_t target = streams.GetArrivals().packets.empty() ? 0 : Route(streams);
    NS_ABORT_MSG_IF(target >= splits.GetNStreams(), "There is no queue " << target);
    m_backlogBits.resize(splits.GetNStreams());
    for (std::size_t stream = 0; stream < m_backlogBits.size(); ++stream)
    {
        m_backlogBits[stream] = streams.GetQueue(stream).bits;
    }
    m_backlogBits[target] += streams.GetArrivals().bits;

    const std::size_t split = ChooseSplit(streams, target, m_backlogBits);
    NS_ABORT_MSG_IF(split >= splits.GetNSplits(), "There is no split " << split);
    return static_cast<uint32_t>(target * splits.GetNSplits() + split);
}

std::size_t
StreamsScheduler::Route(const StreamsNetDevice& device)
{
    return FindBest(device.GetSplits().GetNStreams(),
                    [&](std::size_t stream) { return -device.GetQueue(stream).bits; });
}

} // namespace ns3
