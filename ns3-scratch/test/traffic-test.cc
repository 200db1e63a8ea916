// SPDX-License-Identifier: GPL-2.0-or-later

#include "suite.h"

#include "ns3/exact-math.h"
#include "ns3/object-factory.h"
#include "ns3/string.h"
#include "ns3/traffic-flow.h"

using namespace ns3;

namespace
{

class Quantiles : public TestCase
{
  public:
    Quantiles()
        : TestCase("each distribution inverts its textbook CDF")
    {
    }

    void DoRun() override
    {
        NS_TEST_EXPECT_MSG_EQ(Distribution(7).GetQuantile(0.3), 7, "constant");
        NS_TEST_EXPECT_MSG_EQ(Distribution("uniform", {2, 10}).GetQuantile(0.25), 4, "uniform");
        const Distribution triangular("triangular", {0, 1, 4});
        NS_TEST_EXPECT_MSG_EQ_TOL(triangular.GetQuantile(1.0 / 16), 0.5, 1e-12, "x^2 / 4");
        NS_TEST_EXPECT_MSG_EQ_TOL(triangular.GetQuantile(11.0 / 12),
                                  3,
                                  1e-12,
                                  "1 - (4 - x)^2 / 12");
        const Distribution exponential("exponential", {3});
        NS_TEST_EXPECT_MSG_EQ_TOL(exponential.GetQuantile(0.5), 3 * M_LN2, 1e-12, "its median");
        const Distribution pareto("pareto", {2, 100});
        NS_TEST_EXPECT_MSG_EQ_TOL(pareto.GetQuantile(0.75), 200, 1e-9, "1 - (100 / x)^2");
        NS_TEST_EXPECT_MSG_EQ(pareto.GetLeast(), 100, "its scale");
    }
};

class Rounding : public TestCase
{
  public:
    Rounding()
        : TestCase("decimal halves round up")
    {
    }

    void DoRun() override
    {
        for (int64_t ns = 0; ns < 10'000; ++ns)
        {
            const double ms = std::stod(std::to_string(ns) + ".5e-6");
            NS_TEST_ASSERT_MSG_EQ(RoundHalfUp(ms * NS_PER_MS), ns + 1, ms << " ms");
        }
        NS_TEST_EXPECT_MSG_EQ(RoundHalfUp(2.4999999), 2, "short of a half");
        NS_TEST_EXPECT_MSG_EQ(RoundHalfUp(0x1p52), int64_t{1} << 52, "a large whole number");
        NS_TEST_EXPECT_MSG_EQ(RoundHalfUp(1e300), CLOCK_LIMIT_NS, "past the clock");
    }
};

class PoissonArrivals : public TestCase
{
  public:
    PoissonArrivals()
        : TestCase("load multiplies a Poisson rate, whose gaps are exponential")
    {
    }

    void DoRun() override
    {
        constexpr int PACKETS = 200'000;
        const auto flow =
            CreateObjectWithAttributes<TrafficFlow>("RatePps",
                                                    StringValue("50"),
                                                    "Load",
                                                    StringValue("4"),
                                                    "SizeBytes",
                                                    StringValue("triangular:375,1125,3000"),
                                                    "DeadlineMs",
                                                    StringValue("5"));
        flow->AssignStreams(3);
        flow->Restart();
        int64_t lastNs = 0;
        double longGaps = 0;
        double bytes = 0;
        for (int packet = 0; packet < PACKETS; ++packet)
        {
            const TrafficFlow::Arrival arrival = flow->Next();
            longGaps += arrival.timeNs - lastNs > 5 * NS_PER_MS ? 1 : 0;
            bytes += arrival.sizeBytes;
            lastNs = arrival.timeNs;
        }
        NS_TEST_EXPECT_MSG_EQ_TOL(static_cast<double>(lastNs) / NS_PER_MS / PACKETS,
                                  5,
                                  0.04,
                                  "mean gap in ms");
        NS_TEST_EXPECT_MSG_EQ_TOL(longGaps / PACKETS, std::exp(-1), 0.004, "gaps above the mean");
        NS_TEST_EXPECT_MSG_EQ_TOL(bytes / PACKETS, 1500, 5, "mean size");
    }
};

Suite<Quantiles, Rounding, PoissonArrivals> g_suite("ns3sched-traffic");

} // namespace
