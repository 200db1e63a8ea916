// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_OBSERVATION_LAYOUT_H
#define NS3SCHED_OBSERVATION_LAYOUT_H

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace ns3sched::policy
{

constexpr float UNBOUNDED = std::numeric_limits<float>::max();

/// One number of an observation.
struct Field
{
    std::string name;
    std::string unit{};
    std::string description{};
    float high{UNBOUNDED};
    float low{0};
};

/// Numbers that do not change from one decision to the next, such as each user's mean rate.
struct Constant
{
    std::vector<double> values; ///< row-major
    std::vector<uint64_t> shape{};
};

/// What the numbers of a model's observations mean.
struct Layout
{
    /// The value of packets where the traffic has no known end.
    static constexpr int64_t ENDLESS = int64_t{1} << 50;

    std::string model;
    int64_t slotNs{0};
    int64_t packets{ENDLESS}; ///< offered in an episode
    uint32_t links{0};        ///< users or streams
    uint32_t actions{0};
    uint32_t rows{0}; ///< the most that an observation has
    std::vector<Field> headerFields;
    std::vector<Field> rowFields;
    std::map<std::string, Constant> constants;
};

/// One decision, in memory that the caller owns.
struct Observation
{
    const float* header;
    const float* rows; ///< only those in use, one after another
    std::size_t rowCount;
    const uint8_t* mask; ///< 1 for each action that makes sense
};

} // namespace ns3sched::policy

#endif // NS3SCHED_OBSERVATION_LAYOUT_H
