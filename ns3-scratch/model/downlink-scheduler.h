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

    std::optional<uint32_t> Decide(const DeadlineNetDevice& device) final;

  protected:
    /// The earliest-deadline packet that passes a test, or null.
    template <typename Test>
    static const DownlinkPacket* FindFirst(const DownlinkNetDevice& device, Test test)
    {
        const auto& queue = device.GetQueue();
        const auto found = std::find_if(queue.begin(), queue.end(), test);
        return found == queue.end() ? nullptr : &*found;
    }

    /// Of the packets that pass a test, the one with the least key, or null. Ties go by deadline.
    template <typename Test, typename Key>
    static const DownlinkPacket* FindLeast(const DownlinkNetDevice& device, Test test, Key key)
    {
        const DownlinkPacket* least = nullptr;
        for (const DownlinkPacket& packet : device.GetQueue())
        {
            if (test(packet) && (least == nullptr || key(packet) < key(*least)))
            {
                least = &packet;
            }
        }
        return least;
    }

  private:
    /**
     * \return the packet of device.GetQueue() to send, or null. With null the device waits, unless
     *         it sends late packets and has one whose deadline has been reached: then that goes.
     */
    virtual const DownlinkPacket* Select(const DownlinkNetDevice& device) = 0;
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_SCHEDULER_H
