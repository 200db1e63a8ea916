// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_USER_SCHEDULER_H
#define NS3SCHED_USER_SCHEDULER_H

#include "deadline-scheduler.h"
#include "multi-user-net-device.h"

namespace ns3
{

/// The class to derive a rule from that ranks users. It serves every model with several users.
class UserScheduler : public DeadlineScheduler
{
  public:
    using Candidate = MultiUserNetDevice::Candidate;

    static TypeId GetTypeId();

    uint32_t Decide(const DeadlineNetDevice& device) final;

  private:
    /// Called before a decision's candidates are ranked. There is at least one.
    virtual void Survey(const DeadlineNetDevice& device, const std::vector<Candidate>& candidates);

    /// The highest rank is served. Ties go to the earlier deadline.
    virtual double Rank(const DeadlineNetDevice& device, const Candidate& candidate) = 0;

    virtual void NotifyServed(const DeadlineNetDevice& device, const Candidate& candidate);

    double m_maxAirtimeSlots{0};
    std::vector<Candidate> m_candidates;
};

} // namespace ns3

#endif // NS3SCHED_USER_SCHEDULER_H
