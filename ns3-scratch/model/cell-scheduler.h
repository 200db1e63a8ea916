// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_SCHEDULER_H
#define NS3SCHED_CELL_SCHEDULER_H

#include "cell-net-device.h"
#include "deadline-scheduler.h"

namespace ns3
{

/// The class to derive a cell's scheduler from.
class CellScheduler : public DeadlineScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            TypeId("ns3::CellScheduler").SetParent<DeadlineScheduler>().SetGroupName("Ns3Sched");
        return tid;
    }

    uint32_t Decide(const DeadlineNetDevice& device) final
    {
        const auto& cell = Narrow<CellNetDevice>(device);
        return cell.GetServable().empty() ? 0 : Select(cell);
    }

  private:
    /// There is at least one servable user. \return 0 to end the slot, or an action from
    /// CellNetDevice
    virtual uint32_t Select(const CellNetDevice& device) = 0;
};

} // namespace ns3

#endif // NS3SCHED_CELL_SCHEDULER_H
