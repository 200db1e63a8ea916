// SPDX-License-Identifier: GPL-2.0-or-later

#include "streams-helper.h"

#include "ns3/node.h"

namespace ns3
{

StreamsHelper::StreamsHelper(const Ptr<Node>& sender,
                             const Ptr<Node>& receiver,
                             const std::shared_ptr<const SplitTable>& splits,
                             const ObjectFactory& fading,
                             Ptr<StreamsChannel> channel)
    : m_channel(channel),
      m_transmitter(CreateObject<StreamsNetDevice>())
{
    for (std::size_t stream = 0; stream < splits->GetNStreams(); ++stream)
    {
        m_channel->AddStream(fading.Create<Fading>());
    }
    m_transmitter->SetScheduler(ObjectFactory("ns3::StreamsMaxWeight").Create<DeadlineScheduler>());
    sender->AddDevice(m_transmitter);
    m_channel->SetTransmitter(m_transmitter);
    m_transmitter->SetSplits(splits, splits->GetMostEven());
    m_devices.Add(m_transmitter);

    const auto device = CreateObject<OneWayNetDevice>();
    receiver->AddDevice(device);
    m_channel->AddReceiver(device);
    m_devices.Add(device);
}

Ptr<StreamsNetDevice>
StreamsHelper::GetTransmitter() const
{
    return m_transmitter;
}

Ptr<StreamsChannel>
StreamsHelper::GetChannel() const
{
    return m_channel;
}

NetDeviceContainer
StreamsHelper::GetDevices() const
{
    return m_devices;
}

} // namespace ns3
