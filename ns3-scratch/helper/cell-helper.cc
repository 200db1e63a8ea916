// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-helper.h"

#include "ns3/node.h"
#include "ns3/object-factory.h"

namespace ns3
{

CellHelper::CellHelper(const Ptr<Node>& baseStation, Ptr<CellChannel> channel)
    : m_channel(channel),
      m_transmitter(CreateObject<CellNetDevice>())
{
    m_transmitter->SetScheduler(ObjectFactory("ns3::CellAirtimeSlack").Create<DeadlineScheduler>());
    baseStation->AddDevice(m_transmitter);
    m_channel->SetTransmitter(m_transmitter);
}

Ptr<NetDevice>
CellHelper::AddUser(const Ptr<Node>& user, const Ptr<CellLink>& link)
{
    const auto device = CreateObject<OneWayNetDevice>();
    user->AddDevice(device);
    m_channel->AddUser(device, link);
    return device;
}

Ptr<CellNetDevice>
CellHelper::GetTransmitter() const
{
    return m_transmitter;
}

} // namespace ns3
