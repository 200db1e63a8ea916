// SPDX-License-Identifier: GPL-2.0-or-later

#include "slotted-channel.h"

#include "deadline-net-device.h"

#include "ns3/simulator.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(SlottedChannel);

namespace
{

uint64_t
AddressKey(const Address& address)
{
    std::array<uint8_t, Address::MAX_SIZE> bytes{};
    address.CopyTo(bytes.data());
    uint64_t key = 0;
    std::memcpy(&key, bytes.data(), sizeof(key));
    return key;
}

} // namespace

TypeId
SlottedChannel::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::SlottedChannel")
            .SetParent<Channel>()
            .SetGroupName("Ns3Sched")
            .AddTraceSource("Report",
                            "A link's state, in a slot since the last decision.",
                            MakeTraceSourceAccessor(&SlottedChannel::m_reportTrace),
                            "ns3::SlottedChannel::ReportCallback");
    return tid;
}

SlottedChannel::SlottedChannel()
    : m_random(CreateObject<UniformRandomVariable>())
{
    m_deliverEvent.Bind<&SlottedChannel::Deliver>(this);
}

SlottedChannel::~SlottedChannel() = default;

void
SlottedChannel::DoDispose()
{
    m_deliverEvent.Cancel();
    m_deliveries.clear();
    m_transmitter = nullptr;
    m_receivers.clear();
    m_random = nullptr;
    Channel::DoDispose();
}

void
SlottedChannel::SetSlot(Time slot)
{
    NS_ABORT_MSG_IF(m_transmitter, "Set the slot before the channel has a transmitter");
    m_slot = slot;
}

Time
SlottedChannel::GetSlot() const
{
    return m_slot;
}

void
SlottedChannel::SetTransmitter(Ptr<DeadlineNetDevice> transmitter)
{
    m_transmitter = transmitter;
    transmitter->SetChannel(this);
}

void
SlottedChannel::AddReceiver(Ptr<OneWayNetDevice> receiver)
{
    NS_ABORT_MSG_IF(m_receivers.size() > UINT16_MAX, "A channel has at most 65,536 receivers");
    const std::pair entry{AddressKey(receiver->GetAddress()),
                          static_cast<uint16_t>(m_receivers.size())};
    m_receiverByAddress.insert(
        std::upper_bound(m_receiverByAddress.begin(), m_receiverByAddress.end(), entry),
        entry);
    m_receivers.push_back(receiver);
    receiver->SetChannel(this);
}

std::optional<uint16_t>
SlottedChannel::FindReceiver(const Address& address) const
{
    const std::pair<uint64_t, uint16_t> least{AddressKey(address), 0};
    const auto found =
        std::lower_bound(m_receiverByAddress.begin(), m_receiverByAddress.end(), least);
    const bool known = found != m_receiverByAddress.end() && found->first == least.first;
    return known ? std::optional(found->second) : std::nullopt;
}

void
SlottedChannel::Transmit(const PacketRecord& record, uint16_t receiver, int64_t delayNs)
{
    const int64_t timeNs = Simulator::Now().GetNanoSeconds() + delayNs;
    auto place = m_deliveries.end();
    while (place != m_deliveries.begin() && std::prev(place)->timeNs > timeNs)
    {
        --place;
    }
    m_deliveries.insert(place, {timeNs, record, receiver});
    m_deliverEvent.Schedule(m_receivers[receiver]->GetNodeId(), delayNs);
}

void
SlottedChannel::Deliver()
{
    const Delivery delivery = m_deliveries[m_delivered++];
    if (2 * m_delivered >= m_deliveries.size())
    {
        m_deliveries.erase(m_deliveries.begin(), m_deliveries.begin() + m_delivered);
        m_delivered = 0;
    }
    const PacketRecord& record = delivery.record;
    m_transmitter->NotifyDelivered(record);
    m_receivers[delivery.receiver]->Receive(record.packet,
                                            record.protocol,
                                            m_transmitter->GetAddress());
}

int64_t
SlottedChannel::AssignStreams(int64_t stream)
{
    m_random->SetStream(stream);
    return 1;
}

void
SlottedChannel::Restart(EpisodePool pool)
{
    m_deliveries.clear();
    m_delivered = 0;
    m_unreportedSlot = 0;
    m_reportsAtOnce = 0;
    RestartLinks(*m_random, pool);
}

void
SlottedChannel::ReportThrough(int64_t slot)
{
    if (!m_reportTrace.IsEmpty() || HasOwnListeners())
    {
        // A listener that keeps the reports gets no chance to pass them on meanwhile.
        for (; m_unreportedSlot <= slot && !HasStoppedReporting(); ++m_unreportedSlot)
        {
            ReportLinks(m_unreportedSlot);
        }
        m_reportsAtOnce = HasStoppedReporting() ? m_reportsAtOnce : 0;
    }
    m_unreportedSlot = std::max(m_unreportedSlot, slot + 1);
}

void
SlottedChannel::Report(int64_t slot, uint16_t link, std::initializer_list<double> values)
{
    if (!m_reportTrace.IsEmpty())
    {
        ++m_reportsAtOnce;
        m_reportTrace(slot, link, values.begin());
    }
}

void
SlottedChannel::ReportLinks(int64_t /* slot */)
{
}

bool
SlottedChannel::HasOwnListeners() const
{
    return false;
}

std::vector<SlottedChannel::Column>
SlottedChannel::GetColumns() const
{
    return {};
}

void
SlottedChannel::SkipIdleSlots(int64_t firstIdleSlot, int64_t firstBusySlot)
{
    constexpr int64_t MOST_IDLE_SLOTS = 1024;
    if (firstBusySlot - firstIdleSlot > MOST_IDLE_SLOTS)
    {
        ReportThrough(firstIdleSlot);
        m_unreportedSlot = firstBusySlot;
    }
}

std::size_t
SlottedChannel::GetNDevices() const
{
    return m_receivers.size() + (m_transmitter ? 1 : 0);
}

Ptr<NetDevice>
SlottedChannel::GetDevice(std::size_t index) const
{
    if (index == m_receivers.size())
    {
        return m_transmitter;
    }
    return m_receivers.at(index);
}

} // namespace ns3
