// SPDX-License-Identifier: GPL-2.0-or-later

#include "one-way-net-device.h"

#include "slotted-channel.h"

#include "ns3/mac48-address.h"
#include "ns3/node.h"
#include "ns3/uinteger.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(OneWayNetDevice);

TypeId
OneWayNetDevice::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::OneWayNetDevice")
            .SetParent<NetDevice>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<OneWayNetDevice>()
            .AddAttribute("Mtu",
                          "The largest packet that Send takes, in bytes; 0 takes any.",
                          UintegerValue(0),
                          MakeUintegerAccessor(&OneWayNetDevice::m_mtu),
                          MakeUintegerChecker<uint16_t>())
            .AddTraceSource("Rx",
                            "A packet has arrived whole, on time or not.",
                            MakeTraceSourceAccessor(&OneWayNetDevice::m_rxTrace),
                            "ns3::Packet::TracedCallback");
    return tid;
}

OneWayNetDevice::OneWayNetDevice()
    : m_address(Mac48Address::Allocate())
{
}

OneWayNetDevice::~OneWayNetDevice() = default;

void
OneWayNetDevice::DoDispose()
{
    m_node = nullptr;
    m_channel = nullptr;
    m_receiveCallback.Nullify();
    m_promiscCallback.Nullify();
    NetDevice::DoDispose();
}

void
OneWayNetDevice::Receive(const Ptr<Packet>& packet, uint16_t protocol, const Address& from)
{
    m_rxTrace(packet);
    if (!m_promiscCallback.IsNull())
    {
        m_promiscCallback(this, packet, protocol, from, m_address, PACKET_HOST);
    }
    m_receiveCallback(this, packet, protocol, from);
}

void
OneWayNetDevice::SetIfIndex(uint32_t index)
{
    m_ifIndex = index;
}

uint32_t
OneWayNetDevice::GetIfIndex() const
{
    return m_ifIndex;
}

void
OneWayNetDevice::SetChannel(Ptr<SlottedChannel> channel)
{
    m_channel = channel;
}

Ptr<Channel>
OneWayNetDevice::GetChannel() const
{
    return m_channel;
}

SlottedChannel&
OneWayNetDevice::GetSlottedChannel() const
{
    return *m_channel;
}

void
OneWayNetDevice::SetAddress(Address address)
{
    m_address = address;
}

Address
OneWayNetDevice::GetAddress() const
{
    return m_address;
}

bool
OneWayNetDevice::SetMtu(uint16_t mtu)
{
    m_mtu = mtu;
    return true;
}

uint16_t
OneWayNetDevice::GetMtu() const
{
    return m_mtu == 0 ? UINT16_MAX : m_mtu;
}

bool
OneWayNetDevice::ExceedsMtu(uint32_t sizeBytes) const
{
    return m_mtu != 0 && sizeBytes > m_mtu;
}

bool
OneWayNetDevice::IsLinkUp() const
{
    return static_cast<bool>(m_channel);
}

void
OneWayNetDevice::AddLinkChangeCallback(Callback<void> /* callback */)
{
    // A faded link is slow, never down, so there is nothing to announce.
}

bool
OneWayNetDevice::IsBroadcast() const
{
    // IP resolves addresses only on broadcast devices, and the address picks the user.
    return true;
}

Address
OneWayNetDevice::GetBroadcast() const
{
    return Mac48Address::GetBroadcast();
}

bool
OneWayNetDevice::IsMulticast() const
{
    return false;
}

Address
OneWayNetDevice::GetMulticast(Ipv4Address group) const
{
    return Mac48Address::GetMulticast(group);
}

Address
OneWayNetDevice::GetMulticast(Ipv6Address group) const
{
    return Mac48Address::GetMulticast(group);
}

bool
OneWayNetDevice::IsBridge() const
{
    return false;
}

bool
OneWayNetDevice::IsPointToPoint() const
{
    return false;
}

bool
OneWayNetDevice::Send(Ptr<Packet> /* packet */,
                      const Address& /* destination */,
                      uint16_t /* protocol */)
{
    return false;
}

bool
OneWayNetDevice::SendFrom(Ptr<Packet> /* packet */,
                          const Address& /* source */,
                          const Address& /* destination */,
                          uint16_t /* protocol */)
{
    return false;
}

Ptr<Node>
OneWayNetDevice::GetNode() const
{
    return m_node;
}

void
OneWayNetDevice::SetNode(Ptr<Node> node)
{
    m_node = node;
    m_nodeId = node->GetId();
}

bool
OneWayNetDevice::NeedsArp() const
{
    return true;
}

void
OneWayNetDevice::SetReceiveCallback(ReceiveCallback callback)
{
    m_receiveCallback = callback;
}

void
OneWayNetDevice::SetPromiscReceiveCallback(PromiscReceiveCallback callback)
{
    m_promiscCallback = callback;
}

bool
OneWayNetDevice::SupportsSendFrom() const
{
    return false;
}

} // namespace ns3
