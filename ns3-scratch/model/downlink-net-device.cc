// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-net-device.h"

#include "ns3/boolean.h"
#include "ns3/uinteger.h"

#include <algorithm>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(DownlinkNetDevice);

TypeId
DownlinkNetDevice::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::DownlinkNetDevice")
            .SetParent<DeadlineNetDevice>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<DownlinkNetDevice>()
            .AddAttribute("SendLatePackets",
                          "Whether a packet stays queued past its deadline instead of expiring.",
                          BooleanValue(false),
                          MakeBooleanAccessor(&DownlinkNetDevice::m_sendLate),
                          MakeBooleanChecker())
            .AddAttribute("BufferPackets",
                          "How many packets may wait for each user.",
                          UintegerValue(10),
                          MakeUintegerAccessor(&DownlinkNetDevice::m_bufferPackets),
                          MakeUintegerChecker<uint32_t>(1));
    return tid;
}

void
DownlinkNetDevice::DoDispose()
{
    m_channel = nullptr;
    DeadlineNetDevice::DoDispose();
}

void
DownlinkNetDevice::SetChannel(Ptr<SlottedChannel> channel)
{
    m_channel = DynamicCast<DownlinkChannel>(channel);
    NS_ABORT_MSG_IF(!m_channel, "A DownlinkNetDevice needs a DownlinkChannel");
    DeadlineNetDevice::SetChannel(channel);
}

DownlinkNetDevice::Buffer&
DownlinkNetDevice::GetBuffer(uint16_t user)
{
    if (user >= m_buffers.size())
    {
        m_buffers.resize(user + 1, {m_bufferPackets, 0});
    }
    return m_buffers[user];
}

void
DownlinkNetDevice::SetBufferPackets(uint16_t user, uint32_t packets)
{
    GetBuffer(user).capacity = packets;
}

uint32_t
DownlinkNetDevice::GetFreePlaces(uint16_t user) const
{
    return user < m_buffers.size() ? m_buffers[user].capacity - m_buffers[user].used
                                   : m_bufferPackets;
}

bool
DownlinkNetDevice::Enqueue(PacketRecord& record)
{
    RemoveExpired(record.arrivalNs);
    Buffer& buffer = GetBuffer(record.link);
    if (buffer.used >= buffer.capacity)
    {
        return false;
    }
    ++buffer.used;
    const auto place = std::find_if(m_queue.rbegin(), m_queue.rend(), [&](const auto& queued) {
        return queued.deadlineNs <= record.deadlineNs;
    });
    m_queue.insert(place.base(), {record, NEVER_NS, false, false});
    return true;
}

void
DownlinkNetDevice::NotifyLastOffer(int64_t latestDeadlineNs)
{
    m_horizonNs = latestDeadlineNs;
}

void
DownlinkNetDevice::RemoveExpired(int64_t nowNs)
{
    auto packet = m_queue.begin();
    for (; packet != m_queue.end(); ++packet)
    {
        const int64_t expiryNs = m_sendLate ? m_horizonNs : packet->deadlineNs;
        if (expiryNs > nowNs)
        {
            break;
        }
        --m_buffers[packet->link].used;
        Finish(*packet, Outcome::EXPIRED, expiryNs);
    }
    m_queue.erase(m_queue.begin(), packet);
}

void
DownlinkNetDevice::RemoveAll()
{
    m_queue.clear();
    for (Buffer& buffer : m_buffers)
    {
        buffer.used = 0;
    }
    m_horizonNs = NEVER_NS;
}

bool
DownlinkNetDevice::HasPackets() const
{
    return !m_queue.empty();
}

void
DownlinkNetDevice::Sense()
{
    for (DownlinkPacket& packet : m_queue)
    {
        const LinkState link = m_channel->GetLink(packet.link).GetState(GetDecisionSlot());
        packet.airtimeNs =
            link.rateBps > 0 ? CeilDivide(packet.GetBits() * NS_PER_S, link.rateBps) : NEVER_NS;
        packet.feasible = packet.airtimeNs <= packet.deadlineNs - GetDecisionNs();
        packet.good = link.good;
    }
}

int64_t
DownlinkNetDevice::Apply(uint32_t action)
{
    if (GetPacketOf(action) < 0)
    {
        return 1;
    }
    const auto packet = m_queue.begin() + (action - 1);
    const int64_t airtimeNs = packet->airtimeNs;
    packet->startNs = GetDecisionNs();
    --m_buffers[packet->link].used;
    m_channel->Transmit(*packet, packet->link, NanoSeconds(airtimeNs));
    m_queue.erase(packet);
    return std::max<int64_t>(CeilDivide(airtimeNs, GetSlotNs()), 1);
}

void
DownlinkNetDevice::ListAllowedActions(std::vector<uint32_t>& actions) const
{
    actions.assign(1, 0);
    for (uint32_t place = 0; place < m_queue.size(); ++place)
    {
        if (IsAllowed(m_queue[place]))
        {
            actions.push_back(place + 1);
        }
    }
}

int64_t
DownlinkNetDevice::GetPacketOf(uint32_t action) const
{
    const bool sends = action >= 1 && action <= m_queue.size() && m_queue[action - 1].IsSendable();
    return sends ? m_queue[action - 1].number : -1;
}

} // namespace ns3
