// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_POLICY_MATH_H
#define NS3SCHED_POLICY_MATH_H

#include <cmath>
#include <cstdint>
#include <vector>

namespace ns3sched::policy
{

/// Arrays of floats are worked on in whole blocks of this many.
constexpr std::size_t BLOCK_FLOATS = 32;

constexpr std::size_t
PadToBlocks(std::size_t count)
{
    return (count + BLOCK_FLOATS - 1) / BLOCK_FLOATS * BLOCK_FLOATS;
}

/// Working memory in whole blocks. It only grows, so that a warm policy allocates nothing.
template <typename Value>
class Scratch
{
  public:
    Value* Reserve(std::size_t count)
    {
        if (m_values.size() < count)
        {
            m_values.resize(PadToBlocks(count));
        }
        return m_values.data();
    }

  private:
    std::vector<Value> m_values;
};

// These work in place on a Scratch. Unlike libm's, they give the same bits on every system.

/// asinh: linear near 0 and logarithmic far from it, so that no tail swamps a layer.
void Squash(float* values, std::size_t count);

/// exp, with the exponent held within 87 of 0.
void Exponentiate(float* values, std::size_t count);

/// log(1 + exp(value))
void Softplus(float* values, std::size_t count);

/// std::floor, which is a library call in a build for any x86-64 processor.
inline float
RoundDown(float value)
{
    constexpr float ALWAYS_WHOLE = 1 << 23;
    if (!(std::fabs(value) < ALWAYS_WHOLE))
    {
        return value;
    }
    const auto whole = static_cast<int32_t>(value);
    return static_cast<float>(whole - (static_cast<float>(whole) > value ? 1 : 0));
}

inline float
RoundUp(float value)
{
    return 0 - RoundDown(-value);
}

} // namespace ns3sched::policy

#endif // NS3SCHED_POLICY_MATH_H
