// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_MULTI_USER_NET_DEVICE_H
#define NS3SCHED_MULTI_USER_NET_DEVICE_H

#include "deadline-net-device.h"

namespace ns3
{

/// A transmitter that serves users one at a time, and so can play the rules that rank users.
class MultiUserNetDevice : public DeadlineNetDevice
{
  public:
    /// A user that can be served now, with its most urgent packet that could still be on time.
    struct Candidate
    {
        const PacketRecord* packet;
        double rateBps; ///< of its link now
        int64_t bits;   ///< that serving it would send
        int64_t slots;  ///< for which that would hold the link
    };

    static TypeId GetTypeId();

    /// Replaces the list's content, in the order of those packets' deadlines and numbers.
    virtual void ListCandidates(std::vector<Candidate>& candidates) const = 0;

    /// \param choice one of the latest candidates, or null for what to do when none is served
    virtual uint32_t GetActionToServe(const Candidate* choice) const = 0;
};

} // namespace ns3

#endif // NS3SCHED_MULTI_USER_NET_DEVICE_H
