// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_TRAFFIC_FLOW_H
#define NS3SCHED_TRAFFIC_FLOW_H

#include "distribution.h"
#include "recording.h"

#include "ns3/object.h"
#include "ns3/random-variable-stream.h"

#include <memory>

namespace ns3
{

/// The arrivals, sizes and deadlines of one user's packets, drawn or recorded.
class TrafficFlow : public Object
{
  public:
    /// Draws from an unbounded distribution are cut to these, which keeps all times in 63 bits.
    static constexpr int64_t MAX_SIZE_BYTES = 100'000'000;
    static constexpr int64_t MAX_DEADLINE_NS = 100'000'000'000'000'000;

    struct Arrival
    {
        int64_t timeNs;     ///< since the flow began; CLOCK_LIMIT_NS once past the clock
        int64_t deadlineNs; ///< after arrival
        uint32_t sizeBytes;
    };

    static TypeId GetTypeId();

    TrafficFlow();

    /// Takes arrivals and sizes, and deadlines if it has them, from a recording.
    void SetRecording(std::shared_ptr<const TrafficRecording> recording);

    /// \return the number of streams used
    int64_t AssignStreams(int64_t stream);

    /// Begins at time 0, with a newly drawn rate, phase or first record.
    /// \param load multiplies the attribute Load
    void Restart(EpisodePool pool = EpisodePool::TRAIN, double load = 1);

    Arrival Next();

  private:
    void DoDispose() override;
    void AdvanceClock(double gapNs);

    Distribution m_ratePps;
    Distribution m_gapMs;
    Distribution m_sizeBytes;
    Distribution m_deadlineMs;
    double m_load{1};
    bool m_randomStart{true};
    bool m_randomPhase{true};
    double m_heldOut{0};
    std::shared_ptr<const TrafficRecording> m_recording;

    Ptr<UniformRandomVariable> m_random;
    double m_meanGapNs{0}; ///< of Poisson arrivals, since the last restart
    double m_presentLoad{1};
    int64_t m_clockNs{0};
    double m_nextGapShare{1};
    RecordRange m_records;
    std::size_t m_record{0};
};

} // namespace ns3

#endif // NS3SCHED_TRAFFIC_FLOW_H
