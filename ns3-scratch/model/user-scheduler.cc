// SPDX-License-Identifier: GPL-2.0-or-later

#include "user-scheduler.h"

#include "ns3/double.h"

#include <algorithm>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(UserScheduler);

TypeId
UserScheduler::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::UserScheduler")
            .SetParent<DeadlineScheduler>()
            .SetGroupName("Ns3Sched")
            .AddAttribute(
                "MaxAirtimeSlots",
                "A user whose turn would hold the link for longer is passed over; 0 for no limit.",
                DoubleValue(0),
                MakeDoubleAccessor(&UserScheduler::m_maxAirtimeSlots),
                MakeDoubleChecker<double>(0));
    return tid;
}

uint32_t
UserScheduler::Decide(const DeadlineNetDevice& device)
{
    const auto& transmitter = Narrow<MultiUserNetDevice>(device);
    transmitter.ListCandidates(m_candidates);
    if (m_maxAirtimeSlots > 0)
    {
        const auto isTooLong = [&](const Candidate& each) {
            return static_cast<double>(each.slots) > m_maxAirtimeSlots;
        };
        m_candidates.erase(std::remove_if(m_candidates.begin(), m_candidates.end(), isTooLong),
                           m_candidates.end());
    }
    if (m_candidates.empty())
    {
        return transmitter.GetActionToServe(nullptr);
    }

    Survey(device, m_candidates);
    const Candidate* best = nullptr;
    double highest = 0;
    for (const Candidate& candidate : m_candidates)
    {
        if (const double rank = Rank(device, candidate); best == nullptr || rank > highest)
        {
            best = &candidate;
            highest = rank;
        }
    }
    NotifyServed(device, *best);
    return transmitter.GetActionToServe(best);
}

void
UserScheduler::Survey(const DeadlineNetDevice& /* device */,
                      const std::vector<Candidate>& /* candidates */)
{
}

void
UserScheduler::NotifyServed(const DeadlineNetDevice& /* device */, const Candidate& /* candidate */)
{
}

} // namespace ns3
