// SPDX-License-Identifier: GPL-2.0-or-later

#include "policy-math.h"

#include "policy-lanes.h"

namespace ns3sched::policy
{
namespace
{

constexpr int FRACTION_BITS = 23;
constexpr int32_t EXPONENT_BIAS = 127;
// Together ln 2. The first has so few bits that its product with an exponent is exact.
constexpr float LN2_HIGH = 0.693359375F;
constexpr float LN2_LOW = -2.1219444e-4F;

/// As many 32-bit integers as there are lanes.
template <typename Lanes>
using Integers = decltype(Lanes{} < Lanes{});

/// NaN becomes the low limit.
template <typename Lanes>
NS3SCHED_KERNEL void
Clamp(Lanes& x, float low, float high)
{
    x = x > low ? x : Lanes{} + low;
    x = x < high ? x : Lanes{} + high;
}

/// A power of two, times Taylor's series for what is left.
struct Exp
{
    template <typename Lanes>
    static NS3SCHED_KERNEL void Apply(Lanes& x)
    {
        constexpr float ROUNDER = 3 << (FRACTION_BITS - 1);
        Clamp(x, -87, 87);
        const Lanes twos = (x * 1.442695F + ROUNDER) - ROUNDER;
        const Lanes r = (x - twos * LN2_HIGH) - twos * LN2_LOW;
        const Lanes r2 = r * r;
        const Lanes tail = (1.F / 24 + r * (1.F / 120)) + r2 * (1.F / 720 + r * (1.F / 5040));
        const Lanes series = 1 + (r + r2 * ((0.5F + r * (1.F / 6)) + r2 * tail));
        const auto exponent = __builtin_convertvector(twos, Integers<Lanes>) + EXPONENT_BIAS;
        x = series * reinterpret_cast<Lanes>(exponent << FRACTION_BITS);
    }
};

/// log(1 + x) for x of 0 or more: a power of two, and the series of 2 atanh for what is left.
template <typename Lanes>
NS3SCHED_KERNEL void
LogOfOnePlus(Lanes& x)
{
    constexpr int32_t ROOT_OF_HALF = 0x3f3504f3;
    const auto bits = reinterpret_cast<Integers<Lanes>>(x + 1);
    const auto exponent = (bits - ROOT_OF_HALF) >> FRACTION_BITS;
    const Lanes rest = reinterpret_cast<Lanes>(bits - (exponent << FRACTION_BITS)) - 1;
    // Adding 1 and taking it away would lose a small x.
    const Lanes excess = exponent == 0 ? x : rest;
    const Lanes s = excess / (excess + 2);
    const Lanes s2 = s * s;
    const Lanes tail = (2.F / 3 + s2 * (2.F / 5)) + (s2 * s2) * (2.F / 7 + s2 * (2.F / 9));
    const Lanes twos = __builtin_convertvector(exponent, Lanes);
    x = twos * LN2_HIGH + ((twos * LN2_LOW + (s * s2) * tail) + 2 * s);
}

struct Asinh
{
    template <typename Lanes>
    static NS3SCHED_KERNEL void Apply(Lanes& x)
    {
        Lanes size = x < 0 ? -x : x;
        Clamp(size, 0, 1e19F); // whose square is still a float
        Lanes root = size * size + 1;
        TakeRoots(root);
        size += root - 1;
        LogOfOnePlus(size);
        x = x < 0 ? -size : size;
    }
};

struct LogOfOnePlusExp
{
    template <typename Lanes>
    static NS3SCHED_KERNEL void Apply(Lanes& x)
    {
        Lanes soft = x;
        Exp::Apply(soft);
        LogOfOnePlus(soft);
        x = x > 20 ? x : soft;
    }
};

template <typename Function>
struct MapKernel
{
    float* values;
    std::size_t count;

    template <typename Lanes>
    NS3SCHED_KERNEL void Run() const
    {
        for (float *at = values, *end = values + count; at < end; at += LANE_COUNT<Lanes>)
        {
            Lanes lanes;
            LoadLanes(lanes, at);
            Function::Apply(lanes);
            StoreLanes(lanes, at);
        }
    }
};

} // namespace

void
Squash(float* values, std::size_t count)
{
    RunKernel(MapKernel<Asinh>{values, count});
}

void
Exponentiate(float* values, std::size_t count)
{
    RunKernel(MapKernel<Exp>{values, count});
}

void
Softplus(float* values, std::size_t count)
{
    RunKernel(MapKernel<LogOfOnePlusExp>{values, count});
}

} // namespace ns3sched::policy
