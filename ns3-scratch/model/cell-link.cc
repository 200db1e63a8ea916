// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-link.h"

#include "ns3/double.h"
#include "ns3/uinteger.h"

#include <algorithm>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(CellLink);

TypeId
CellLink::GetTypeId()
{
    static const TypeId tid = TypeId("ns3::CellLink").SetParent<Object>().SetGroupName("Ns3Sched");
    return tid;
}

void
CellLink::Restart(UniformRandomVariable& random, int64_t slotNs, EpisodePool pool)
{
    m_coins = SlotNoise(random);
    for (int draws = Draw(random, slotNs, pool); draws < DRAWS; ++draws)
    {
        random.GetValue();
    }
    m_firstSlot = m_endSlot = -LEAD_SLOTS;
}

void
CellLink::Reach(int64_t slot)
{
    constexpr double LEAST_SNR = 1e-6;
    constexpr int64_t SLOTS_AT_ONCE = 8;
    if (slot < m_firstSlot || slot >= m_endSlot + KEPT_SLOTS)
    {
        m_firstSlot = m_endSlot = slot;
    }
    for (; m_endSlot < slot + SLOTS_AT_ONCE; ++m_endSlot)
    {
        m_snrs[m_endSlot & (KEPT_SLOTS - 1)] =
            static_cast<float>(std::max(FindSnr(m_endSlot), LEAST_SNR));
    }
    m_firstSlot = std::max(m_firstSlot, m_endSlot - KEPT_SLOTS);
}

FadingCellLink::FadingCellLink(double lowDb, double highDb, double dopplerHz)
    : m_lowDb(lowDb),
      m_highDb(highDb)
{
    if (dopplerHz > 0)
    {
        m_fading = CreateObject<ClarkeFading>();
        m_fading->SetAttribute("DopplerHz", DoubleValue(dopplerHz));
        m_fading->SetAttribute("Oscillators", UintegerValue(OSCILLATORS));
    }
}

int
FadingCellLink::Draw(UniformRandomVariable& random, int64_t slotNs, EpisodePool /* pool */)
{
    m_meanSnr = DecibelsToRatio(m_lowDb + (m_highDb - m_lowDb) * random.GetValue());
    if (!m_fading)
    {
        return 1;
    }
    m_fading->Restart(random, slotNs);
    return 1 + 2 * OSCILLATORS;
}

double
FadingCellLink::FindSnr(int64_t slot)
{
    return m_fading ? m_meanSnr * m_fading->GetGain(slot + LEAD_SLOTS) : m_meanSnr;
}

ChainCellLink::ChainCellLink(double goodDb, double badDb, double goodToBad, double badToGood)
    : m_goodSnr(DecibelsToRatio(goodDb)),
      m_badSnr(DecibelsToRatio(badDb)),
      m_chain(CreateObject<GilbertElliottLink>())
{
    m_chain->SetAttribute("GoodToBad", DoubleValue(goodToBad));
    m_chain->SetAttribute("BadToGood", DoubleValue(badToGood));
}

int
ChainCellLink::Draw(UniformRandomVariable& random, int64_t slotNs, EpisodePool /* pool */)
{
    m_chain->Restart(random, slotNs);
    return 2;
}

double
ChainCellLink::FindSnr(int64_t slot)
{
    return m_chain->GetState(slot + LEAD_SLOTS).good ? m_goodSnr : m_badSnr;
}

RecordedCellLink::RecordedCellLink(Ptr<RecordedLink> recorded)
    : m_recorded(recorded)
{
}

int
RecordedCellLink::Draw(UniformRandomVariable& random, int64_t slotNs, EpisodePool pool)
{
    m_recorded->SetPool(pool);
    m_recorded->Restart(random, slotNs);
    return 2;
}

double
RecordedCellLink::FindSnr(int64_t slot)
{
    return static_cast<double>(m_recorded->GetState(slot).rateBps) / SCALE;
}

} // namespace ns3
