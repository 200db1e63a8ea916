// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_SCENARIO_H
#define NS3SCHED_DOWNLINK_SCENARIO_H

#include "deadline-scenario.h"
#include "traffic-spec.h"

#include "ns3/downlink-link.h"

namespace ns3::sched
{

/// One `[[users]]` table: users with the same traffic, buffer and kind of link.
class UserKind
{
  public:
    UserKind(const SettingsTable& table, double load);

    Ptr<DownlinkLink> MakeLink(bool packedDraws) const;

    TrafficSpec traffic;
    uint32_t count;
    uint32_t bufferPackets;

  private:
    void ReadChain(const SettingsTable& table);
    void ReadRateTrace(const SettingsTable& table);

    DataRate m_goodRate;
    DataRate m_badRate;
    double m_goodToBad{0};
    double m_badToGood{0};
    std::shared_ptr<const RateRecording> m_rates;
};

/// Users on Gilbert-Elliott or recorded links, behind one transmitter (Roy and Gross).
class DownlinkScenario : public Scenario
{
  public:
    explicit DownlinkScenario(const SettingsTable& table);

    TypeId GetSchedulerBase() const override;
    Network Build() const override;

  private:
    std::vector<Baseline> GetOwnBaselines() const override;

    std::vector<UserKind> m_kinds;
    std::vector<TrafficClass> m_classes; ///< one for each kind
    bool m_packedDraws;
    bool m_sendLate;
    bool m_rewardOnTime;
    uint32_t m_visiblePackets;
};

} // namespace ns3::sched

#endif // NS3SCHED_DOWNLINK_SCENARIO_H
