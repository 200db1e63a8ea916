// SPDX-License-Identifier: GPL-2.0-or-later

#include "deadline-net-device.h"

#include "deadline-tag.h"
#include "deadline-traffic-application.h"
#include "exact-math.h"

#include "ns3/boolean.h"
#include "ns3/log.h"
#include "ns3/pointer.h"
#include "ns3/simulator.h"

namespace ns3
{

NS_LOG_COMPONENT_DEFINE("DeadlineNetDevice");
NS_OBJECT_ENSURE_REGISTERED(DeadlineNetDevice);

TypeId
DeadlineNetDevice::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::DeadlineNetDevice")
            .SetParent<OneWayNetDevice>()
            .SetGroupName("Ns3Sched")
            .AddAttribute("Scheduler",
                          "What picks the actions.",
                          PointerValue(),
                          MakePointerAccessor(&DeadlineNetDevice::m_scheduler),
                          MakePointerChecker<DeadlineScheduler>())
            .AddAttribute("DefaultDeadline",
                          "The deadline of a packet that carries no DeadlineTag.",
                          TimeValue(MilliSeconds(20)),
                          MakeTimeAccessor(&DeadlineNetDevice::m_defaultDeadline),
                          MakeTimeChecker(NanoSeconds(1)))
            .AddAttribute("RewardOnTime",
                          "Whether a step earns its packets on time, rather than minus its misses.",
                          BooleanValue(false),
                          MakeBooleanAccessor(&DeadlineNetDevice::m_rewardOnTime),
                          MakeBooleanChecker())
            .AddTraceSource("Outcome",
                            "A packet was delivered, has expired or was refused.",
                            MakeTraceSourceAccessor(&DeadlineNetDevice::m_outcomeTrace),
                            "ns3::DeadlineNetDevice::OutcomeCallback")
            .AddTraceSource("Decision",
                            "An action is about to be carried out.",
                            MakeTraceSourceAccessor(&DeadlineNetDevice::m_decisionTrace),
                            "ns3::DeadlineNetDevice::DecisionCallback")
            .AddTraceSource("Event",
                            "A row of the model's own table.",
                            MakeTraceSourceAccessor(&DeadlineNetDevice::m_eventTrace),
                            "ns3::SlottedChannel::ReportCallback");
    return tid;
}

DeadlineNetDevice::DeadlineNetDevice()
{
    m_startSlotEvent.Bind<&DeadlineNetDevice::StartSlot>(this);
    m_decideEvent.Bind<&DeadlineNetDevice::Decide>(this);
}

void
DeadlineNetDevice::DoInitialize()
{
    // Here, so that the links are drawn after the user's AssignStreams.
    GetSlottedChannel().Restart();
    OneWayNetDevice::DoInitialize();
}

void
DeadlineNetDevice::DoDispose()
{
    m_startSlotEvent.Cancel();
    m_decideEvent.Cancel();
    RemoveAll();
    m_scheduler = nullptr;
    OneWayNetDevice::DoDispose();
}

void
DeadlineNetDevice::SetChannel(Ptr<SlottedChannel> channel)
{
    OneWayNetDevice::SetChannel(channel);
    m_slotNs = channel->GetSlot().GetNanoSeconds();
}

void
DeadlineNetDevice::SetScheduler(Ptr<DeadlineScheduler> scheduler)
{
    m_scheduler = scheduler;
}

void
DeadlineNetDevice::SetSoleSource(DeadlineTrafficApplication* source)
{
    m_soleSource = source;
    m_expectedPackets =
        source != nullptr ? source->GetMaxPackets() : DeadlineObserver::Layout::ENDLESS;
}

void
DeadlineNetDevice::SetExpectedTraffic(uint16_t receiver, const TrafficProfile& profile)
{
    m_traffic.Expect(receiver, profile);
}

void
DeadlineNetDevice::Restart(EpisodePool pool)
{
    RemoveAll();
    m_counts = {};
    m_ledger.Restart();
    m_decisionSlot = 0;
    m_freeSlot = 0;
    m_awake = false;
    GetSlottedChannel().Restart(pool);
    WarmUp();
    m_originNs = Simulator::Now().GetNanoSeconds();
}

int64_t
DeadlineNetDevice::GetNowNs() const
{
    return Simulator::Now().GetNanoSeconds() - m_originNs;
}

bool
DeadlineNetDevice::Send(Ptr<Packet> packet, const Address& destination, uint16_t protocol)
{
    const auto receiver = GetSlottedChannel().FindReceiver(destination);
    if (!receiver)
    {
        NS_LOG_WARN("no receiver has the address " << destination);
        return false;
    }
    if (ExceedsMtu(packet->GetSize()))
    {
        NS_LOG_WARN("a packet of " << packet->GetSize() << " bytes exceeds the MTU");
        return false;
    }
    DeadlineTag tag(m_defaultDeadline);
    packet->PeekPacketTag(tag);
    return Offer(packet, *receiver, tag.GetDeadline().GetNanoSeconds(), protocol);
}

