// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-net-device.h"

#include "cell-observer.h"
#include "exact-math.h"
#include "fast-cell-air.h"

#include <cmath>
#include <tuple>
#include <utility>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(CellNetDevice);

TypeId
CellNetDevice::GetTypeId()
{
    static const TypeId tid = TypeId("ns3::CellNetDevice")
                                  .SetParent<MultiUserNetDevice>()
                                  .SetGroupName("Ns3Sched")
                                  .AddConstructor<CellNetDevice>();
    return tid;
}

CellNetDevice::CellNetDevice()
{
    SetTiming({});
    SetAir(CreateObject<FastCellAir>());
}

void
CellNetDevice::DoInitialize()
{
    MultiUserNetDevice::DoInitialize();
    m_users.resize(m_channel->GetNUsers());
    m_air->Reset();
}

void
CellNetDevice::DoDispose()
{
    MultiUserNetDevice::DoDispose();
    m_air->Dispose();
    m_air = nullptr;
    m_channel = nullptr;
}

void
CellNetDevice::SetChannel(Ptr<SlottedChannel> channel)
{
    m_channel = DynamicCast<CellChannel>(channel);
    NS_ABORT_MSG_IF(!m_channel, "A CellNetDevice needs a CellChannel");
    MultiUserNetDevice::SetChannel(channel);
}

void
CellNetDevice::SetTiming(const CellTiming& timing)
{
    m_timing = timing;
    m_rates = &CellRates::Get(timing.blocks);
}

void
CellNetDevice::SetAir(Ptr<CellAir> air)
{
    m_air = air;
    m_air->SetDevice(this);
}

void
CellNetDevice::WarmUp()
{
    m_air->Reset();
    m_air->WarmUp();
}

bool
CellNetDevice::Enqueue(PacketRecord& record)
{
    const int64_t waitNs =
        CeilDivide(record.arrivalNs, GetSlotNs()) * GetSlotNs() - record.arrivalNs;
    record.arrivalNs += waitNs;
    record.deadlineNs += waitNs;
    User& user = m_users.at(record.link);
    user.queue.Push(record);
    ++m_queued;
    if (!std::exchange(user.active, true))
    {
        m_active.push_back(record.link);
    }
    return true;
}

void
CellNetDevice::DropFirst(uint16_t link, int64_t nowNs)
{
    User& user = m_users[link];
    const PacketRecord dropped = user.queue[0];
    user.queue.DropFirst();
    user.lost = false;
    --m_queued;
    Finish(dropped, Outcome::EXPIRED, nowNs, std::exchange(user.doomed, false));
}

void
CellNetDevice::RemoveExpired(int64_t nowNs)
{
    if (nowNs == m_sensedSlot * GetSlotNs())
    {
        return;
    }
    const int64_t deliveryNs = nowNs + m_timing.GetDeliverySlots() * GetSlotNs();
    const auto fallsIdle = [&](uint16_t link) {
        User& user = m_users[link];
        while (user.queue.GetSize() > 0 && user.queue[0].deadlineNs < deliveryNs)
        {
            DropFirst(link, nowNs);
        }
        user.active = user.queue.GetSize() > 0;
        return !user.active;
    };
    m_active.erase(std::remove_if(m_active.begin(), m_active.end(), fallsIdle), m_active.end());
}

void
CellNetDevice::RemoveAll()
{
    for (User& user : m_users)
    {
        user.queue.Clear();
        user.active = user.doomed = user.lost = false;
    }
    m_active.clear();
    m_servable.clear();
    m_queued = 0;
    m_sensedSlot = -1;
    m_awaitsAir = false;
}

bool
CellNetDevice::HasPackets() const
{
    return m_queued > 0;
}

bool
CellNetDevice::PutsOffDecision(int64_t slot)
{
    m_awaitsAir = slot != m_sensedSlot && !m_air->HasBegun(slot);
    return m_awaitsAir;
}

void
CellNetDevice::NotifySlotBegun()
{
    if (std::exchange(m_awaitsAir, false))
    {
        ResumeDecision();
    }
}

void
CellNetDevice::Sense()
{
    const int64_t slot = GetDecisionSlot();
    if (std::exchange(m_sensedSlot, slot) == slot)
    {
        return;
    }
    m_servable.clear();
    m_freeGroups = m_rates->GetGroups() - m_air->CountResentGroups(slot);
    if (m_freeGroups <= 0 || !m_air->TakesGrants())
    {
        return;
    }
    for (const uint16_t user : m_active)
    {
        const CellFeedback& feedback = m_air->Sense(user, slot);
        if (feedback.GetCqi() > 0 && feedback.resendSlot != slot)
        {
            AddServable({user, &feedback});
        }
    }
}

void
CellNetDevice::AddServable(const Servable& servable)
{
    const auto isMoreUrgent = [this](const Servable& left, const Servable& right) {
        const PacketRecord& first = GetQueue(left.user)[0];
        const PacketRecord& second = GetQueue(right.user)[0];
        return std::tie(first.deadlineNs, first.number) <
               std::tie(second.deadlineNs, second.number);
    };
    m_servable.insert(
        std::upper_bound(m_servable.begin(), m_servable.end(), servable, isMoreUrgent),
        servable);
}

