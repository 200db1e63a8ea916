// SPDX-License-Identifier: GPL-2.0-or-later

#include "traffic-meter.h"

#include "exact-math.h"

#include <algorithm>

namespace ns3
{

void
TrafficMeter::Expect(uint16_t receiver, const TrafficProfile& profile)
{
    m_expected.resize(std::max<std::size_t>(m_expected.size(), receiver + 1));
    m_profiles.resize(m_expected.size());
    m_expected[receiver] = true;
    m_profiles[receiver] = profile;
}

bool
TrafficMeter::IsMeasuring() const
{
    return !m_totals.empty();
}

void
TrafficMeter::Measure(uint16_t receiver, int64_t nowNs, uint32_t sizeBytes, int64_t deadlineNs)
{
    if (m_totals.empty() && m_expected.empty())
    {
        m_originNs = nowNs;
    }
    m_totals.resize(std::max<std::size_t>(m_totals.size(), receiver + 1));
    Totals& totals = m_totals[receiver];
    ++totals.packets;
    totals.bytes += sizeBytes;
    totals.deadlineNs += static_cast<double>(deadlineNs);
}

TrafficProfile
TrafficMeter::GetProfile(uint16_t receiver, int64_t nowNs) const
{
    if (receiver < m_expected.size() && m_expected[receiver])
    {
        return m_profiles[receiver];
    }
    if (receiver >= m_totals.size() || m_totals[receiver].packets == 0)
    {
        return {};
    }
    const Totals& totals = m_totals[receiver];
    const double deadlineNs = totals.deadlineNs / totals.packets;
    // The first packets have spanned no time yet, and would read as an endless rate.
    const double spanNs = std::max({static_cast<double>(nowNs - m_originNs), deadlineNs, 1.0});
    return {totals.packets * NS_PER_S / spanNs, totals.bytes / totals.packets, deadlineNs};
}

} // namespace ns3
