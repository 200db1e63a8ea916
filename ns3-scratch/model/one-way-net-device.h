// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_ONE_WAY_NET_DEVICE_H
#define NS3SCHED_ONE_WAY_NET_DEVICE_H

#include "ns3/net-device.h"
#include "ns3/traced-callback.h"

namespace ns3
{

class SlottedChannel;

/**
 * An end of a SlottedChannel. By itself it only receives; DeadlineNetDevice transmits.
 *
 * Nothing travels back, so ARP cannot answer: under IP, fill the caches with NeighborCacheHelper.
 */
class OneWayNetDevice : public NetDevice
{
  public:
    static TypeId GetTypeId();

    OneWayNetDevice();
    ~OneWayNetDevice() override;

    /// Called by the channel as it takes this device on.
    virtual void SetChannel(Ptr<SlottedChannel> channel);

    /// Called by the channel when a packet's last bit has arrived.
    void Receive(const Ptr<Packet>& packet, uint16_t protocol, const Address& from);

    uint32_t GetNodeId() const
    {
        return m_nodeId;
    }

    void SetIfIndex(uint32_t index) override;
    uint32_t GetIfIndex() const override;
    Ptr<Channel> GetChannel() const override;
    void SetAddress(Address address) override;
    Address GetAddress() const override;
    bool SetMtu(uint16_t mtu) override;
    uint16_t GetMtu() const override;
    bool IsLinkUp() const override;
    void AddLinkChangeCallback(Callback<void> callback) override;
    bool IsBroadcast() const override;
    Address GetBroadcast() const override;
    bool IsMulticast() const override;
    Address GetMulticast(Ipv4Address group) const override;
    Address GetMulticast(Ipv6Address group) const override;
    bool IsBridge() const override;
    bool IsPointToPoint() const override;
    bool Send(Ptr<Packet> packet, const Address& destination, uint16_t protocol) override;
    bool SendFrom(Ptr<Packet> packet,
                  const Address& source,
                  const Address& destination,
                  uint16_t protocol) override;
    Ptr<Node> GetNode() const override;
    void SetNode(Ptr<Node> node) override;
    bool NeedsArp() const override;
    void SetReceiveCallback(ReceiveCallback callback) override;
    void SetPromiscReceiveCallback(PromiscReceiveCallback callback) override;
    bool SupportsSendFrom() const override;

  protected:
    void DoDispose() override;
    SlottedChannel& GetSlottedChannel() const;
    bool ExceedsMtu(uint32_t sizeBytes) const;

  private:
    Ptr<Node> m_node;
    Ptr<SlottedChannel> m_channel;
    Address m_address;
    uint32_t m_nodeId{0};
    uint32_t m_ifIndex{0};
    uint16_t m_mtu{0}; ///< 0 for no limit
    ReceiveCallback m_receiveCallback;
    PromiscReceiveCallback m_promiscCallback;
    TracedCallback<Ptr<const Packet>> m_rxTrace;
};

} // namespace ns3

#endif // NS3SCHED_ONE_WAY_NET_DEVICE_H
