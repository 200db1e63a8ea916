// SPDX-License-Identifier: GPL-2.0-or-later

#include "fading.h"

#include "exact-math.h"

#include "ns3/double.h"
#include "ns3/uinteger.h"

#include <numeric>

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
}

double
IidFading::GetGain(int64_t slot)
{
    return -std::log(m_noise.At(slot));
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
    for (; m_slot < slot; ++m_slot)
    {
        for (Bank& bank : m_banks)
        {
            for (std::size_t i = 0; i < Bank::SIZE; ++i)
            {
                const double real = bank.real[i];
                bank.real[i] = real * bank.turnReal[i] - bank.imaginary[i] * bank.turnImaginary[i];
                bank.imaginary[i] =
                    real * bank.turnImaginary[i] + bank.imaginary[i] * bank.turnReal[i];
            }
        }
    }
    Bank sum;
    for (const Bank& bank : m_banks)
    {
        for (std::size_t i = 0; i < Bank::SIZE; ++i)
        {
            sum.real[i] += bank.real[i];
            sum.imaginary[i] += bank.imaginary[i];
        }
    }
    const auto total = [](const Bank::Lanes& lanes) {
        return std::accumulate(lanes.begin(), lanes.end(), 0.0);
    };
    return std::complex(total(sum.real), total(sum.imaginary)) /
           std::sqrt(static_cast<double>(m_count));
}

double
ClarkeFading::GetGain(int64_t slot)
{
    return std::norm(GetAmplitude(slot));
}

} // namespace ns3
