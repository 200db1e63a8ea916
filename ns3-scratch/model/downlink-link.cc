// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-link.h"

#include "ns3/boolean.h"
#include "ns3/double.h"

#include <algorithm>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(DownlinkLink);
NS_OBJECT_ENSURE_REGISTERED(GilbertElliottLink);
NS_OBJECT_ENSURE_REGISTERED(RecordedLink);

TypeId
DownlinkLink::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::DownlinkLink").SetParent<Object>().SetGroupName("Ns3Sched");
    return tid;
}

TypeId
GilbertElliottLink::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::GilbertElliottLink")
            .SetParent<DownlinkLink>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<GilbertElliottLink>()
            .AddAttribute("GoodRate",
                          "The rate in the good state.",
                          DataRateValue(DataRate("10Mbps")),
                          MakeDataRateAccessor(&GilbertElliottLink::m_goodRate),
                          MakeDataRateChecker())
            .AddAttribute("BadRate",
                          "The rate in the bad state, which may be 0.",
                          DataRateValue(DataRate("2Mbps")),
                          MakeDataRateAccessor(&GilbertElliottLink::m_badRate),
                          MakeDataRateChecker())
            .AddAttribute("GoodToBad",
                          "The probability that a good slot is followed by a bad one.",
                          DoubleValue(0.2),
                          MakeDoubleAccessor(&GilbertElliottLink::m_goodToBad),
                          MakeDoubleChecker<double>(0, 1))
            .AddAttribute("BadToGood",
                          "The probability that a bad slot is followed by a good one.",
                          DoubleValue(0.3),
                          MakeDoubleAccessor(&GilbertElliottLink::m_badToGood),
                          MakeDoubleChecker<double>(0, 1));
    return tid;
}

void
GilbertElliottLink::Restart(UniformRandomVariable& random, int64_t /* slotNs */)
{
    NS_ABORT_MSG_IF(m_goodToBad + m_badToGood == 0, "GoodToBad and BadToGood cannot both be 0");
    m_noise = SlotNoise(random);
    Rewind();
}

void
GilbertElliottLink::Rewind()
{
    const bool good = m_noise.At(0) * (m_goodToBad + m_badToGood) < m_badToGood;
    m_knownSlot = 0;
    m_knownState = {static_cast<int64_t>((good ? m_goodRate : m_badRate).GetBitRate()), good};
}

bool
GilbertElliottLink::IsGood(int64_t slot) const
{
    // A slot's draw says what would follow a good slot and what would follow a bad one. Where the
    // two agree the past no longer matters (Propp and Wilson's coupling), so look back only to
    // there: two slots on average for the default link, however long it was idle.
    bool flipped = false;
    for (; slot > m_knownSlot; --slot)
    {
        const double draw = m_noise.At(slot);
        const bool afterGood = draw >= m_goodToBad;
        const bool afterBad = draw >= 1 - m_badToGood;
        if (afterGood == afterBad)
        {
            return afterGood != flipped;
        }
        flipped = flipped != afterBad;
    }
    return m_knownState.good != flipped;
}

LinkState
GilbertElliottLink::GetState(int64_t slot)
{
    if (slot < m_knownSlot)
    {
        Rewind();
    }
    const bool good = IsGood(slot);
    if (good != m_knownState.good)
    {
        m_knownState = {static_cast<int64_t>((good ? m_goodRate : m_badRate).GetBitRate()), good};
    }
    m_knownSlot = slot;
    return m_knownState;
}

LinkProfile
GilbertElliottLink::GetProfile(int64_t /* slotNs */) const
{
    return {static_cast<double>(m_goodRate.GetBitRate()),
            static_cast<double>(m_badRate.GetBitRate()),
            m_goodToBad,
            m_badToGood};
}

TypeId
RecordedLink::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::RecordedLink")
            .SetParent<DownlinkLink>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<RecordedLink>()
            .AddAttribute("RandomStart",
                          "Whether the link begins at a random record rather than the first.",
                          BooleanValue(true),
                          MakeBooleanAccessor(&RecordedLink::m_randomStart),
                          MakeBooleanChecker())
            .AddAttribute("HeldOut",
                          "The last share of the records, which serves the test pool alone.",
                          DoubleValue(0),
                          MakeDoubleAccessor(&RecordedLink::m_heldOut),
                          MakeDoubleChecker<double>(0, 1))
            .AddAttribute("PackedDraws",
                          "Whether to take one draw, as in scenarios of format 1, which changes "
                          "the links after this one.",
                          BooleanValue(false),
                          MakeBooleanAccessor(&RecordedLink::m_packedDraws),
                          MakeBooleanChecker());
    return tid;
}

void
RecordedLink::SetRecording(std::shared_ptr<const RateRecording> recording)
{
    m_recording = std::move(recording);
}

void
RecordedLink::SetPool(EpisodePool pool)
{
    m_pool = pool;
}

void
RecordedLink::Restart(UniformRandomVariable& random, int64_t slotNs)
{
    NS_ABORT_MSG_IF(!m_recording, "A RecordedLink needs a recording");
    m_records = RecordRange::ForPool(m_recording->GetSize(), m_heldOut, m_pool);
    const double draw = random.GetValue();
    if (!m_packedDraws)
    {
        random.GetValue();
    }
    m_offsetNs = m_recording->GetStartNs(m_records.Pick(m_randomStart ? draw : 0)) -
                 m_recording->GetStartNs(m_records.first);
    m_slotNs = slotNs;
}

LinkState
RecordedLink::GetState(int64_t slot)
{
    const int64_t rateBps = m_recording->GetRateBps(m_records, m_offsetNs + slot * m_slotNs);
    return {rateBps, m_recording->IsGood(rateBps)};
}

LinkProfile
RecordedLink::GetProfile(int64_t slotNs) const
{
    const auto leaving = [&](bool good) {
        return std::min(m_recording->GetLeavingRatePerNs(good) * static_cast<double>(slotNs), 1.0);
    };
    return {m_recording->GetMeanRateBps(true),
            m_recording->GetMeanRateBps(false),
            leaving(true),
            leaving(false)};
}

} // namespace ns3
