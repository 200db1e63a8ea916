// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_EPISODE_LTE_AIR_H
#define NS3SCHED_EPISODE_LTE_AIR_H

#include "lte-cell-air.h"

#include "ns3/node-container.h"

namespace ns3::sched
{

/// Builds an LTE cell anew for each episode of a scenario, on the SNRs of the scenario's own links.
class EpisodeLteAir : public LteCellAir
{
  public:
    /// Lets one of ns-3's own schedulers make the next episode's grants.
    void UseStockScheduler(Ptr<FfMacScheduler> scheduler);

    /// \throws UserMistake if the users cannot all attach
    void WarmUp() override;

    /// In the present slot, in dB.
    double GetSnrDb(std::size_t user) const;

  private:
    void DoDispose() override;
    void BeginSlot(
        const CellFfMacScheduler::Provider::SchedDlTriggerReqParameters& trigger) override;

    void TearDown();
    void Install();
    void Attach();
    void SetUpBearer(uint16_t user);

    Ptr<FfMacScheduler> m_stock;
    Ptr<LteHelper> m_lte;
    NodeContainer m_nodes;
    Ptr<NetDevice> m_enb;
    NetDeviceContainer m_ues;
    bool m_fades{false};
    bool m_playing{false};
};

} // namespace ns3::sched

#endif // NS3SCHED_EPISODE_LTE_AIR_H
