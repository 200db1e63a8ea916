// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_STREAMS_NET_DEVICE_H
#define NS3SCHED_STREAMS_NET_DEVICE_H

#include "deadline-net-device.h"
#include "split-table.h"
#include "streams-channel.h"

#include <deque>
#include <memory>

namespace ns3
{

struct StreamsPacket : PacketRecord
{
    int64_t bitsLeft;
    int64_t lastSlot; ///< the last that ends by its deadline
};

/// Packets in order of arrival.
struct StreamsQueue
{
    std::deque<StreamsPacket> packets;
    int64_t bits{0};
};

/**
 * Routes arrivals to FIFO queues, one for each stream, and splits the rates among the streams.
 *
 * An action is queue * splits + split. All packets must have the same deadline after arrival, of at
 * least a slot, so that each queue expires from its head.
 */
class StreamsNetDevice : public DeadlineNetDevice
{
  public:
    static TypeId GetTypeId();

    void SetChannel(Ptr<SlottedChannel> channel) override;

    /// \param defaultSplit what a scheduler without rate adaptation uses
    void SetSplits(std::shared_ptr<const SplitTable> splits, std::size_t defaultSplit);

    const SplitTable& GetSplits() const
    {
        return *m_splits;
    }

    std::size_t GetDefaultSplit() const
    {
        return m_defaultSplit;
    }

    /// The packets that the pending decision routes.
    const StreamsQueue& GetArrivals() const
    {
        return m_arrivals;
    }

    /// A stream's queue before this slot's arrivals.
    const StreamsQueue& GetQueue(std::size_t stream) const
    {
        return m_queues[stream];
    }

    /// A stream's power gain at the pending decision.
    double GetGain(std::size_t stream) const
    {
        return m_gains[stream];
    }

    /// The bits that a stream could serve in this slot under a split: none in outage.
    int64_t GetCapacityBits(std::size_t split, std::size_t stream) const
    {
        return m_splits->GetShare(split, stream).GetBitsAt(m_gains[stream]);
    }

    /// How many actions the mask allows. They are the first ones.
    uint32_t GetNAllowedActions() const;

    void ListAllowedActions(std::vector<uint32_t>& actions) const override;
    int64_t GetPacketOf(uint32_t action) const override;
    std::unique_ptr<DeadlineObserver> CreateObserver() const override;

  private:
    void DoDispose() override;
    bool Enqueue(PacketRecord& record) override;
    void RemoveExpired(int64_t nowNs) override;
    void RemoveAll() override;
    bool HasPackets() const override;
    void Sense() override;
    int64_t Apply(uint32_t action) override;

    void Serve(StreamsQueue& queue, int64_t bits);

    Ptr<StreamsChannel> m_channel;
    std::shared_ptr<const SplitTable> m_splits;
    std::size_t m_defaultSplit{0};

    StreamsQueue m_arrivals;
    std::vector<StreamsQueue> m_queues;
    std::vector<double> m_gains;
};

} // namespace ns3

#endif // NS3SCHED_STREAMS_NET_DEVICE_H
