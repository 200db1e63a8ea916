// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_STREAMS_SCENARIO_H
#define NS3SCHED_STREAMS_SCENARIO_H

#include "../model/split-table.h"
#include "scenario.h"
#include "traffic-spec.h"

#include "ns3/object-factory.h"

namespace ns3
{

/// Parallel rate-adapted fading streams to one receiver (Sharma et al.).
class StreamsScenario : public Scenario
{
  public:
    explicit StreamsScenario(const SettingsTable& table);

    std::string GetModel() const override;
    std::vector<Baseline> GetBaselines() const override;
    TypeId GetSchedulerBase() const override;
    std::size_t GetNLinks() const override;
    Network Build() const override;

    const TrafficSpec& GetTraffic() const;
    const SplitTable& GetSplits() const;
    std::size_t GetSptSplit() const;

    /// How many slots may serve a packet, its arrival's included.
    int64_t GetDeadlineSlots() const;

    /// The bits that a slot serves at 1 bit/s/Hz.
    double GetBitsPerRate() const;

  private:
    void ReadDeadline(const SettingsTable& table);
    void ReadSplits(const SettingsTable& table);
    void ReadFading(const SettingsTable& table);

    TrafficSpec m_traffic;
    int64_t m_deadlineSlots{0};
    double m_bandwidthHz{0};
    std::shared_ptr<const SplitTable> m_splits;
    std::size_t m_sptSplit{0};
    ObjectFactory m_fading;
};

} // namespace ns3

#endif // NS3SCHED_STREAMS_SCENARIO_H
