// SPDX-License-Identifier: GPL-2.0-or-later

#include "fading.h"

#include "exact-math.h"

#include "ns3/double.h"
#include "ns3/uinteger.h"

#include <utility>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(Fading);
NS_OBJECT_ENSURE_REGISTERED(IidFading);
NS_OBJECT_ENSURE_REGISTERED(ClarkeFading);

TypeId
Fading::GetTypeId()
{
    static const TypeId tid = TypeId("ns3::Fading").SetParent<Object>().SetGroupName("Ns3Sched");
    return tid;
}

TypeId
IidFading::GetTypeId()
{
    static const TypeId tid = TypeId("ns3::IidFading")
                                  .SetParent<Fading>()
                                  .SetGroupName("Ns3Sched")
                                  .AddConstructor<IidFading>();
    return tid;
}

void
IidFading::Restart(UniformRandomVariable& random, int64_t /* slotNs */)
{
    m_noise = SlotNoise(random);
    m_firstSlot = -1;
}

double
IidFading::GetGain(int64_t slot)
{
    // The processor overlaps several logarithms, where a decision would have to wait for each.
    const auto place = static_cast<std::size_t>(slot) % m_gains.size();
    if (const int64_t first = slot - static_cast<int64_t>(place); first != m_firstSlot)
    {
        m_firstSlot = first;
        for (std::size_t later = 0; later < m_gains.size(); ++later)
        {
            m_gains[later] = -std::log(m_noise.At(first + static_cast<int64_t>(later)));
        }
    }
    return m_gains[place];
}

TypeId
ClarkeFading::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::ClarkeFading")
            .SetParent<Fading>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<ClarkeFading>()
            .AddAttribute("DopplerHz",
                          "The greatest Doppler shift; the default is 5 km/h at 3 GHz.",
                          DoubleValue(13.9),
                          MakeDoubleAccessor(&ClarkeFading::m_dopplerHz),
                          MakeDoubleChecker<double>(0))
            .AddAttribute("Oscillators",
                          "How many sinusoids are summed.",
                          UintegerValue(40),
                          MakeUintegerAccessor(&ClarkeFading::m_count),
                          MakeUintegerChecker<uint32_t>(1));
    return tid;
}

void
ClarkeFading::Restart(UniformRandomVariable& random, int64_t slotNs)
{
    const double dopplerPerSlot = 2 * M_PI * m_dopplerHz * static_cast<double>(slotNs) / NS_PER_S;
    m_oscillators.clear();
    m_banks.assign(CeilDivide(m_count, Bank::SIZE), {});
    for (uint32_t n = 0; n < m_count; ++n)
    {
        const double arrivalAngle = (2 * M_PI * (n + 1) + random.GetValue(-M_PI, M_PI)) / m_count;
        const double radiansPerSlot = dopplerPerSlot * std::cos(arrivalAngle);
        m_oscillators.push_back({radiansPerSlot, random.GetValue(-M_PI, M_PI)});
        m_banks[n / Bank::SIZE].turnReal[n % Bank::SIZE] = std::cos(radiansPerSlot);
        m_banks[n / Bank::SIZE].turnImaginary[n % Bank::SIZE] = std::sin(radiansPerSlot);
    }
    m_slot = -1;
}

void
ClarkeFading::SetPhases(int64_t slot)
{
    m_slot = slot;
    for (uint32_t n = 0; n < m_count; ++n)
    {
        const Oscillator& wave = m_oscillators[n];
        const double radians = wave.radiansPerSlot * static_cast<double>(slot) + wave.phase;
        m_banks[n / Bank::SIZE].real[n % Bank::SIZE] = std::cos(radians);
        m_banks[n / Bank::SIZE].imaginary[n % Bank::SIZE] = std::sin(radians);
    }
}

// Wider registers change no bit, since every lane keeps its own sum.
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
std::complex<double>
ClarkeFading::Turn(std::vector<Bank>& banks, int64_t slots)
{
    Bank::Lanes realSum{};
    Bank::Lanes imaginarySum{};
    for (Bank& bank : banks)
    {
        Bank::Lanes real = bank.real;
        Bank::Lanes imaginary = bank.imaginary;
        for (int64_t slot = 0; slot < slots; ++slot)
        {
            const Bank::Lanes turned = real * bank.turnReal - imaginary * bank.turnImaginary;
            imaginary = real * bank.turnImaginary + imaginary * bank.turnReal;
            real = turned;
        }
        realSum += bank.real = real;
        imaginarySum += bank.imaginary = imaginary;
    }
    return {realSum[0] + realSum[1] + realSum[2] + realSum[3],
            imaginarySum[0] + imaginarySum[1] + imaginarySum[2] + imaginarySum[3]};
}

std::complex<double>
ClarkeFading::GetAmplitude(int64_t slot)
{
    // Turning a phasor is far cheaper than a sine. Always turning from the start of a block bounds
    // the rounding error, and makes it the same whichever slots were read before.
    constexpr int64_t BLOCK_SLOTS = 128;
    const int64_t blockStart = slot - slot % BLOCK_SLOTS;
    if (m_slot < blockStart || m_slot > slot)
    {
        SetPhases(blockStart);
    }
    return Turn(m_banks, slot - std::exchange(m_slot, slot)) /
           std::sqrt(static_cast<double>(m_count));
}

double
ClarkeFading::GetGain(int64_t slot)
{
    return std::norm(GetAmplitude(slot));
}

} // namespace ns3
