// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-scheduler.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(DownlinkScheduler);

TypeId
DownlinkScheduler::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::DownlinkScheduler").SetParent<DeadlineScheduler>().SetGroupName("Ns3Sched");
    return tid;
}

uint32_t
DownlinkScheduler::Decide(const DeadlineNetDevice& device)
{
    const auto& downlink = Narrow<DownlinkNetDevice>(device);
    const DownlinkPacket* choice = Select(downlink);
    return choice != nullptr ? downlink.GetActionFor(*choice) : downlink.GetIdleAction();
}

} // namespace ns3
