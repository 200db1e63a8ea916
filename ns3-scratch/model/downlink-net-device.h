// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_NET_DEVICE_H
#define NS3SCHED_DOWNLINK_NET_DEVICE_H

#include "deadline-net-device.h"
#include "downlink-channel.h"
#include "exact-math.h"

namespace ns3
{

/// A queued packet, and what sending it at the pending decision would mean.
struct DownlinkPacket : PacketRecord
{
    int64_t airtimeNs; ///< NEVER_NS if its link's rate is 0
    bool feasible;     ///< whether it would be on time
    bool good;         ///< whether its link is good

    bool IsSendable() const
    {
        return airtimeNs != NEVER_NS;
    }
};

/**
 * Sends one packet at a time from a buffer for each user.
 *
 * Action 0 waits a slot. Action i sends GetQueue()[i - 1], or waits if there is no such packet or
 * its link's rate is 0.
 */
class DownlinkNetDevice : public DeadlineNetDevice
{
  public:
    static TypeId GetTypeId();

    void SetChannel(Ptr<SlottedChannel> channel) override;

    /// Gives one user another buffer than the attribute BufferPackets does.
    void SetBufferPackets(uint16_t user, uint32_t packets);

    uint32_t GetFreePlaces(uint16_t user) const;

    /// All users' packets, by deadline and then by number.
    const std::vector<DownlinkPacket>& GetQueue() const
    {
        return m_queue;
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

    void NotifyLastOffer(int64_t latestDeadlineNs) override;
    void ListAllowedActions(std::vector<uint32_t>& actions) const override;
    int64_t GetPacketOf(uint32_t action) const override;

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

    bool m_sendLate{false};
    uint32_t m_bufferPackets{0};
    Ptr<DownlinkChannel> m_channel;

    std::vector<DownlinkPacket> m_queue;
    std::vector<Buffer> m_buffers;
    int64_t m_horizonNs{NEVER_NS}; ///< when even late packets expire, so that no run can stall
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_NET_DEVICE_H
