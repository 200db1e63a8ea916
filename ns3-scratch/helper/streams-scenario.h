// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_STREAMS_SCENARIO_H
#define NS3SCHED_STREAMS_SCENARIO_H

#include "deadline-scenario.h"
#include "traffic-spec.h"

#include "ns3/object-factory.h"
#include "ns3/split-table.h"

namespace ns3::sched
{

/// Parallel rate-adapted fading streams to one receiver (Sharma et al.).
class StreamsScenario : public Scenario
{
  public:
    explicit StreamsScenario(const SettingsTable& table);

    TypeId GetSchedulerBase() const override;
    Network Build() const override;

  private:
    std::vector<Baseline> GetOwnBaselines() const override;

    void CheckDeadline(const SettingsTable& table) const;
    void ReadSplits(const SettingsTable& table);
    void ReadFading(const SettingsTable& table);

    TrafficSpec m_traffic;
    std::shared_ptr<const SplitTable> m_splits;
    std::size_t m_sptSplit{0};
    ObjectFactory m_fading;
};

} // namespace ns3::sched

#endif // NS3SCHED_STREAMS_SCENARIO_H
