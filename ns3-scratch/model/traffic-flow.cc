// SPDX-License-Identifier: GPL-2.0-or-later

#include "traffic-flow.h"

#include "exact-math.h"

#include "ns3/boolean.h"
#include "ns3/double.h"

#include <algorithm>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(TrafficFlow);

TypeId
TrafficFlow::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::TrafficFlow")
            .SetParent<Object>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<TrafficFlow>()
            .AddAttribute("RatePps",
                          "Packets a second of Poisson arrivals, drawn once at each start.",
                          DistributionValue(),
                          MakeDistributionAccessor(&TrafficFlow::m_ratePps),
                          MakeDistributionChecker())
            .AddAttribute("GapMs",
                          "Milliseconds from one arrival to the next, in place of RatePps.",
                          DistributionValue(),
                          MakeDistributionAccessor(&TrafficFlow::m_gapMs),
                          MakeDistributionChecker())
            .AddAttribute("SizeBytes",
                          "A packet's size.",
                          DistributionValue(),
                          MakeDistributionAccessor(&TrafficFlow::m_sizeBytes),
                          MakeDistributionChecker())
            .AddAttribute("DeadlineMs",
                          "Milliseconds from a packet's arrival to its deadline.",
                          DistributionValue(),
                          MakeDistributionAccessor(&TrafficFlow::m_deadlineMs),
                          MakeDistributionChecker())
            .AddAttribute("Load",
                          "Multiplies the arrival rate and divides every gap.",
                          DoubleValue(1),
                          MakeDoubleAccessor(&TrafficFlow::m_load),
                          MakeDoubleChecker<double>(std::numeric_limits<double>::min()))
            .AddAttribute("RandomStart",
                          "Whether a recording begins at a random record rather than its first.",
                          BooleanValue(true),
                          MakeBooleanAccessor(&TrafficFlow::m_randomStart),
                          MakeBooleanChecker())
            .AddAttribute("HeldOut",
                          "The last share of the records, which serves the test pool alone.",
                          DoubleValue(0),
                          MakeDoubleAccessor(&TrafficFlow::m_heldOut),
                          MakeDoubleChecker<double>(0, 1))
            .AddAttribute("RandomPhase",
                          "Whether, under a constant gap, the first packet comes at a random point "
                          "of it rather than at its end.",
                          BooleanValue(true),
                          MakeBooleanAccessor(&TrafficFlow::m_randomPhase),
                          MakeBooleanChecker());
    return tid;
}

TrafficFlow::TrafficFlow()
    : m_random(CreateObject<UniformRandomVariable>())
{
}

void
TrafficFlow::DoDispose()
{
    m_random = nullptr;
    m_recording.reset();
    Object::DoDispose();
}

void
TrafficFlow::SetRecording(std::shared_ptr<const TrafficRecording> recording)
{
    m_recording = std::move(recording);
}

int64_t
TrafficFlow::AssignStreams(int64_t stream)
{
    m_random->SetStream(stream);
    return 1;
}

void
TrafficFlow::Restart(EpisodePool pool, double load)
{
    m_presentLoad = m_load * load;
    m_clockNs = 0;
    m_nextGapShare = 1;
    const double draw = m_random->GetValue();
    if (m_recording)
    {
        m_records = RecordRange::ForPool(m_recording->gapNs.size(), m_heldOut, pool);
        m_record = m_records.Pick(m_randomStart ? draw : 0);
        return;
    }
    NS_ABORT_MSG_IF(m_ratePps.IsSet() == m_gapMs.IsSet(),
                    "A TrafficFlow needs exactly one of RatePps, GapMs and a recording");
    if (m_ratePps.IsSet())
    {
        m_meanGapNs = NS_PER_S / m_ratePps.GetQuantile(draw);
    }
    else if (m_randomPhase && m_gapMs.IsConstant())
    {
        m_nextGapShare = draw;
    }
}

void
TrafficFlow::AdvanceClock(double gapNs)
{
    m_clockNs = std::min(m_clockNs + RoundHalfUp(gapNs / m_presentLoad), CLOCK_LIMIT_NS);
}

TrafficFlow::Arrival
TrafficFlow::Next()
{
    Arrival arrival{};
    if (m_recording && !m_recording->deadlineNs.empty())
    {
        arrival.deadlineNs = m_recording->deadlineNs[m_record];
    }
    else
    {
        const double deadlineMs = m_deadlineMs.GetQuantile(m_random->GetValue());
        arrival.deadlineNs = RoundHalfUp(deadlineMs * NS_PER_MS, MAX_DEADLINE_NS);
    }

    if (m_recording)
    {
        arrival.timeNs = m_clockNs;
        arrival.sizeBytes = static_cast<uint32_t>(m_recording->sizeBytes[m_record]);
        AdvanceClock(static_cast<double>(m_recording->gapNs[m_record]));
        m_record = m_record + 1 == m_records.end ? m_records.first : m_record + 1;
        return arrival;
    }

    const double draw = m_random->GetValue();
    AdvanceClock(m_gapMs.IsSet() ? m_gapMs.GetQuantile(draw) * NS_PER_MS * m_nextGapShare
                                 : -m_meanGapNs * std::log(1 - draw));
    m_nextGapShare = 1;
    arrival.timeNs = m_clockNs;
    const int64_t size = RoundHalfUp(m_sizeBytes.GetQuantile(m_random->GetValue()), MAX_SIZE_BYTES);
    arrival.sizeBytes = static_cast<uint32_t>(std::max<int64_t>(size, 1));
    return arrival;
}

} // namespace ns3
