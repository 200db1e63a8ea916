// SPDX-License-Identifier: GPL-2.0-or-later

// A scheduler of your own. Linked into the simulator, it is a policy by its TypeId's name:
//   ns3sched run downlink-busy --simulator PATH/own-scheduler --policy ns3::LeastSlack

#include "ns3/downlink-scheduler.h"

namespace ns3
{

/// Of the packets on a good link that can still make it, the one with the least time to spare.
class LeastSlack : public DownlinkScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<LeastSlack, DownlinkScheduler>("ns3::LeastSlack");
        return tid;
    }

  private:
    const DownlinkPacket* Select(const DownlinkNetDevice& device) override
    {
        return FindLeast(
            device,
            [](const DownlinkPacket& packet) { return packet.feasible && packet.good; },
            [](const DownlinkPacket& packet) { return packet.deadlineNs - packet.airtimeNs; });
    }
};

NS_OBJECT_ENSURE_REGISTERED(LeastSlack);

} // namespace ns3
