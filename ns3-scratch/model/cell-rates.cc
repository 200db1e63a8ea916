// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-rates.h"

#include "ns3/abort.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace ns3
{

namespace
{

struct StoredRate
{
    int blocks;
    int cqi;
    uint16_t bytes;
    std::array<double, 3> snrDb; ///< of 90%, 50% and 10% block errors
};

// As test/lte-rates.cc prints them.
constexpr StoredRate STORED_RATES[] = {
#include "cell-rates.inc"
};

/// The rule of LteAmc's model PiroEW2010 at a bit error rate of 0.001, with its efficiencies in
/// bit/s/Hz.
std::array<double, CellRates::HIGHEST_CQI>
FindCqiThresholds()
{
    std::array thresholds{0.15,
                          0.23,
                          0.38,
                          0.6,
                          0.88,
                          1.18,
                          1.48,
                          1.91,
                          2.41,
                          2.73,
                          3.32,
                          3.9,
                          4.52,
                          5.12,
                          5.55};
    for (double& each : thresholds)
    {
        each = (std::exp2(each) - 1) * -std::log(5 * 0.001) / 1.5;
    }
    return thresholds;
}

const auto g_cqiThresholds = FindCqiThresholds();

} // namespace

const CellRates&
CellRates::Get(int blocks)
{
    static std::map<int, CellRates> known;
    if (known.count(blocks) == 0)
    {
        NS_ABORT_MSG_IF(std::count(BANDWIDTHS.begin(), BANDWIDTHS.end(), blocks) == 0,
                        "No cell has " << blocks << " resource blocks");
        known.emplace(blocks, CellRates(blocks));
    }
    return known.at(blocks);
}

CellRates::CellRates(int blocks)
    : m_groups(blocks / GetGroupSize(blocks))
{
    // erfc(x) / 2 is a tenth here, and below one in a hundred million from there on.
    constexpr double TENTH = 0.9062;
    constexpr double SAFE = 4;
    for (const StoredRate& rate : STORED_RATES)
    {
        const int groups = rate.blocks / GetGroupSize(blocks);
        if (groups * GetGroupSize(blocks) == rate.blocks && groups <= m_groups)
        {
            const auto [low, median, high] = rate.snrDb;
            const double upperWidth = (high - median) / TENTH;
            m_bytes[rate.cqi][groups] = rate.bytes;
            m_curves[rate.cqi][groups] = {median,
                                          (median - low) / TENTH,
                                          upperWidth,
                                          std::pow(10, (median + SAFE * upperWidth) / 10)};
        }
    }
}

double
CellRates::GetLeastSnr(int cqi)
{
    return g_cqiThresholds.at(cqi - 1);
}

int
CellRates::GetCqi(double snr)
{
    return static_cast<int>(std::count_if(g_cqiThresholds.begin(),
                                          g_cqiThresholds.end(),
                                          [snr](double least) { return snr > least; }));
}

double
CellRates::GetErrorProbability(int cqi, int groups, double snr) const
{
    const Curve& curve = m_curves[cqi][groups];
    if (snr > curve.safeSnr)
    {
        return 0;
    }
    const double marginDb = 10 * std::log10(snr) - curve.medianDb;
    return std::erfc(marginDb / (marginDb < 0 ? curve.lowerWidthDb : curve.upperWidthDb)) / 2;
}

} // namespace ns3
