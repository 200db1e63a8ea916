// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_OBSERVER_H
#define NS3SCHED_CELL_OBSERVER_H

#include "cell-net-device.h"
#include "deadline-observer.h"

namespace ns3
{

/// A row for each user that can be served, in the order of their actions.
class CellObserver : public DeadlineObserver
{
  public:
    explicit CellObserver(const CellNetDevice& device);

    void Observe(const DeadlineNetDevice& device,
                 float* header,
                 std::vector<float>& rows,
                 uint8_t* mask) const override;
    void Imagine(const DeadlineNetDevice& device, float* rewards) const override;
};

} // namespace ns3

#endif // NS3SCHED_CELL_OBSERVER_H
