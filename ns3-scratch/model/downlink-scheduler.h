// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_SCHEDULER_H
#define NS3SCHED_DOWNLINK_SCHEDULER_H

#include "deadline-scheduler.h"
#include "downlink-net-device.h"

#include <algorithm>

namespace ns3
{

/// The class to derive a downlink scheduler from.
class DownlinkScheduler : public DeadlineScheduler
{
  public:
    static TypeId GetTypeId();

    uint32_t Decide(const DeadlineNetDevice& device) final;

  protected:
    /// The earliest-deadline packet that passes a test, or null.
    /// \param among the device, for its whole queue, or a part of that such as its shortlist
    template <typename Among, typename Test>
    static const DownlinkPacket* FindFirst(const Among& among, Test test)
    {
        const auto& packets = GetPackets(among);
        const auto found = std::find_if(packets.begin(), packets.end(), test);
        return found == packets.end() ? nullptr : &*found;
    }

    /// Of the packets that pass a test, the one with the least key, or null. Ties go by deadline.
    template <typename Among, typename Test, typename Key>
    static const DownlinkPacket* FindLeast(const Among& among, Test test, Key key)
    {
        const DownlinkPacket* least = nullptr;
        for (const DownlinkPacket& packet : GetPackets(among))
        {
            if (test(packet) && (least == nullptr || key(packet) < key(*least)))
            {
                least = &packet;
            }
        }
        return least;
    }

  private:
    static const DownlinkNetDevice::Packets& GetPackets(const DownlinkNetDevice& device)
    {
        return device.GetQueue();
    }

    static const DownlinkNetDevice::Packets& GetPackets(const DownlinkNetDevice::Packets& packets)
    {
        return packets; // NOLINT(bugprone-return-const-ref-from-parameter): they outlive the search
    }

    /**
     * \return the queued packet to send, or null. With null the device waits, unless
     *         it sends late packets and has one whose deadline has been reached: then that goes.
     */
    virtual const DownlinkPacket* Select(const DownlinkNetDevice& device) = 0;
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_SCHEDULER_H
