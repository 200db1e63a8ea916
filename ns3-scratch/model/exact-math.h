// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_EXACT_MATH_H
#define NS3SCHED_EXACT_MATH_H

#include <cmath>
#include <cstdint>
#include <limits>

namespace ns3
{

__extension__ using Int128 = __int128;

constexpr int64_t NS_PER_MS = 1'000'000;
constexpr int64_t NS_PER_S = 1'000'000'000;

/// No packet arrives later (about 127 years), so a deadline and an airtime still fit in 63 bits.
constexpr int64_t CLOCK_LIMIT_NS = 4'000'000'000'000'000'000;

/// A time that is never reached.
constexpr int64_t NEVER_NS = std::numeric_limits<int64_t>::max();

/// Rounds a non-negative value, halves up, saturating at the limit.
inline int64_t
RoundHalfUp(double value, int64_t limit = CLOCK_LIMIT_NS)
{
    if (!(value < static_cast<double>(limit)))
    {
        return limit;
    }
    // A decimal half, such as 0.0000025 ms in ns, can fall a few ulps short of a binary one.
    const double slack = std::fmin(value * 4 * std::numeric_limits<double>::epsilon(), 0.25);
    const auto whole = static_cast<int64_t>(value);
    return whole + (value - static_cast<double>(whole) >= 0.5 - slack ? 1 : 0);
}

/// Divides non-negative integers, rounding up.
constexpr int64_t
CeilDivide(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

} // namespace ns3

#endif // NS3SCHED_EXACT_MATH_H
