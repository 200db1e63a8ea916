// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_RATES_H
#define NS3SCHED_CELL_RATES_H

#include <array>
#include <cstdint>
#include <vector>

namespace ns3
{

/// What a grant carries and how likely it is to fail, by its CQI and its resource block groups, as
/// in ns-3's LTE.
class CellRates
{
  public:
    static constexpr int HIGHEST_CQI = 15;
    static constexpr int MOST_GROUPS = 25;
    static constexpr std::array<int, 6> BANDWIDTHS{6, 15, 25, 50, 75, 100};

    /// \param blocks one of BANDWIDTHS
    static const CellRates& Get(int blocks);

    /// The blocks in a group (3GPP TS 36.213, table 7.1.6.1-1).
    static constexpr int GetGroupSize(int blocks)
    {
        return blocks <= 10 ? 1 : blocks <= 26 ? 2 : blocks <= 63 ? 3 : 4;
    }

    /// The least SNR, as a ratio, at which a user reports a CQI from 1 on.
    static double GetLeastSnr(int cqi);

    static int GetCqi(double snr);

    int GetGroups() const
    {
        return m_groups;
    }

    uint32_t GetBytes(int cqi, int groups) const
    {
        return m_bytes[cqi][groups];
    }

    /// What all groups carry.
    uint32_t GetBandBytes(int cqi) const
    {
        return m_bytes[cqi][m_groups];
    }

    /// The fewest groups that carry so many bytes, but no more than a limit.
    int CountGroups(int cqi, int64_t bytes, int limit) const
    {
        int groups = 1;
        while (groups < limit && m_bytes[cqi][groups] < bytes)
        {
            ++groups;
        }
        return groups;
    }

    /// The lowest CQI, up to the given one, at which these groups carry so many bytes.
    int LowerCqi(int cqi, int groups, int64_t bytes) const
    {
        while (cqi > 1 && m_bytes[cqi - 1][groups] >= bytes)
        {
            --cqi;
        }
        return cqi;
    }

    double GetErrorProbability(int cqi, int groups, double snr) const;

  private:
    /// A normal distribution's tail over the SNR in dB, with a width for each side of the median.
    struct Curve
    {
        double medianDb;
        double lowerWidthDb;
        double upperWidthDb;
        double safeSnr; ///< above which errors are too rare to matter
    };

    template <typename Value>
    using Table = std::array<std::array<Value, MOST_GROUPS + 1>, HIGHEST_CQI + 1>;

    explicit CellRates(int blocks);

    int m_groups;
    Table<uint16_t> m_bytes{};
    Table<Curve> m_curves{};
};

} // namespace ns3

#endif // NS3SCHED_CELL_RATES_H