bool
DeadlineNetDevice::Offer(const Ptr<Packet>& packet,
                         uint16_t receiver,
                         int64_t deadlineNs,
                         uint16_t protocol)
{
    const int64_t nowNs = GetNowNs();
    PacketRecord record{packet,
                        m_counts.offered++,
                        nowNs,
                        nowNs + deadlineNs,
                        -1,
                        packet->GetSize(),
                        receiver,
                        protocol};
    m_traffic.Count(receiver, nowNs, record.sizeBytes, deadlineNs);
    m_ledger.CountArrival(receiver, nowNs);
    NS_LOG_INFO("packet " << record.number << " of " << record.sizeBytes << " bytes is offered");
    if (!Enqueue(record))
    {
        Finish(record, Outcome::OVERFLOWED, nowNs);
        return false;
    }
    if (!m_awake)
    {
        GetSlottedChannel().SkipIdleSlots(m_freeSlot, nowNs / m_slotNs);
        WakeAt(std::max(m_freeSlot, CeilDivide(nowNs, m_slotNs)), nowNs);
    }
    return true;
}

void
DeadlineNetDevice::WakeAt(int64_t slot, int64_t nowNs)
{
    m_awake = true;
    m_freeSlot = slot;
    m_startSlotEvent.Schedule(GetNodeId(), slot * m_slotNs - nowNs);
}

void
DeadlineNetDevice::StartSlot()
{
    if (m_soleSource != nullptr && m_soleSource->GetNextOfferNs() != m_freeSlot * m_slotNs)
    {
        Decide();
        return;
    }
    // Go behind every arrival of this instant, whenever that was scheduled.
    m_decideEvent.Schedule(GetNodeId(), 0);
}

void
DeadlineNetDevice::ResumeDecision()
{
    m_decideEvent.Schedule(GetNodeId(), 0);
}

void
DeadlineNetDevice::Decide()
{
    if (PutsOffDecision(m_freeSlot))
    {
        return;
    }
    RemoveExpired(m_freeSlot * m_slotNs);
    if (!HasPackets())
    {
        m_awake = false;
        return;
    }
    m_decisionSlot = m_freeSlot;
    GetSlottedChannel().ReportThrough(m_decisionSlot);
    Sense();
    NS_ABORT_MSG_IF(!m_scheduler, "The transmitter has no scheduler");
    if (const uint32_t action = m_scheduler->Decide(*this); action != DeadlineScheduler::DEFERRED)
    {
        Act(action);
    }
}

void
DeadlineNetDevice::Act(uint32_t action)
{
    NS_ASSERT_MSG(m_awake && m_freeSlot == m_decisionSlot, "No decision is pending");
    NS_LOG_INFO("slot " << m_decisionSlot << ": action " << action);
    if (!m_decisionTrace.IsEmpty())
    {
        m_decisionTrace(m_decisionSlot, action, GetPacketOf(action));
    }
    m_freeSlot = m_decisionSlot + Apply(action);
    m_awake = false;
    if (HasPackets())
    {
        WakeAt(m_freeSlot, GetDecisionNs());
    }
}

void
DeadlineNetDevice::NotifyDelivered(const PacketRecord& record)
{
    const int64_t nowNs = GetNowNs();
    Finish(record, nowNs <= record.deadlineNs ? Outcome::ON_TIME : Outcome::LATE, nowNs);
}

void
DeadlineNetDevice::NotifyLastOffer(int64_t /* latestDeadlineNs */)
{
}

void
DeadlineNetDevice::WarmUp()
{
}

bool
DeadlineNetDevice::PutsOffDecision(int64_t /* slot */)
{
    return false;
}

void
DeadlineNetDevice::Sense()
{
}

DeadlineNetDevice::EventTable
DeadlineNetDevice::GetEventTable() const
{
    return {};
}

void
DeadlineNetDevice::ReportEvent(int64_t slot, uint16_t link, std::initializer_list<double> values)
{
    if (!m_eventTrace.IsEmpty())
    {
        m_eventTrace(slot, link, values.begin());
    }
}

uint32_t
DeadlineNetDevice::DrawAllowedAction(UniformRandomVariable& random) const
{
    static thread_local std::vector<uint32_t> allowed;
    ListAllowedActions(allowed);
    return allowed[random.GetInteger(0, static_cast<uint32_t>(allowed.size() - 1))];
}

uint32_t
DeadlineNetDevice::GetNearestAgentAction(uint32_t action) const
{
    return action;
}

std::unique_ptr<DeadlineObserver>
DeadlineNetDevice::CreateWideObserver() const
{
    return CreateObserver();
}

bool
DeadlineNetDevice::TakesAnyAction() const
{
    return false;
}

void
DeadlineNetDevice::Finish(const PacketRecord& record, Outcome outcome, int64_t endNs, bool foreseen)
{
    NS_LOG_INFO("packet " << record.number
                          << (outcome == Outcome::ON_TIME ? " is on time" : " is missed"));
    ++m_counts.byOutcome[static_cast<std::size_t>(outcome)];
    if (!foreseen)
    {
        m_ledger.CountOutcome(record.link, outcome != Outcome::ON_TIME);
    }
    m_outcomeTrace(record, outcome, endNs);
}

} // namespace ns3
