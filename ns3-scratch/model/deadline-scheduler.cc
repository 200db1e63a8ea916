// SPDX-License-Identifier: GPL-2.0-or-later

#include "deadline-scheduler.h"

#include "deadline-net-device.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(DeadlineScheduler);
NS_OBJECT_ENSURE_REGISTERED(RandomDeadlineScheduler);

TypeId
DeadlineScheduler::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::DeadlineScheduler").SetParent<Object>().SetGroupName("Ns3Sched");
    return tid;
}

int64_t
DeadlineScheduler::AssignStreams(int64_t /* stream */)
{
    return 0;
}

bool
DeadlineScheduler::PrepareForSharing(const DeadlineNetDevice& /* device */)
{
    return false;
}

void
DeadlineScheduler::PrepareEpisode(DeadlineNetDevice& /* device */)
{
}

TypeId
RandomDeadlineScheduler::GetTypeId()
{
    static const TypeId tid = MakeSchedulerTypeId<RandomDeadlineScheduler, DeadlineScheduler>(
        "ns3::RandomDeadlineScheduler");
    return tid;
}

RandomDeadlineScheduler::RandomDeadlineScheduler()
    : m_random(CreateObject<UniformRandomVariable>())
{
}

uint32_t
RandomDeadlineScheduler::Decide(const DeadlineNetDevice& device)
{
    return device.DrawAllowedAction(*m_random);
}

int64_t
RandomDeadlineScheduler::AssignStreams(int64_t stream)
{
    m_random->SetStream(stream);
    return 1;
}

} // namespace ns3
