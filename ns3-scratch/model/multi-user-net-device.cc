// SPDX-License-Identifier: GPL-2.0-or-later

#include "multi-user-net-device.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(MultiUserNetDevice);

TypeId
MultiUserNetDevice::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::MultiUserNetDevice").SetParent<DeadlineNetDevice>().SetGroupName("Ns3Sched");
    return tid;
}

} // namespace ns3
