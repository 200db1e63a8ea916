// SPDX-License-Identifier: GPL-2.0-or-later

#include "suite.h"

#include "ns3/double.h"
#include "ns3/downlink-link.h"
#include "ns3/fading.h"
#include "ns3/object-factory.h"
#include "ns3/split-table.h"

#include <array>
#include <cmath>

using namespace ns3;

namespace
{

constexpr int64_t SLOT_NS = 1'000'000;

Ptr<UniformRandomVariable>
MakeRandom()
{
    const auto random = CreateObject<UniformRandomVariable>();
    random->SetStream(7);
    return random;
}

Ptr<GilbertElliottLink>
MakeLink(double goodToBad, double badToGood)
{
    const auto link = CreateObjectWithAttributes<GilbertElliottLink>("GoodToBad",
                                                                     DoubleValue(goodToBad),
                                                                     "BadToGood",
                                                                     DoubleValue(badToGood));
    link->Restart(*MakeRandom(), SLOT_NS);
    return link;
}

/// Sticky, memoryless, flipping and strictly alternating.
constexpr std::array<std::pair<double, double>, 5> CHAINS{
    {{0.2, 0.3}, {0.02, 0.1}, {0.5, 0.5}, {0.9, 0.6}, {1, 1}}};

class ChainStatistics : public TestCase
{
  public:
    ChainStatistics()
        : TestCase("Gilbert-Elliott occupancy is stationary, and bursts are geometric")
    {
    }

    void DoRun() override
    {
        constexpr int64_t SLOTS = 1'000'000;
        for (const auto& [p, q] : CHAINS)
        {
            const auto link = MakeLink(p, q);
            double goodSlots = 0;
            double badBursts = 0;
            double singleBadSlots = 0;
            for (int64_t slot = 0, badRun = 0; slot < SLOTS; ++slot)
            {
                const bool good = link->GetState(slot).good;
                goodSlots += good ? 1 : 0;
                badBursts += good && badRun > 0 ? 1 : 0;
                singleBadSlots += good && badRun == 1 ? 1 : 0;
                badRun = good ? 0 : badRun + 1;
            }
            NS_TEST_EXPECT_MSG_EQ_TOL(goodSlots / SLOTS,
                                      q / (p + q),
                                      0.006,
                                      "occupancy, p = " << p);
            NS_TEST_EXPECT_MSG_EQ_TOL(goodSlots / badBursts * p, 1, 0.03, "good bursts, p = " << p);
            NS_TEST_EXPECT_MSG_EQ_TOL((SLOTS - goodSlots) / badBursts * q,
                                      1,
                                      0.03,
                                      "bad bursts, p = " << p);
            NS_TEST_EXPECT_MSG_EQ_TOL(singleBadSlots / badBursts,
                                      q,
                                      0.01,
                                      "bursts of one, p = " << p);
        }
    }
};

class ChainStart : public TestCase
{
  public:
    ChainStart()
        : TestCase("a chain starts in its stationary distribution")
    {
    }

    void DoRun() override
    {
        constexpr int STARTS = 40'000;
        const auto random = MakeRandom();
        const auto link = MakeLink(0.01, 0.03);
        double good = 0;
        for (int start = 0; start < STARTS; ++start)
        {
            link->Restart(*random, SLOT_NS);
            good += link->GetState(0).good ? 1 : 0;
        }
        NS_TEST_EXPECT_MSG_EQ_TOL(good / STARTS, 0.75, 0.01, "share of good first slots");
    }
};

class ChainIsExogenous : public TestCase
{
  public:
    ChainIsExogenous()
        : TestCase("a link is the same whichever slots are read, in whatever order")
    {
    }

    void DoRun() override
    {
        for (const auto& [p, q] : CHAINS)
        {
            const auto stepped = MakeLink(p, q);
            std::vector<bool> states(1000);
            for (int slot = 0; slot < 1000; ++slot)
            {
                states[slot] = stepped->GetState(slot).good;
            }
            const auto sampled = MakeLink(p, q);
            for (int read = 0; read < 1000; ++read)
            {
                const int slot = read * 37 % 1000;
                NS_TEST_ASSERT_MSG_EQ(sampled->GetState(slot).good,
                                      bool{states[slot]},
                                      "slot " << slot << ", p = " << p);
            }
        }
    }
};

class OutageFormula : public TestCase
{
  public:
    OutageFormula()
        : TestCase("outage at each rate follows from Rayleigh fading and Shannon capacity")
    {
    }

