// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-channel.h"

#include "one-way-net-device.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(DownlinkChannel);

TypeId
DownlinkChannel::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::DownlinkChannel")
            .SetParent<SlottedChannel>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<DownlinkChannel>()
            .AddAttribute("Slot",
                          "The time from one step of the links to the next.",
                          TimeValue(MilliSeconds(1)),
                          MakeTimeAccessor(&SlottedChannel::SetSlot, &SlottedChannel::GetSlot),
                          MakeTimeChecker(NanoSeconds(1)))
            .AddTraceSource("LinkChange",
                            "A link's state changed, in a slot since the last decision.",
                            MakeTraceSourceAccessor(&DownlinkChannel::m_linkChangeTrace),
                            "ns3::DownlinkChannel::LinkChangeCallback");
    return tid;
}

void
DownlinkChannel::DoDispose()
{
    m_links.clear();
    SlottedChannel::DoDispose();
}

void
DownlinkChannel::AddUser(Ptr<OneWayNetDevice> receiver, Ptr<DownlinkLink> link)
{
    AddReceiver(receiver);
    m_links.push_back(link);
}

void
DownlinkChannel::RestartLinks(UniformRandomVariable& random, EpisodePool pool)
{
    const int64_t slotNs = GetSlot().GetNanoSeconds();
    for (const auto& link : m_links)
    {
        link->SetPool(pool);
        link->Restart(random, slotNs);
    }
    m_reported.assign(m_links.size(), {-1, false});
}

void
DownlinkChannel::ReportLinks(int64_t slot)
{
    for (std::size_t link = 0; link < m_links.size(); ++link)
    {
        const LinkState state = m_links[link]->GetState(slot);
        if (state.rateBps != m_reported[link].rateBps || state.good != m_reported[link].good)
        {
            m_reported[link] = state;
            m_linkChangeTrace(slot, static_cast<uint16_t>(link), state);
            Report(slot, link, {static_cast<double>(state.rateBps), state.good ? 1.0 : 0.0});
        }
    }
}

bool
DownlinkChannel::HasOwnListeners() const
{
    return !m_linkChangeTrace.IsEmpty();
}

std::vector<SlottedChannel::Column>
DownlinkChannel::GetColumns() const
{
    return {{"rate_bps", Column::INTEGER}, {"good", Column::FLAG}};
}

} // namespace ns3
