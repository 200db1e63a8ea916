// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_SCENARIO_H
#define NS3SCHED_DOWNLINK_SCENARIO_H

#include "../model/downlink-link.h"
#include "scenario.h"
#include "traffic-spec.h"

namespace ns3
{

/// One `[[users]]` table: users with the same traffic, buffer and kind of link.
class UserKind
{
  public:
    UserKind(const SettingsTable& table, double load);

    Ptr<DownlinkLink> MakeLink(bool packedDraws = false) const;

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

    std::string GetModel() const override;
    std::vector<Baseline> GetBaselines() const override;
    TypeId GetSchedulerBase() const override;
    std::size_t GetNLinks() const override;
    bool RewardsOnTime() const override;
    Network Build() const override;

    const std::vector<UserKind>& GetUserKinds() const;
    bool SendsLatePackets() const;

    /// How many of the queued packets an agent sees and picks among.
    uint32_t GetVisiblePackets() const;

  private:
    std::vector<UserKind> m_kinds;
    std::size_t m_users{0};
    bool m_packedDraws;
    bool m_sendLate;
    bool m_rewardOnTime;
    uint32_t m_visiblePackets;
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_SCENARIO_H
