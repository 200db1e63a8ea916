// SPDX-License-Identifier: GPL-2.0-or-later

#include "split-table.h"

#include "exact-math.h"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <string>

namespace ns3
{
namespace
{

constexpr int64_t RATE_SCALE = 1'000'000'000;
constexpr int64_t BANDWIDTH_SCALE = 1000;

/// The signal-to-noise ratio that a rate needs, by Shannon.
double
GetNeededSnr(int64_t exactRate)
{
    return std::expm1(M_LN2 * static_cast<double>(exactRate) / RATE_SCALE);
}

} // namespace

SplitTable::SplitTable(std::size_t streams,
                       const std::vector<double>& rates,
                       double bandwidthHz,
                       int64_t slotNs,
                       double outage)
    : m_streams(streams),
      m_bitsPerRate(bandwidthHz * static_cast<double>(slotNs) / NS_PER_S)
{
    const ExactRates exact = MakeExact(rates);
    const Int128 bandwidthTime = Int128{RoundHalfUp(bandwidthHz * BANDWIDTH_SCALE)} * slotNs;
    const auto getBits = [&](int64_t rate) {
        constexpr Int128 SCALE = Int128{RATE_SCALE} * BANDWIDTH_SCALE * NS_PER_S;
        return static_cast<int64_t>((rate * bandwidthTime + SCALE / 2) / SCALE);
    };
    const int64_t least = exact.empty() ? 0 : *std::min_element(exact.begin(), exact.end());
    if (getBits(least) == 0)
    {
        throw std::invalid_argument("the least rate serves no bit in a slot: raise it, "
                                    "bandwidth_khz or slot_ms");
    }
    Enumerate(exact);

    const double gainPerSnr = -std::log1p(-outage) / GetNeededSnr(least);
    for (const ExactRates& split : m_splits)
    {
        for (const int64_t rate : split)
        {
            m_shares.push_back({static_cast<double>(rate) / RATE_SCALE,
                                getBits(rate),
                                gainPerSnr * GetNeededSnr(rate)});
        }
    }
}

SplitTable::ExactRates
SplitTable::MakeExact(const std::vector<double>& rates)
{
    ExactRates exact(rates.size());
    std::transform(rates.begin(), rates.end(), exact.begin(), [](double rate) {
        return RoundHalfUp(rate * RATE_SCALE);
    });
    return exact;
}

void
SplitTable::Enumerate(const ExactRates& rates)
{
    std::set<ExactRates> splits{ExactRates(m_streams, 0)};
    for (const int64_t rate : rates)
    {
        std::set<ExactRates> extended;
        for (ExactRates split : splits)
        {
            for (int64_t& streamRate : split)
            {
                streamRate += rate;
                extended.insert(split);
                streamRate -= rate;
            }
            if (extended.size() * m_streams > MAX_ACTIONS)
            {
                throw std::invalid_argument("streams times splits must be at most " +
                                            std::to_string(MAX_ACTIONS) +
                                            ": use fewer rates or streams");
            }
        }
        splits = std::move(extended);
    }
    m_splits.assign(splits.begin(), splits.end());
}

std::optional<std::size_t>
SplitTable::Find(const std::vector<double>& streamRates) const
{
    const auto found = std::find(m_splits.begin(), m_splits.end(), MakeExact(streamRates));
    if (found == m_splits.end())
    {
        return std::nullopt;
    }
    return found - m_splits.begin();
}

std::size_t
SplitTable::GetMostEven() const
{
    const auto getSpread = [](const ExactRates& split) {
        const auto [lowest, highest] = std::minmax_element(split.begin(), split.end());
        return *highest - *lowest;
    };
    const auto isMoreEven = [&](const ExactRates& left, const ExactRates& right) {
        return getSpread(left) < getSpread(right);
    };
    return std::min_element(m_splits.begin(), m_splits.end(), isMoreEven) - m_splits.begin();
}

} // namespace ns3
