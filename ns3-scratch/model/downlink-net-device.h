// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_NET_DEVICE_H
#define NS3SCHED_DOWNLINK_NET_DEVICE_H

#include "downlink-channel.h"
#include "downlink-index.h"
#include "downlink-queue.h"
#include "multi-user-net-device.h"

namespace ns3
{

/**
 * Sends one packet at a time from a buffer for each user.
 *
 * Action 0 waits a slot. Action i sends GetQueue()[i - 1], or waits if there is no such packet or
 * its link's rate is 0.
 */
class DownlinkNetDevice : public MultiUserNetDevice
{
  public:
    using Packets = std::vector<DownlinkPacket>;

    static constexpr uint32_t MOST_VISIBLE_PACKETS = 4096;

    static TypeId GetTypeId();

    void SetChannel(Ptr<SlottedChannel> channel) override;

    /// Gives one user another buffer than the attribute BufferPackets does.
    void SetBufferPackets(uint16_t user, uint32_t packets);

    uint32_t GetBufferPackets(uint16_t user) const
    {
        return user < m_buffers.size() ? m_buffers[user].capacity : m_bufferPackets;
    }

    uint32_t GetFreePlaces(uint16_t user) const
    {
        return GetBufferPackets(user) - (user < m_buffers.size() ? m_buffers[user].used : 0);
    }

    const DownlinkChannel& GetLinks() const
    {
        return *m_channel;
    }

    /// What an agent sees by default of so many buffer places.
    static uint32_t GetDefaultVisiblePackets(int64_t places);

    /// How many of the queued packets an agent sees and picks among.
    uint32_t GetVisiblePackets() const;

    std::size_t GetNQueued() const
    {
        return m_queue.GetSize();
    }

    /// All users' packets, by deadline and then by number. Reading them takes time in proportion.
    const Packets& GetQueue() const
    {
        if (m_queue.IsShort())
        {
            return m_queue.GetFirstBlock();
        }
        return m_whole.empty() ? CopySensed(0, GetNQueued(), m_whole) : m_whole;
    }

    /// A stretch of GetQueue() that holds at least the places from one to before another. It is
    /// valid until the next call, and begins at place 0 if that is asked for.
    const Packets& GetPlaces(std::size_t first, std::size_t end) const
    {
        const bool whole = m_queue.IsShort() || (first == 0 && end >= GetNQueued());
        return whole ? GetQueue() : CopySensed(first, end, m_part);
    }

    /**
     * Some of GetQueue(), in its order, and quick to get however long that is.
     *
     * Of each user whose rate is above 0 it has the oldest and the most urgent packet, and of the
     * feasible ones the most urgent and the one with the least airtime.
     */
    const Packets& GetShortlist() const
    {
        return m_queue.IsShort() ? m_queue.GetFirstBlock() : MakeShortlist();
    }

    /// How many queued packets have their deadlines at or before a time.
    std::size_t CountDue(int64_t timeNs) const
    {
        const bool none = GetNQueued() == 0 || m_queue.At(0).deadlineNs > timeNs;
        return none ? 0 : m_queue.FindPlace({timeNs, INT64_MAX});
    }

    /// The action that sends a queued packet, or a copy of one.
    uint32_t GetActionFor(const PacketRecord& packet) const;

    /// Waiting, or where late packets are sent, sending the first whose deadline has been reached.
    uint32_t GetIdleAction() const;

    /// For how long sending a packet would hold the link.
    int64_t CountSlots(const DownlinkPacket& packet) const
    {
        return std::max<int64_t>(CeilDivide(packet.airtimeNs, GetSlotNs()), 1);
    }

    bool SendsLatePackets() const
    {
        return m_sendLate;
    }

    /// Whether the mask allows sending it.
    bool IsAllowed(const DownlinkPacket& packet) const
    {
        return m_sendLate ? packet.IsSendable() : packet.feasible;
    }

    void ListCandidates(std::vector<Candidate>& candidates) const override;
    uint32_t GetActionToServe(const Candidate* choice) const override;
    void NotifyLastOffer(int64_t latestDeadlineNs) override;
    void ListAllowedActions(std::vector<uint32_t>& actions) const override;
    int64_t GetPacketOf(uint32_t action) const override;
    uint32_t DrawAllowedAction(UniformRandomVariable& random) const override;
    bool TakesAnyAction() const override;
    double WeighQueues() const override;
    std::unique_ptr<DeadlineObserver> CreateObserver() const override;
    std::unique_ptr<DeadlineObserver> CreateWideObserver() const override;

  private:
    struct Buffer
    {
        uint32_t capacity;
        uint32_t used;
    };

    void DoDispose() override;
    bool Enqueue(PacketRecord& record) override;
    void RemoveExpired(int64_t nowNs) override;
    void RemoveAll() override;
    bool HasPackets() const override;
    void Sense() override;
    int64_t Apply(uint32_t action) override;

    Buffer& GetBuffer(uint16_t user);
    void Remove(std::size_t place);
    void Sense(DownlinkPacket& packet) const;
    DownlinkPacket SenseAt(std::size_t place) const;
    const Packets& CopySensed(std::size_t first, std::size_t end, Packets& copies) const;
    const Packets& MakeShortlist() const;

    bool m_sendLate{false};
    uint32_t m_bufferPackets{0};
    uint32_t m_visiblePackets{0};
    Ptr<DownlinkChannel> m_channel;

    DownlinkQueue m_queue;
    std::vector<Buffer> m_buffers;
    int64_t m_horizonNs{NEVER_NS}; ///< when even late packets expire, so that no run can stall

    // A long queue is sensed only in the copies that a scheduler asks for.
    mutable Packets m_whole;
    mutable Packets m_part;
    mutable Packets m_shortlist;
    mutable std::vector<DownlinkIndex> m_indexes; ///< for each user, once a shortlist needs them
    mutable std::vector<bool> m_listed;           ///< for each user; all false between calls
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_NET_DEVICE_H
