// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_OBSERVER_H
#define NS3SCHED_DOWNLINK_OBSERVER_H

#include "deadline-observer.h"
#include "downlink-net-device.h"

#include "ns3/downlink-observation.h"

namespace ns3
{

/// A row for each visible packet, in the order of the actions that send them.
class DownlinkObserver : public DeadlineObserver
{
  public:
    /// \param wide whether to show all that may well be queued, unless VisiblePackets is below its
    /// default
    DownlinkObserver(const DownlinkNetDevice& device, bool wide);

    void Observe(const DeadlineNetDevice& device,
                 float* header,
                 std::vector<float>& rows,
                 uint8_t* mask) const override;
    void Imagine(const DeadlineNetDevice& device, float* rewards) const override;

  private:
    explicit DownlinkObserver(const ns3sched::policy::DownlinkSetup& setup);

    ns3sched::policy::DownlinkWriter m_writer;
    mutable std::vector<int64_t> m_lastArrivalsNs;
    mutable std::vector<double> m_weightsBefore;
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_OBSERVER_H
