// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DISTRIBUTION_H
#define NS3SCHED_DISTRIBUTION_H

#include "ns3/attribute-helper.h"
#include "ns3/attribute.h"

#include <array>
#include <iosfwd>
#include <string>
#include <vector>

namespace ns3
{

/**
 * A distribution of non-negative numbers, drawn by inverting one uniform draw.
 *
 * As an attribute it reads `7`, `uniform:LOW,HIGH`, `triangular:LOW,MODE,HIGH`, `exponential:MEAN`,
 * `pareto:SHAPE,SCALE` or `lognormal:MEAN,SIGMA,LOW,HIGH`. Every kind takes exactly one draw, so
 * changing the sizes of a flow, say, leaves its arrivals as they were.
 */
class Distribution
{
  public:
    /// An unset distribution, which reads `none`.
    Distribution() = default;

    explicit Distribution(double constant);

    /// \throws std::invalid_argument saying what is allowed
    Distribution(const std::string& kind, std::vector<double> parameters);

    bool IsSet() const;
    bool IsConstant() const;
    double GetLeast() const;
    double GetQuantile(double probability) const;

    /// The mean; for a Pareto tail too heavy to have one, the median.
    double GetTypical() const;

    friend std::ostream& operator<<(std::ostream& stream, const Distribution& distribution);

  private:
    enum Kind
    {
        NONE,
        CONSTANT,
        UNIFORM,
        TRIANGULAR,
        EXPONENTIAL,
        PARETO,
        LOGNORMAL
    };

    Kind m_kind{NONE};
    /// Not on the heap: with many worlds each hop misses the cache.
    std::array<double, 4> m_parameters{};
};

std::istream& operator>>(std::istream& stream, Distribution& distribution);

ATTRIBUTE_HELPER_HEADER(Distribution);

} // namespace ns3

#endif // NS3SCHED_DISTRIBUTION_H
