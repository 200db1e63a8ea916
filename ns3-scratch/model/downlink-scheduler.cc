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

std::optional<uint32_t>
DownlinkScheduler::Decide(const DeadlineNetDevice& device)
{
    const auto* downlink = dynamic_cast<const DownlinkNetDevice*>(&device);
    NS_ABORT_MSG_IF(downlink == nullptr, "A DownlinkScheduler needs a DownlinkNetDevice");
    const DownlinkPacket* choice = Select(*downlink);
    if (choice == nullptr && downlink->SendsLatePackets())
    {
        choice = FindFirst(*downlink, [&](const DownlinkPacket& packet) {
            return packet.deadlineNs <= device.GetDecisionNs() && packet.IsSendable();
        });
    }
    if (choice == nullptr)
    {
        return 0;
    }
    const auto& queue = downlink->GetQueue();
    NS_ABORT_MSG_IF(choice < queue.data() || choice > &queue.back(),
                    "Select must point into the device's queue, not at a copy");
    return static_cast<uint32_t>(choice - queue.data()) + 1;
}

} // namespace ns3
