// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_OBSERVER_H
#define NS3SCHED_DOWNLINK_OBSERVER_H

#include "../helper/downlink-scenario.h"
#include "../model/downlink-net-device.h"
#include "observer.h"

namespace ns3
{

/// A row for each visible packet, in the order of the actions that send them.
class DownlinkObserver : public Observer
{
  public:
    explicit DownlinkObserver(const DownlinkScenario& scenario);

    void Observe(const Network& network,
                 float* header,
                 std::vector<float>& rows,
                 uint8_t* mask) override;
    void Imagine(const Network& network, float* rewards) override;

  private:
    /// Minus the misses among the queued packets until the link is free. Null waits.
    static float ImagineLosses(const Network& network, const DownlinkPacket* sent);

    std::size_t m_visible;
    bool m_rewardOnTime;
    std::vector<double> m_goodSlotsPerBit; ///< for each user
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_OBSERVER_H
