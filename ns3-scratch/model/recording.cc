// SPDX-License-Identifier: GPL-2.0-or-later

#include "recording.h"

#include "exact-math.h"

#include "ns3/abort.h"

#include <algorithm>

namespace ns3
{

RecordRange
RecordRange::ForPool(std::size_t records, double heldOut, EpisodePool pool)
{
    if (heldOut == 0 || records < 2)
    {
        return {0, records};
    }
    const auto trained =
        static_cast<std::size_t>(std::llround(static_cast<double>(records) * (1 - heldOut)));
    const std::size_t border = std::clamp<std::size_t>(trained, 1, records - 1);
    return pool == EpisodePool::TRAIN ? RecordRange{0, border} : RecordRange{border, records};
}

RateRecording::RateRecording(const std::vector<int64_t>& gapNs, std::vector<int64_t> rateBps)
    : m_startNs{0},
      m_rateBps(std::move(rateBps))
{
    NS_ABORT_MSG_IF(gapNs.size() != m_rateBps.size(), "A rate recording needs a gap for each rate");
    Int128 rateTime = 0;
    for (std::size_t i = 0; i < gapNs.size(); ++i)
    {
        m_startNs.push_back(m_startNs.back() + gapNs[i]);
        rateTime += Int128{gapNs[i]} * m_rateBps[i];
    }
    const int64_t spanNs = m_startNs.back();
    NS_ABORT_MSG_IF(spanNs <= 0, "A rate recording must span some time");
    m_leastGoodBps = static_cast<int64_t>((rateTime + spanNs - 1) / spanNs);

    for (std::size_t i = 0; i < gapNs.size(); ++i)
    {
        const bool good = IsGood(m_rateBps[i]);
        StateTotals& totals = good ? m_good : m_bad;
        totals.timeNs += static_cast<double>(gapNs[i]);
        totals.rateTime += static_cast<double>(gapNs[i]) * static_cast<double>(m_rateBps[i]);
        totals.departures += good != IsGood(m_rateBps[(i + 1) % gapNs.size()]) ? 1 : 0;
    }
}

std::size_t
RateRecording::GetSize() const
{
    return m_rateBps.size();
}

int64_t
RateRecording::GetStartNs(std::size_t record) const
{
    return m_startNs[record];
}

int64_t
RateRecording::GetRateBps(RecordRange records, int64_t timeNs) const
{
    const int64_t firstNs = m_startNs[records.first];
    const int64_t loopNs = m_startNs[records.end] - firstNs;
    const int64_t withinNs = timeNs % loopNs;
    const auto next = std::upper_bound(m_startNs.begin(),
                                       m_startNs.end(),
                                       firstNs + withinNs + (withinNs < 0 ? loopNs : 0));
    return m_rateBps[next - m_startNs.begin() - 1];
}

bool
RateRecording::IsGood(int64_t rateBps) const
{
    return rateBps >= m_leastGoodBps;
}

double
RateRecording::GetMeanRateBps(bool good) const
{
    const StateTotals& totals = good || m_bad.timeNs == 0 ? m_good : m_bad;
    return totals.rateTime / totals.timeNs;
}

double
RateRecording::GetLeavingRatePerNs(bool good) const
{
    const StateTotals& totals = good ? m_good : m_bad;
    return totals.timeNs > 0 ? totals.departures / totals.timeNs : 1;
}

} // namespace ns3
