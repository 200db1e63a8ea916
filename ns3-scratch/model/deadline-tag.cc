// SPDX-License-Identifier: GPL-2.0-or-later

#include "deadline-tag.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(DeadlineTag);

TypeId
DeadlineTag::GetTypeId()
{
    static const TypeId tid = TypeId("ns3::DeadlineTag")
                                  .SetParent<Tag>()
                                  .SetGroupName("Ns3Sched")
                                  .AddConstructor<DeadlineTag>();
    return tid;
}

DeadlineTag::DeadlineTag(const Time& deadline)
    : m_deadlineSteps(deadline.GetTimeStep())
{
}

Time
DeadlineTag::GetDeadline() const
{
    return TimeStep(m_deadlineSteps);
}

TypeId
DeadlineTag::GetInstanceTypeId() const
{
    return GetTypeId();
}

uint32_t
DeadlineTag::GetSerializedSize() const
{
    return sizeof(m_deadlineSteps);
}

void
DeadlineTag::Serialize(TagBuffer buffer) const
{
    buffer.WriteU64(m_deadlineSteps);
}

void
DeadlineTag::Deserialize(TagBuffer buffer)
{
    m_deadlineSteps = static_cast<int64_t>(buffer.ReadU64());
}

void
DeadlineTag::Print(std::ostream& stream) const
{
    stream << "deadline=" << GetDeadline();
}

} // namespace ns3
