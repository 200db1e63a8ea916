// SPDX-License-Identifier: GPL-2.0-or-later

#include "deadline-traffic-application.h"

#include "slotted-channel.h"

#include "ns3/node.h"
#include "ns3/uinteger.h"

#include <algorithm>
#include <functional>
#include <tuple>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(DeadlineTrafficApplication);

bool
DeadlineTrafficApplication::Offer::operator>(const Offer& other) const
{
    return std::tie(arrival.timeNs, source) > std::tie(other.arrival.timeNs, other.source);
}

TypeId
DeadlineTrafficApplication::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::DeadlineTrafficApplication")
            .SetParent<Application>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<DeadlineTrafficApplication>()
            .AddAttribute("MaxPackets",
                          "How many packets all flows offer together.",
                          UintegerValue(1000),
                          MakeUintegerAccessor(&DeadlineTrafficApplication::m_maxPackets),
                          MakeUintegerChecker<uint64_t>(1));
    return tid;
}

DeadlineTrafficApplication::DeadlineTrafficApplication()
{
    m_sendEvent.Bind<&DeadlineTrafficApplication::SendOffers>(this);
}

void
DeadlineTrafficApplication::DoDispose()
{
    m_sendEvent.Cancel();
    if (m_device && m_device->GetSoleSource() == this)
    {
        m_device->SetSoleSource(nullptr);
    }
    m_device = nullptr;
    m_sources.clear();
    Application::DoDispose();
}

void
DeadlineTrafficApplication::SetDevice(Ptr<DeadlineNetDevice> device)
{
    m_device = device;
}

void
DeadlineTrafficApplication::AddFlow(Ptr<TrafficFlow> flow, const Address& destination)
{
    m_sources.push_back({flow, destination, std::nullopt});
}

int64_t
DeadlineTrafficApplication::GetMaxPackets() const
{
    return static_cast<int64_t>(m_maxPackets);
}

int64_t
DeadlineTrafficApplication::AssignFlowStreams(int64_t stream)
{
    int64_t used = 0;
    for (const Source& source : m_sources)
    {
        used += source.flow->AssignStreams(stream + used);
    }
    return used;
}

void
DeadlineTrafficApplication::StartApplication()
{
    Restart();
}

void
DeadlineTrafficApplication::StopApplication()
{
    m_nextOfferNs = NEVER_NS;
}

void
DeadlineTrafficApplication::Restart(EpisodePool pool, double load)
{
    NS_ABORT_MSG_IF(!m_device || m_sources.empty(), "The application needs a device and a flow");
    m_heads.clear();
    m_drawn.clear();
    m_sent = 0;
    for (uint32_t i = 0; i < m_sources.size(); ++i)
    {
        Source& source = m_sources[i];
        if (!source.receiver)
        {
            source.receiver = DynamicCast<SlottedChannel>(m_device->GetChannel())
                                  ->FindReceiver(source.destination);
            NS_ABORT_MSG_IF(!source.receiver, "No receiver has the address " << source.destination);
        }
        source.flow->Restart(pool, load);
        m_heads.push_back({source.flow->Next(), i, source.receiver.value_or(0)});
    }
    std::make_heap(m_heads.begin(), m_heads.end(), std::greater<>());
    m_undrawn = m_maxPackets;
    m_originNs = m_device->GetNowNs();
    m_latestDeadlineNs = 0;
    m_outOfTime = false;
    DrawOffers();
    ScheduleOffers(m_originNs);
}

void
DeadlineTrafficApplication::DrawOffers()
{
    // Drawing many at once brings the flows into the cache once for all of them.
    constexpr int OFFERS_AT_ONCE = 32;
    m_drawn.erase(m_drawn.begin(), m_drawn.begin() + static_cast<std::ptrdiff_t>(m_sent));
    m_sent = 0;
    for (int drawn = 0; drawn < OFFERS_AT_ONCE && m_undrawn > 0; ++drawn, --m_undrawn)
    {
        std::pop_heap(m_heads.begin(), m_heads.end(), std::greater<>());
        Offer offer = m_heads.back();
        if (offer.arrival.timeNs >= CLOCK_LIMIT_NS - m_originNs)
        {
            m_outOfTime = true;
            m_undrawn = 0;
            return;
        }
        m_heads.back().arrival = m_sources[offer.source].flow->Next();
        std::push_heap(m_heads.begin(), m_heads.end(), std::greater<>());
        offer.arrival.timeNs += m_originNs;
        m_latestDeadlineNs =
            std::max(m_latestDeadlineNs, offer.arrival.timeNs + offer.arrival.deadlineNs);
        m_drawn.push_back(offer);
    }
}

void
DeadlineTrafficApplication::ScheduleOffers(int64_t nowNs)
{
    if (m_sent == m_drawn.size())
    {
        m_nextOfferNs = NEVER_NS;
        m_device->NotifyLastOffer(m_latestDeadlineNs);
        return;
    }
    m_nextOfferNs = m_drawn[m_sent].arrival.timeNs;
    m_sendEvent.Schedule(m_device->GetNodeId(), m_nextOfferNs - nowNs);
}

void
DeadlineTrafficApplication::SendOffers()
{
    if (m_nextOfferNs == NEVER_NS)
    {
        return;
    }
    const int64_t nowNs = m_nextOfferNs;
    while (m_sent < m_drawn.size() && m_drawn[m_sent].arrival.timeNs == nowNs)
    {
        const Offer offer = m_drawn[m_sent++];
        m_device->Offer(Create<Packet>(offer.arrival.sizeBytes),
                        offer.receiver,
                        offer.arrival.deadlineNs,
                        PROTOCOL);
        if (m_sent == m_drawn.size())
        {
            DrawOffers();
        }
    }
    ScheduleOffers(nowNs);
}

int64_t
DeadlineTrafficApplication::PeekLatestDeadlineNs(int64_t byNs)
{
    while (m_undrawn > 0 && m_drawn.back().arrival.timeNs <= byNs)
    {
        DrawOffers();
    }
    const bool offered = m_sent == m_drawn.size() || m_drawn.back().arrival.timeNs <= byNs;
    return offered ? m_latestDeadlineNs : NEVER_NS;
}

} // namespace ns3
