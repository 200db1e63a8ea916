// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_TRAFFIC_METER_H
#define NS3SCHED_TRAFFIC_METER_H

#include <cstdint>
#include <vector>

namespace ns3
{

/// One receiver's traffic on average.
struct TrafficProfile
{
    double ratePps{0};
    double sizeBytes{0};
    double deadlineNs{0};
    double leastGapNs{0}; ///< between two arrivals
};

/// Each receiver's traffic: as it is expected where somebody has said so, and else as it has been.
class TrafficMeter
{
  public:
    void Expect(uint16_t receiver, const TrafficProfile& profile);

    /// Whether some receiver's traffic is measured, and so changes.
    bool IsMeasuring() const;

    void Count(uint16_t receiver, int64_t nowNs, uint32_t sizeBytes, int64_t deadlineNs)
    {
        if (receiver >= m_expected.size() || !m_expected[receiver])
        {
            Measure(receiver, nowNs, sizeBytes, deadlineNs);
        }
    }

    /// When the first measured packet came, or 0.
    int64_t GetOriginNs() const
    {
        return m_originNs;
    }

    TrafficProfile GetProfile(uint16_t receiver, int64_t nowNs) const;

  private:
    struct Totals
    {
        double packets{0};
        double bytes{0};
        double deadlineNs{0};
    };

    void Measure(uint16_t receiver, int64_t nowNs, uint32_t sizeBytes, int64_t deadlineNs);

    std::vector<bool> m_expected;
    std::vector<TrafficProfile> m_profiles;
    std::vector<Totals> m_totals;
    int64_t m_originNs{0};
};

} // namespace ns3

#endif // NS3SCHED_TRAFFIC_METER_H