    void DoRun() override
    {
        constexpr int64_t SLOTS = 400'000;
        const SplitTable splits(2, {1.6, 1.9, 2.4}, 10'000, 9 * SLOT_NS, 0.05);
        const auto fading = CreateObject<IidFading>();
        fading->Restart(*MakeRandom(), SLOT_NS);
        for (std::size_t split = 0; split < splits.GetNSplits(); ++split)
        {
            const SplitTable::Share& share = splits.GetShare(split, 0);
            double outages = 0;
            for (int64_t slot = 0; slot < SLOTS; ++slot)
            {
                outages += fading->GetGain(slot) < share.minGain ? 1 : 0;
            }
            const double expected =
                1 - std::pow(0.95, (std::exp2(share.rate) - 1) / (std::exp2(1.6) - 1));
            NS_TEST_EXPECT_MSG_EQ_TOL(outages / SLOTS, expected, 0.003, "rate " << share.rate);
        }
    }
};

class ClarkeIsExogenous : public TestCase
{
  public:
    ClarkeIsExogenous()
        : TestCase("a Clarke gain is the same to the bit whichever slots were read before")
    {
    }

    void DoRun() override
    {
        const auto fading = CreateObject<ClarkeFading>();
        fading->Restart(*MakeRandom(), SLOT_NS);
        std::vector<double> gains(1000);
        for (int slot = 0; slot < 1000; ++slot)
        {
            gains[slot] = fading->GetGain(slot);
        }
        fading->Restart(*MakeRandom(), SLOT_NS);
        for (int read = 1; read <= 1000; ++read)
        {
            const int slot = read * 37 % 1000;
            NS_TEST_ASSERT_MSG_EQ(fading->GetGain(slot), gains[slot], "slot " << slot);
        }
    }
};

class ClarkeAutocorrelation : public TestCase
{
  public:
    ClarkeAutocorrelation()
        : TestCase("Clarke fading has autocorrelation J0(2 pi f t), and a Rayleigh envelope")
    {
    }

    void DoRun() override
    {
        constexpr int CHANNELS = 12'000;
        constexpr std::array<int64_t, 6> LAGS{0, 9, 18, 28, 44, 80};
        const auto random = MakeRandom();
        const auto fading = CreateObject<ClarkeFading>();
        std::array<std::complex<double>, LAGS.size()> sums{};
        double faded = 0;
        for (int channel = 0; channel < CHANNELS; ++channel)
        {
            fading->Restart(*random, SLOT_NS);
            const auto first = std::conj(fading->GetAmplitude(100));
            for (std::size_t i = 0; i < LAGS.size(); ++i)
            {
                sums[i] += first * fading->GetAmplitude(100 + LAGS[i]);
            }
            faded += fading->GetGain(100) < 0.5 ? 1 : 0;
        }
        for (std::size_t i = 0; i < LAGS.size(); ++i)
        {
            const double bessel =
                std::cyl_bessel_j(0, 2 * M_PI * 13.9 * static_cast<double>(LAGS[i]) / 1000);
            NS_TEST_EXPECT_MSG_EQ_TOL(sums[i].real() / CHANNELS, bessel, 0.03, LAGS[i] << " ms");
            NS_TEST_EXPECT_MSG_EQ_TOL(sums[i].imag() / CHANNELS, 0, 0.03, LAGS[i] << " ms");
        }
        NS_TEST_EXPECT_MSG_EQ_TOL(faded / CHANNELS, 1 - std::exp(-0.5), 0.02, "gains below 0.5");
    }
};

Suite<ChainStatistics,
      ChainStart,
      ChainIsExogenous,
      OutageFormula,
      ClarkeIsExogenous,
      ClarkeAutocorrelation>
    g_suite("ns3sched-channels");

} // namespace
