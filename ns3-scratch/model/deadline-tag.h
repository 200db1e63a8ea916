// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DEADLINE_TAG_H
#define NS3SCHED_DEADLINE_TAG_H

#include "ns3/nstime.h"
#include "ns3/tag.h"

namespace ns3
{

/// Gives a packet its deadline, counted from its arrival at a DeadlineNetDevice.
class DeadlineTag : public Tag
{
  public:
    static TypeId GetTypeId();

    DeadlineTag() = default;
    explicit DeadlineTag(const Time& deadline);

    Time GetDeadline() const;

    TypeId GetInstanceTypeId() const override;
    uint32_t GetSerializedSize() const override;
    void Serialize(TagBuffer buffer) const override;
    void Deserialize(TagBuffer buffer) override;
    void Print(std::ostream& stream) const override;

  private:
    int64_t m_deadlineSteps{0};
};

} // namespace ns3

#endif // NS3SCHED_DEADLINE_TAG_H
