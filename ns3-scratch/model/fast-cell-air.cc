// SPDX-License-Identifier: GPL-2.0-or-later

#include "fast-cell-air.h"

#include "cell-net-device.h"

namespace ns3
{

void
FastCellAir::Reset()
{
    const CellTiming& timing = GetDevice().GetTiming();
    m_users.assign(GetDevice().GetLinks().GetNUsers(), {});
    for (std::size_t user = 0; user < m_users.size(); ++user)
    {
        // Users take turns to report, as on a real uplink.
        const auto phase = static_cast<int64_t>(user) % timing.cqiPeriodSlots;
        m_users[user].nextReportSlot = phase - CellFeedback::EARLY_REPORTS * timing.cqiPeriodSlots;
    }
    int64_t slots = 1;
    while (slots < timing.retransmitSlots * timing.transmissions)
    {
        slots *= 2;
    }
    m_resends.assign(slots, {});
}

int
FastCellAir::CountResentGroups(int64_t slot) const
{
    const Resends& resends = m_resends[slot & (m_resends.size() - 1)];
    return resends.slot == slot ? resends.groups : 0;
}

const CellFeedback&
FastCellAir::Sense(uint16_t user, int64_t slot)
{
    // Older reports than these would hardly move the mean.
    constexpr int64_t MOST_REPORTS_TO_CATCH_UP = 1024;
    const CellTiming& timing = GetDevice().GetTiming();
    const int64_t period = timing.cqiPeriodSlots;
    User& known = m_users[user];
    if (const int64_t excess = slot - known.nextReportSlot - MOST_REPORTS_TO_CATCH_UP * period;
        excess > 0)
    {
        known.nextReportSlot += excess / period * period;
    }
    CellLink& link = GetDevice().GetLinks().GetLink(user);
    for (; known.nextReportSlot <= slot; known.nextReportSlot += period)
    {
        known.feedback.Report(
            known.nextReportSlot,
            CellRates::GetCqi(link.GetSnr(known.nextReportSlot - timing.cqiDelaySlots)));
    }
    auto& resends = known.resendSlots;
    for (; !resends.empty() && resends.back() <= slot; resends.pop_back())
    {
        known.feedback.resendSlot = resends.back();
    }
    return known.feedback;
}

std::optional<CellAir::Fate>
FastCellAir::Foresee(const CellGrant& grant) const
{
    const CellTiming& timing = GetDevice().GetTiming();
    CellLink& link = GetDevice().GetLinks().GetLink(grant.user);
    double combined = 0;
    for (int64_t failures = 0; failures < timing.transmissions; ++failures)
    {
        const int64_t airSlot =
            grant.slot + failures * timing.retransmitSlots + timing.grantDelaySlots;
        combined = (1 + combined) * (1 + link.GetSnr(airSlot)) - 1;
        if (link.GetCoin(airSlot) >
            GetDevice().GetRates().GetErrorProbability(grant.cqi, grant.groups, combined))
        {
            // The receiver learns of a gap from the next grant that arrives, and only then starts
            // to wait.
            const User& user = m_users[grant.user];
            return Fate{
                failures,
                false,
                std::max(user.deliverySlot, airSlot + 1 + (user.gap ? timing.reorderSlots : 0))};
        }
    }
    return Fate{timing.transmissions, true, 0};
}

void
FastCellAir::Send(const CellGrant& grant, const std::optional<Fate>& foreseen)
{
    const CellTiming& timing = GetDevice().GetTiming();
    const Fate fate = foreseen.value_or(Fate{});
    User& user = m_users[grant.user];
    user.gap = fate.lost;
    user.deliverySlot = std::max(user.deliverySlot, fate.deliverySlot);
    GetDevice().ReportTransmission(grant, grant.slot, 1, fate.failures > 0);
    for (int64_t failures = 1; failures <= std::min(fate.failures, timing.transmissions - 1);
         ++failures)
    {
        const int64_t slot = grant.slot + failures * timing.retransmitSlots;
        user.resendSlots.insert(std::lower_bound(user.resendSlots.begin(),
                                                 user.resendSlots.end(),
                                                 slot,
                                                 std::greater<>()),
                                slot);
        m_resends[slot & (m_resends.size() - 1)] = {slot, CountResentGroups(slot) + grant.groups};
        GetDevice().ReportTransmission(grant, slot, failures + 1, fate.failures > failures);
    }
}

} // namespace ns3
