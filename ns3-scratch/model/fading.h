// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_FADING_H
#define NS3SCHED_FADING_H

#include "slot-noise.h"

#include "ns3/object.h"

#include <array>
#include <complex>
#include <vector>

namespace ns3
{

/// One stream's power gain, slot by slot, with mean 1.
class Fading : public Object
{
  public:
    static TypeId GetTypeId();

    /// Draws the channel anew.
    virtual void Restart(UniformRandomVariable& random, int64_t slotNs) = 0;

    /// Between restarts the answer depends on the slot alone.
    virtual double GetGain(int64_t slot) = 0;
};

/// Rayleigh fading, independent from slot to slot.
class IidFading : public Fading
{
  public:
    static TypeId GetTypeId();

    void Restart(UniformRandomVariable& random, int64_t slotNs) override;
    double GetGain(int64_t slot) override;

  private:
    SlotNoise m_noise;
    int64_t m_firstSlot{-1};
    std::array<double, 8> m_gains{}; ///< from that slot on
};

/// The sum of sinusoids of Xiao, Zheng and Beaulieu (IEEE Trans. Wireless Commun. 5(12), 2006).
class ClarkeFading : public Fading
{
  public:
    static TypeId GetTypeId();

    void Restart(UniformRandomVariable& random, int64_t slotNs) override;
    double GetGain(int64_t slot) override;

    std::complex<double> GetAmplitude(int64_t slot);

  private:
    /// Oscillators side by side, which the processor turns at once. Spare ones stay 0.
    struct alignas(32) Bank
    {
        static constexpr std::size_t SIZE = 4;
        using Lanes = double __attribute__((vector_size(SIZE * sizeof(double))));

        Lanes real{}; ///< at m_slot
        Lanes imaginary{};
        Lanes turnReal{}; ///< in one slot
        Lanes turnImaginary{};
    };

    struct Oscillator
    {
        double radiansPerSlot;
        double phase;
    };

    void SetPhases(int64_t slot);

    /// Moves all oscillators on by so many slots. \return their sum
    static std::complex<double> Turn(std::vector<Bank>& banks, int64_t slots);

    double m_dopplerHz{0};
    uint32_t m_count{0};
    std::vector<Oscillator> m_oscillators;
    std::vector<Bank> m_banks;
    int64_t m_slot{-1};
};

} // namespace ns3

#endif // NS3SCHED_FADING_H
