// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_LTE_CELL_HELPER_H
#define NS3SCHED_LTE_CELL_HELPER_H

#include "lte-cell-air.h"

#include "ns3/cell-helper.h"

namespace ns3
{

/// Puts one of our schedulers in charge of the downlink of an eNB in an ordinary LTE program.
class LteCellHelper
{
  public:
    /**
     * Call LteCellAir::Configure before installing the devices, and this before attaching the UEs.
     *
     * \param ues all that attach to this eNB; each has one bearer
     * \param deadline of every packet, from when it reaches the eNB
     */
    LteCellHelper(const Ptr<NetDevice>& enb, const NetDeviceContainer& ues, Time deadline);

    /// Gives one UE's packets another deadline.
    void SetDeadline(uint16_t user, Time deadline);

    /// It takes the scheduler and the classes, and counts the outcomes.
    Ptr<CellNetDevice> GetTransmitter() const;

  private:
    CellHelper m_cell;
    Ptr<LteCellAir> m_air;
};

} // namespace ns3

#endif // NS3SCHED_LTE_CELL_HELPER_H
