// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_HELPER_H
#define NS3SCHED_DOWNLINK_HELPER_H

#include "ns3/downlink-net-device.h"
#include "ns3/net-device-container.h"

namespace ns3
{

/// Builds one downlink on nodes of your own, user by user.
class DownlinkHelper
{
  public:
    /// Installs the transmitter, which schedules by EDF until it is given another scheduler.
    explicit DownlinkHelper(const Ptr<Node>& accessPoint,
                            Ptr<DownlinkChannel> channel = CreateObject<DownlinkChannel>());

    /// \return the user's device, whose address takes packets there
    Ptr<NetDevice> AddUser(const Ptr<Node>& user,
                           const Ptr<DownlinkLink>& link = CreateObject<GilbertElliottLink>());

    Ptr<DownlinkNetDevice> GetTransmitter() const;
    Ptr<DownlinkChannel> GetChannel() const;

    /// The transmitter, and then the users' devices.
    NetDeviceContainer GetDevices() const;

  private:
    Ptr<DownlinkChannel> m_channel;
    Ptr<DownlinkNetDevice> m_transmitter;
    NetDeviceContainer m_devices;
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_HELPER_H
