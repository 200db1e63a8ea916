// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-channel.h"

#include "cell-rates.h"
#include "one-way-net-device.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(CellChannel);

TypeId
CellChannel::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::CellChannel")
            .SetParent<SlottedChannel>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<CellChannel>()
            .AddAttribute("Slot",
                          "The time from one round of grants to the next.",
                          TimeValue(MilliSeconds(1)),
                          MakeTimeAccessor(&SlottedChannel::SetSlot, &SlottedChannel::GetSlot),
                          MakeTimeChecker(NanoSeconds(1)));
    return tid;
}

void
CellChannel::DoDispose()
{
    m_links.clear();
    SlottedChannel::DoDispose();
}

void
CellChannel::AddUser(Ptr<OneWayNetDevice> receiver, Ptr<CellLink> link)
{
    AddReceiver(receiver);
    m_links.push_back(link);
}

void
CellChannel::RestartLinks(UniformRandomVariable& random, EpisodePool pool)
{
    m_spareStreams = static_cast<int64_t>(random.GetValue(1, 0x1p32)) << 16;
    for (const auto& link : m_links)
    {
        if (link)
        {
            link->Restart(random, GetSlot().GetNanoSeconds(), pool);
        }
    }
    m_reported.assign(m_links.size(), -1);
}

void
CellChannel::ReportLinks(int64_t slot)
{
    for (std::size_t user = 0; user < m_links.size() && m_links[user]; ++user)
    {
        if (const float snr = m_links[user]->GetSnr(slot); snr != m_reported[user])
        {
            m_reported[user] = snr;
            Report(slot,
                   user,
                   {10 * std::log10(double{snr}), static_cast<double>(CellRates::GetCqi(snr))});
        }
    }
}

std::vector<SlottedChannel::Column>
CellChannel::GetColumns() const
{
    return {{"snr_db", Column::REAL}, {"cqi", Column::INTEGER}};
}

} // namespace ns3
