// SPDX-License-Identifier: GPL-2.0-or-later

#include "streams-net-device.h"

#include "exact-math.h"
#include "streams-observer.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(StreamsNetDevice);

TypeId
StreamsNetDevice::GetTypeId()
{
    static const TypeId tid = TypeId("ns3::StreamsNetDevice")
                                  .SetParent<DeadlineNetDevice>()
                                  .SetGroupName("Ns3Sched")
                                  .AddConstructor<StreamsNetDevice>();
    return tid;
}

void
StreamsNetDevice::DoDispose()
{
    m_channel = nullptr;
    DeadlineNetDevice::DoDispose();
}

void
StreamsNetDevice::SetChannel(Ptr<SlottedChannel> channel)
{
    m_channel = DynamicCast<StreamsChannel>(channel);
    NS_ABORT_MSG_IF(!m_channel, "A StreamsNetDevice needs a StreamsChannel");
    DeadlineNetDevice::SetChannel(channel);
}

void
StreamsNetDevice::SetSplits(std::shared_ptr<const SplitTable> splits, std::size_t defaultSplit)
{
    NS_ABORT_MSG_IF(!m_channel || m_channel->GetNStreams() != splits->GetNStreams(),
                    "The device needs a channel with as many streams as its splits have");
    m_splits = std::move(splits);
    m_defaultSplit = defaultSplit;
    m_queues.resize(m_splits->GetNStreams());
    m_gains.resize(m_splits->GetNStreams());
}

bool
StreamsNetDevice::Enqueue(PacketRecord& record)
{
    const int64_t slot = CeilDivide(record.arrivalNs, GetSlotNs());
    const int64_t untilSlotNs = slot * GetSlotNs() - record.arrivalNs;
    record.arrivalNs += untilSlotNs;
    record.deadlineNs += untilSlotNs;
    const int64_t lastSlot = record.deadlineNs / GetSlotNs() - 1;
    NS_ABORT_MSG_IF(lastSlot < slot, "A deadline on streams must be at least a slot");
    m_arrivals.packets.push_back({record, record.GetBits(), lastSlot});
    m_arrivals.bits += record.GetBits();
    return true;
}

void
StreamsNetDevice::RemoveExpired(int64_t nowNs)
{
    for (StreamsQueue& queue : m_queues)
    {
        while (!queue.packets.empty() && queue.packets.front().lastSlot * GetSlotNs() < nowNs)
        {
            queue.bits -= queue.packets.front().bitsLeft;
            Finish(queue.packets.front(), Outcome::EXPIRED, nowNs);
            queue.packets.pop_front();
        }
    }
}

void
StreamsNetDevice::RemoveAll()
{
    m_arrivals = {};
    std::fill(m_queues.begin(), m_queues.end(), StreamsQueue{});
}

bool
StreamsNetDevice::HasPackets() const
{
    return !m_arrivals.packets.empty() ||
           std::any_of(m_queues.begin(), m_queues.end(), [](const StreamsQueue& queue) {
               return !queue.packets.empty();
           });
}

void
StreamsNetDevice::Sense()
{
    for (std::size_t stream = 0; stream < m_gains.size(); ++stream)
    {
        m_gains[stream] = m_channel->GetGain(stream, GetDecisionSlot());
    }
}

int64_t
StreamsNetDevice::Apply(uint32_t action)
{
    const auto splits = static_cast<uint32_t>(m_splits->GetNSplits());
    const std::size_t target = action < splits ? 0 : action / splits;
    const std::size_t split = action - target * splits;
    NS_ABORT_MSG_IF(target >= m_queues.size(), "There is no action " << action);
    for (StreamsPacket& packet : m_arrivals.packets)
    {
        packet.link = static_cast<uint16_t>(target);
        m_queues[target].packets.push_back(packet);
    }
    if (!m_arrivals.packets.empty())
    {
        m_queues[target].bits += std::exchange(m_arrivals.bits, 0);
        m_arrivals.packets.clear();
    }

    for (std::size_t stream = 0; stream < m_queues.size(); ++stream)
    {
        Serve(m_queues[stream], GetCapacityBits(split, stream));
    }
    return 1;
}

void
StreamsNetDevice::Serve(StreamsQueue& queue, int64_t bits)
{
    while (bits > 0 && !queue.packets.empty())
    {
        StreamsPacket& head = queue.packets.front();
        if (head.startNs < 0)
        {
            head.startNs = GetDecisionNs();
        }
        const int64_t served = std::min(bits, head.bitsLeft);
        bits -= served;
        head.bitsLeft -= served;
        queue.bits -= served;
        if (head.bitsLeft == 0)
        {
            m_channel->Transmit(head, 0, GetSlotNs());
            queue.packets.pop_front();
        }
    }
}

uint32_t
StreamsNetDevice::GetNAllowedActions() const
{
    const std::size_t queues = m_arrivals.packets.empty() ? 1 : m_queues.size();
    return static_cast<uint32_t>(queues * m_splits->GetNSplits());
}

void
StreamsNetDevice::ListAllowedActions(std::vector<uint32_t>& actions) const
{
    actions.resize(GetNAllowedActions());
    std::iota(actions.begin(), actions.end(), 0);
}

int64_t
StreamsNetDevice::GetPacketOf(uint32_t /* action */) const
{
    return m_arrivals.packets.empty() ? -1 : m_arrivals.packets.front().number;
}

std::unique_ptr<DeadlineObserver>
StreamsNetDevice::CreateObserver() const
{
    return std::make_unique<StreamsObserver>(*this);
}

} // namespace ns3
