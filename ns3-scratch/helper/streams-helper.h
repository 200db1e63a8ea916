// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_STREAMS_HELPER_H
#define NS3SCHED_STREAMS_HELPER_H

#include "ns3/net-device-container.h"
#include "ns3/object-factory.h"
#include "ns3/streams-net-device.h"

namespace ns3
{

/// Builds parallel fading streams between two nodes of your own.
class StreamsHelper
{
  public:
    /**
     * Installs both devices. The transmitter schedules by max-weight until it is given another
     * scheduler.
     *
     * \param splits made for the channel's slot
     * \param fading makes each stream's Fading
     */
    StreamsHelper(const Ptr<Node>& sender,
                  const Ptr<Node>& receiver,
                  const std::shared_ptr<const SplitTable>& splits,
                  const ObjectFactory& fading = ObjectFactory("ns3::IidFading"),
                  Ptr<StreamsChannel> channel = CreateObject<StreamsChannel>());

    Ptr<StreamsNetDevice> GetTransmitter() const;
    Ptr<StreamsChannel> GetChannel() const;

    /// The transmitter, and then the receiver's device.
    NetDeviceContainer GetDevices() const;

  private:
    Ptr<StreamsChannel> m_channel;
    Ptr<StreamsNetDevice> m_transmitter;
    NetDeviceContainer m_devices;
};

} // namespace ns3

#endif // NS3SCHED_STREAMS_HELPER_H