CellGrant
CellNetDevice::GetOffer(std::size_t place, int cqiOffset) const
{
    const Servable& servable = m_servable[place];
    const int64_t backlog = GetQueue(servable.user).GetBacklogBytes();
    const int asked =
        std::clamp(servable.feedback->GetCqi() + cqiOffset, 1, CellRates::HIGHEST_CQI);
    const int groups = m_rates->CountGroups(asked, backlog, m_freeGroups);
    const int cqi = m_rates->LowerCqi(asked, groups, backlog);
    return {GetDecisionSlot(), servable.user, cqi, groups, m_rates->GetBytes(cqi, groups)};
}

bool
CellNetDevice::IsWorthGivingUp(std::size_t place) const
{
    const Servable& servable = m_servable[place];
    return 2 * GetQueue(servable.user).GetFirstBytes() >
           m_rates->GetBandBytes(servable.feedback->GetCqi());
}

std::size_t
CellNetDevice::GetPlaceOf(uint32_t action)
{
    if (action >= FIRST_EXACT_ACTION)
    {
        return (action - FIRST_EXACT_ACTION) / (EXACT_CHOICES * EXACT_CHOICES);
    }
    return action == 0 ? SIZE_MAX : (action - 1) / ACTIONS_A_USER;
}

CellGrant
CellNetDevice::GetGrantOf(uint32_t action) const
{
    const std::size_t place = GetPlaceOf(action);
    if (action < FIRST_EXACT_ACTION)
    {
        return GetOffer(place, CQI_OFFSETS[(action - 1) % ACTIONS_A_USER]);
    }
    const int cqi =
        std::clamp<int>(action / EXACT_CHOICES % EXACT_CHOICES, 1, CellRates::HIGHEST_CQI);
    const int groups = std::clamp<int>(action % EXACT_CHOICES, 1, m_freeGroups);
    return {GetDecisionSlot(), m_servable[place].user, cqi, groups, m_rates->GetBytes(cqi, groups)};
}

int64_t
CellNetDevice::Apply(uint32_t action)
{
    const std::size_t place = GetPlaceOf(action);
    if (place >= m_servable.size())
    {
        return 1;
    }
    const Servable servable = m_servable[place];
    const bool givesUp = action == GetActionToGiveUp(place);
    if (givesUp)
    {
        DropFirst(servable.user, GetDecisionNs());
    }
    else
    {
        const CellGrant grant = GetGrantOf(action);
        m_freeGroups -= grant.groups;
        Grant(grant);
    }
    m_servable.erase(m_servable.begin() + place);
    if (givesUp && GetQueue(servable.user).GetSize() > 0)
    {
        AddServable(servable);
    }
    return m_servable.empty() || m_freeGroups == 0 ? 1 : 0;
}

void
CellNetDevice::Grant(CellGrant grant)
{
    if (grant.bytes <= CellQueue::GRANT_HEADER_BYTES)
    {
        return;
    }
    User& user = m_users[grant.user];
    const auto fate = m_air->Foresee(grant);
    m_foresees = fate.has_value();
    const CellQueue::Cut cut =
        user.queue.Plan(grant.bytes,
                        [this](const PacketRecord& packet, uint32_t offset, uint32_t bytes) {
                            m_air->BeginPiece(packet, offset, bytes);
                        });
    if (cut.touched > 0)
    {
        grant.firstPacket = user.queue[0].number;
        grant.lastPacket = user.queue[cut.touched - 1].number;
    }
    m_air->Send(grant, fate);

    for (std::size_t place = 0; place < cut.touched; ++place)
    {
        PacketRecord& packet = user.queue[place];
        packet.startNs = packet.startNs < 0 ? grant.slot * GetSlotNs() : packet.startNs;
        // An agent learns best from a miss that is charged to the decision that caused it.
        if (fate && Dooms(*fate, packet) && !std::exchange(user.doomed, true))
        {
            GetLedger().CountOutcome(grant.user, true);
        }
        user.lost = user.lost || (fate && fate->lost);
        if (place == cut.completed)
        {
            break;
        }
        if (!fate)
        {
            m_air->Carry(packet);
        }
        else if (user.lost)
        {
            NotifyLost(packet);
        }
        else
        {
            m_channel->Transmit(packet,
                                grant.user,
                                (fate->deliverySlot - grant.slot) * GetSlotNs());
        }
        user.doomed = user.lost = false;
    }
    m_queued -= cut.completed;
    user.queue.Take(cut);
}

void
CellNetDevice::NotifyLost(const PacketRecord& packet)
{
    Finish(packet, Outcome::EXPIRED, packet.deadlineNs, m_foresees);
}

