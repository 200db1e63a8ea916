// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-helper.h"

#include "ns3/node.h"
#include "ns3/object-factory.h"

namespace ns3
{

DownlinkHelper::DownlinkHelper(const Ptr<Node>& accessPoint, Ptr<DownlinkChannel> channel)
    : m_channel(channel),
      m_transmitter(CreateObject<DownlinkNetDevice>())
{
    m_transmitter->SetScheduler(ObjectFactory("ns3::DownlinkEdf").Create<DeadlineScheduler>());
    accessPoint->AddDevice(m_transmitter);
    m_channel->SetTransmitter(m_transmitter);
    m_devices.Add(m_transmitter);
}

Ptr<NetDevice>
DownlinkHelper::AddUser(const Ptr<Node>& user, const Ptr<DownlinkLink>& link)
{
    const auto device = CreateObject<OneWayNetDevice>();
    user->AddDevice(device);
    m_channel->AddUser(device, link);
    m_devices.Add(device);
    return device;
}

Ptr<DownlinkNetDevice>
DownlinkHelper::GetTransmitter() const
{
    return m_transmitter;
}

Ptr<DownlinkChannel>
DownlinkHelper::GetChannel() const
{
    return m_channel;
}

NetDeviceContainer
DownlinkHelper::GetDevices() const
{
    return m_devices;
}

} // namespace ns3
