// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-net-device.h"

#include "downlink-observer.h"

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
            .SetParent<MultiUserNetDevice>()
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
                          MakeUintegerChecker<uint32_t>(1))
            .AddAttribute("VisiblePackets",
                          "How many of the most urgent packets an agent sees and picks among; "
                          "0 for all buffer places, up to 64.",
                          UintegerValue(0),
                          MakeUintegerAccessor(&DownlinkNetDevice::m_visiblePackets),
                          MakeUintegerChecker<uint32_t>(0, MOST_VISIBLE_PACKETS));
    return tid;
}

void
DownlinkNetDevice::DoDispose()
{
    m_channel = nullptr;
    MultiUserNetDevice::DoDispose();
}

void
DownlinkNetDevice::SetChannel(Ptr<SlottedChannel> channel)
{
    m_channel = DynamicCast<DownlinkChannel>(channel);
    NS_ABORT_MSG_IF(!m_channel, "A DownlinkNetDevice needs a DownlinkChannel");
    MultiUserNetDevice::SetChannel(channel);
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
DownlinkNetDevice::GetDefaultVisiblePackets(int64_t places)
{
    return static_cast<uint32_t>(std::min<int64_t>(places, 64));
}

uint32_t
DownlinkNetDevice::GetVisiblePackets() const
{
    int64_t places = 0;
    for (std::size_t user = 0; user < m_channel->GetNLinks(); ++user)
    {
        places += GetBufferPackets(user);
    }
    return m_visiblePackets > 0 ? m_visiblePackets : GetDefaultVisiblePackets(places);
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
    m_queue.Insert({record, NEVER_NS, false, false});
    if (!m_indexes.empty())
    {
        m_indexes.resize(m_buffers.size());
        m_indexes[record.link].Add(record);
    }
    return true;
}

void
DownlinkNetDevice::Remove(std::size_t place)
{
    const DownlinkPacket& packet = m_queue.At(place);
    --m_buffers[packet.link].used;
    if (!m_indexes.empty())
    {
        m_indexes[packet.link].Remove(packet);
    }
    m_queue.Erase(place);
}

void
DownlinkNetDevice::NotifyLastOffer(int64_t latestDeadlineNs)
{
    m_horizonNs = latestDeadlineNs;
}

void
DownlinkNetDevice::RemoveExpired(int64_t nowNs)
{
    while (HasPackets())
    {
        const DownlinkPacket& packet = m_queue.GetFirstBlock().front();
        const int64_t expiryNs = m_sendLate ? m_horizonNs : packet.deadlineNs;
        if (expiryNs > nowNs)
        {
            break;
        }
        const PacketRecord expired = packet;
        Remove(0);
        Finish(expired, Outcome::EXPIRED, expiryNs);
    }
}

void
DownlinkNetDevice::RemoveAll()
{
    m_queue.Clear();
    m_indexes.clear();
    for (Buffer& buffer : m_buffers)
    {
        buffer.used = 0;
    }
    m_horizonNs = NEVER_NS;
}

bool
DownlinkNetDevice::HasPackets() const
{
    return m_queue.GetSize() > 0;
}

void
DownlinkNetDevice::Sense()
{
    if (!m_queue.IsShort())
    {
        m_whole.clear();
        return;
    }
    m_indexes.clear();
    for (DownlinkPacket& packet : m_queue.GetFirstBlock())
    {
        Sense(packet);
    }
}

void
DownlinkNetDevice::Sense(DownlinkPacket& packet) const
{
    const LinkState link = m_channel->GetLink(packet.link).GetState(GetDecisionSlot());
    packet.airtimeNs = GetAirtimeNs(packet.sizeBytes, link.rateBps);
    packet.feasible = packet.airtimeNs <= packet.deadlineNs - GetDecisionNs();
    packet.good = link.good;
}

DownlinkPacket
DownlinkNetDevice::SenseAt(std::size_t place) const
{
    DownlinkPacket packet = m_queue.At(place);
    if (!m_queue.IsShort())
    {
        Sense(packet);
    }
    return packet;
}

const DownlinkNetDevice::Packets&
DownlinkNetDevice::CopySensed(std::size_t first, std::size_t end, Packets& copies) const
{
    copies.clear();
    m_queue.Copy(first, std::min(end, GetNQueued()), copies);
    for (DownlinkPacket& packet : copies)
    {
        Sense(packet);
    }
    return copies;
}

const DownlinkNetDevice::Packets&
DownlinkNetDevice::MakeShortlist() const
{
    // Looking a user up in its index costs about as much as reading this many packets.
    constexpr std::size_t PACKETS_A_LOOKUP = 32;
    if (GetNQueued() < PACKETS_A_LOOKUP * m_buffers.size())
    {
        return GetQueue();
    }
    if (m_indexes.empty())
    {
        m_indexes.resize(m_buffers.size());
        for (const DownlinkPacket& packet : GetQueue())
        {
            m_indexes[packet.link].Add(packet);
        }
    }
    std::vector<DownlinkPacket::Key> keys;
    for (std::size_t user = 0; user < m_indexes.size(); ++user)
    {
        const int64_t rateBps = m_channel->GetLink(user).GetState(GetDecisionSlot()).rateBps;
        m_indexes[user].Shortlist(GetDecisionNs(), rateBps, keys);
    }
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    m_shortlist.resize(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i)
    {
        m_shortlist[i] = m_queue.Find(keys[i]);
        Sense(m_shortlist[i]);
    }
    return m_shortlist;
}

uint32_t
DownlinkNetDevice::GetActionFor(const PacketRecord& packet) const
{
    const std::size_t place = m_queue.FindPlace({packet.deadlineNs, packet.number});
    NS_ABORT_MSG_IF(place == GetNQueued() || m_queue.At(place).number != packet.number,
                    "Packet " << packet.number << " is not queued");
    return static_cast<uint32_t>(place) + 1;
}

uint32_t
DownlinkNetDevice::GetIdleAction() const
{
    if (m_sendLate)
    {
        for (const DownlinkPacket& packet : GetShortlist())
        {
            if (packet.deadlineNs <= GetDecisionNs() && packet.IsSendable())
            {
                return GetActionFor(packet);
            }
        }
    }
    return 0;
}

void
DownlinkNetDevice::ListCandidates(std::vector<Candidate>& candidates) const
{
    candidates.clear();
    m_listed.resize(m_buffers.size());
    for (const DownlinkPacket& packet : GetShortlist())
    {
        if (packet.feasible && !m_listed[packet.link])
        {
            m_listed[packet.link] = true;
            const LinkState link = m_channel->GetLink(packet.link).GetState(GetDecisionSlot());
            candidates.push_back(
                {&packet, static_cast<double>(link.rateBps), packet.GetBits(), CountSlots(packet)});
        }
    }
    for (const Candidate& candidate : candidates)
    {
        m_listed[candidate.packet->link] = false;
    }
}

double
DownlinkNetDevice::WeighQueues() const
{
    double packets = 0;
    for (std::size_t user = 0; user < m_buffers.size(); ++user)
    {
        packets += GetLedger().GetLink(user).rewardWeight * m_buffers[user].used;
    }
    return packets;
}

uint32_t
DownlinkNetDevice::GetActionToServe(const Candidate* choice) const
{
    return choice != nullptr ? GetActionFor(*choice->packet) : GetIdleAction();
}

int64_t
DownlinkNetDevice::Apply(uint32_t action)
{
    if (action == 0 || action > GetNQueued())
    {
        return 1;
    }
    DownlinkPacket packet = SenseAt(action - 1);
    if (!packet.IsSendable())
    {
        return 1;
    }
    Remove(action - 1);
    packet.startNs = GetDecisionNs();
    m_channel->Transmit(packet, packet.link, packet.airtimeNs);
    return CountSlots(packet);
}

void
DownlinkNetDevice::ListAllowedActions(std::vector<uint32_t>& actions) const
{
    const Packets& queue = GetQueue();
    actions.assign(1, 0);
    for (uint32_t place = 0; place < queue.size(); ++place)
    {
        if (IsAllowed(queue[place]))
        {
            actions.push_back(place + 1);
        }
    }
}

uint32_t
DownlinkNetDevice::DrawAllowedAction(UniformRandomVariable& random) const
{
    // In a long queue, drawing again until an action is allowed spares listing them all.
    constexpr std::size_t MOST_TO_LIST = 4096;
    constexpr int MOST_DRAWS = 64;
    if (GetNQueued() > MOST_TO_LIST)
    {
        const Packets& some = GetShortlist();
        if (std::none_of(some.begin(), some.end(), [&](const auto& packet) {
                return IsAllowed(packet);
            }))
        {
            return 0;
        }
        for (int draw = 0; draw < MOST_DRAWS; ++draw)
        {
            const uint32_t action = random.GetInteger(0, static_cast<uint32_t>(GetNQueued()));
            if (action == 0 || IsAllowed(SenseAt(action - 1)))
            {
                return action;
            }
        }
    }
    return MultiUserNetDevice::DrawAllowedAction(random);
}

int64_t
DownlinkNetDevice::GetPacketOf(uint32_t action) const
{
    if (action == 0 || action > GetNQueued())
    {
        return -1;
    }
    const DownlinkPacket packet = SenseAt(action - 1);
    return packet.IsSendable() ? packet.number : -1;
}

bool
DownlinkNetDevice::TakesAnyAction() const
{
    return true;
}

std::unique_ptr<DeadlineObserver>
DownlinkNetDevice::CreateObserver() const
{
    return std::make_unique<DownlinkObserver>(*this, false);
}

std::unique_ptr<DeadlineObserver>
DownlinkNetDevice::CreateWideObserver() const
{
    return std::make_unique<DownlinkObserver>(*this, true);
}

} // namespace ns3
