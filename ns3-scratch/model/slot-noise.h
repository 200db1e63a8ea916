// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_SLOT_NOISE_H
#define NS3SCHED_SLOT_NOISE_H

#include "ns3/random-variable-stream.h"

#include <cstdint>

namespace ns3
{

/// SplitMix64's output function (Steele, Lea and Flood, OOPSLA 2014).
constexpr uint64_t
MixBits(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/**
 * One independent uniform draw for each slot, keyed by an ns-3 random stream.
 *
 * A slot's draw can be read without the ones before it. So a channel is the same whichever slots a
 * scheduler looks at, and costs nothing in the others.
 */
class SlotNoise
{
  public:
    SlotNoise() = default;

    explicit SlotNoise(UniformRandomVariable& random)
    {
        for (int half = 0; half < 2; ++half)
        {
            m_key = m_key << 32 | static_cast<uint32_t>(random.GetValue(0, 0x1p32));
        }
    }

    /// The slot's draw, strictly between 0 and 1.
    double At(int64_t slot) const
    {
        const uint64_t bits = MixBits(m_key + static_cast<uint64_t>(slot) * 0x9e3779b97f4a7c15);
        return (static_cast<double>(static_cast<int64_t>(bits >> 12)) + 0.5) * 0x1p-52;
    }

  private:
    uint64_t m_key{0};
};

} // namespace ns3

#endif // NS3SCHED_SLOT_NOISE_H
