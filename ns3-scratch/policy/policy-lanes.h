// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_POLICY_LANES_H
#define NS3SCHED_POLICY_LANES_H

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/// For code that takes the instruction set of its caller.
#define NS3SCHED_KERNEL __attribute__((always_inline)) inline

namespace ns3sched::policy
{

/**
 * Four floats, which every processor can work on at once.
 *
 * A kernel never lets one lane meet another, so it gives the same bits with four lanes as with
 * eight. Lanes go by reference, since the way to pass them by value depends on the processor.
 */
using NarrowLanes = float __attribute__((vector_size(16)));

template <typename Lanes>
constexpr std::size_t LANE_COUNT = sizeof(Lanes) / sizeof(float);

template <typename Lanes>
NS3SCHED_KERNEL void
LoadLanes(Lanes& lanes, const float* from)
{
    std::memcpy(&lanes, from, sizeof(lanes));
}

template <typename Lanes>
NS3SCHED_KERNEL void
StoreLanes(const Lanes& lanes, float* to)
{
    std::memcpy(to, &lanes, sizeof(lanes));
}

inline void
TakeRoots(NarrowLanes& lanes)
{
    for (std::size_t lane = 0; lane < LANE_COUNT<NarrowLanes>; ++lane)
    {
        lanes[lane] = std::sqrt(lanes[lane]);
    }
}

#ifdef __x86_64__
using WideLanes = float __attribute__((vector_size(32)));

__attribute__((target("avx2"))) inline void
TakeRoots(WideLanes& lanes)
{
    lanes = _mm256_sqrt_ps(lanes);
}

template <typename Kernel>
__attribute__((target("avx2"))) void
RunWide(const Kernel& kernel)
{
    kernel.template Run<WideLanes>();
}
#endif

template <typename Kernel>
__attribute__((noinline)) void
RunNarrow(const Kernel& kernel)
{
    kernel.template Run<NarrowLanes>();
}

/// Calls kernel.Run<Lanes>() with the widest lanes that this processor has.
template <typename Kernel>
void
RunKernel(const Kernel& kernel)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
    {
        RunWide(kernel);
        return;
    }
#endif
    RunNarrow(kernel);
}

} // namespace ns3sched::policy

#endif // NS3SCHED_POLICY_LANES_H