void
CellNetDevice::NotifyDelivered(const PacketRecord& record)
{
    const int64_t nowNs = GetNowNs();
    const bool late = nowNs > record.deadlineNs;
    Finish(record, late ? Outcome::LATE : Outcome::ON_TIME, nowNs, late && m_foresees);
}

DeadlineNetDevice::EventTable
CellNetDevice::GetEventTable() const
{
    using Column = SlottedChannel::Column;
    return {"grants",
            {{"transmission", Column::INTEGER},
             {"cqi", Column::INTEGER},
             {"groups", Column::INTEGER},
             {"bytes", Column::INTEGER},
             {"first_packet", Column::INTEGER},
             {"last_packet", Column::INTEGER},
             {"failed", Column::FLAG}}};
}

void
CellNetDevice::ReportTransmission(const CellGrant& grant,
                                  int64_t slot,
                                  int64_t transmission,
                                  bool failed)
{
    const auto report = [&](auto... values) {
        ReportEvent(slot, grant.user, {static_cast<double>(values)...});
    };
    report(transmission,
           grant.cqi,
           grant.groups,
           grant.bytes,
           grant.firstPacket,
           grant.lastPacket,
           failed);
}

void
CellNetDevice::ListCandidates(std::vector<Candidate>& candidates) const
{
    candidates.clear();
    const double bpsAByte = 8.0 * NS_PER_S / static_cast<double>(GetSlotNs());
    for (std::size_t place = 0; place < m_servable.size(); ++place)
    {
        const Servable& servable = m_servable[place];
        candidates.push_back({&GetQueue(servable.user)[0],
                              bpsAByte * m_rates->GetBandBytes(servable.feedback->GetCqi()),
                              int64_t{8} * GetOffer(place, 0).bytes,
                              1});
    }
}

uint32_t
CellNetDevice::GetActionToServe(const Candidate* choice) const
{
    static_assert(CQI_OFFSETS[0] == 0);
    for (std::size_t place = 0; choice != nullptr && place < m_servable.size(); ++place)
    {
        if (m_servable[place].user == choice->packet->link)
        {
            return GetActionToGrant(place, 0);
        }
    }
    return 0;
}

CellNetDevice::Offers
CellNetDevice::ListOffers(std::size_t place) const
{
    Offers offers{};
    for (std::size_t index = 0; index < offers.size(); ++index)
    {
        offers[index] = GetOffer(place, CQI_OFFSETS[index]);
    }
    return offers;
}

bool
CellNetDevice::Repeats(const Offers& offers, std::size_t index)
{
    return std::any_of(offers.begin(), offers.begin() + index, [&](const CellGrant& earlier) {
        return earlier.cqi == offers[index].cqi && earlier.groups == offers[index].groups;
    });
}

uint32_t
CellNetDevice::GetNearestAgentAction(uint32_t action) const
{
    if (action < FIRST_EXACT_ACTION || GetPlaceOf(action) >= m_servable.size())
    {
        return action;
    }
    const Offers offers = ListOffers(GetPlaceOf(action));
    const int cqi = GetGrantOf(action).cqi;
    const auto isNearer = [&](const CellGrant& left, const CellGrant& right) {
        return std::abs(left.cqi - cqi) < std::abs(right.cqi - cqi);
    };
    return GetActionToGrant(GetPlaceOf(action),
                            std::min_element(offers.begin(), offers.end(), isNearer) -
                                offers.begin());
}

double
CellNetDevice::WeighQueues() const
{
    double packets = 0;
    for (const uint16_t user : GetActiveUsers())
    {
        const CellQueue& queue = GetQueue(user);
        if (queue.GetSize() == 0)
        {
            continue;
        }
        const double left = static_cast<double>(queue.GetFirstBytes()) / queue[0].sizeBytes;
        // The root makes a packet's last bytes worth the most, so that it pays to finish it.
        packets += GetLedger().GetLink(user).rewardWeight *
                   (static_cast<double>(queue.GetSize() - 1) + std::sqrt(std::min(left, 1.0)));
    }
    return packets;
}

void
CellNetDevice::ListAllowedActions(std::vector<uint32_t>& actions) const
{
    actions.assign(1, 0);
    for (std::size_t place = 0; place < m_servable.size(); ++place)
    {
        const auto offers = ListOffers(place);
        for (std::size_t index = 0; index < offers.size(); ++index)
        {
            if (!Repeats(offers, index))
            {
                actions.push_back(GetActionToGrant(place, index));
            }
        }
        if (IsWorthGivingUp(place))
        {
            actions.push_back(GetActionToGiveUp(place));
        }
    }
}

int64_t
CellNetDevice::GetPacketOf(uint32_t action) const
{
    const std::size_t place = GetPlaceOf(action);
    return place < m_servable.size() ? GetQueue(m_servable[place].user)[0].number : -1;
}

bool
CellNetDevice::TakesAnyAction() const
{
    return true;
}

std::unique_ptr<DeadlineObserver>
CellNetDevice::CreateObserver() const
{
    return std::make_unique<CellObserver>(*this);
}

} // namespace ns3
