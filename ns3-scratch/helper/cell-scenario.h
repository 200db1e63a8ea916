// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_SCENARIO_H
#define NS3SCHED_CELL_SCENARIO_H

#include "cell-user-kind.h"
#include "deadline-scenario.h"

#include "ns3/cell-air.h"

namespace ns3::sched
{

/// A real protocol stack, which can stand in for the fast model between a cell's queues and its
/// users.
class CellStack
{
  public:
    /// Makes `stack = "lte"` use this one. Call it while initializing a global variable.
    static bool Register(const CellStack* stack);

    virtual ~CellStack() = default;

    /// \throws UserMistake with the key that it cannot play
    virtual void Check(const SettingsTable& table,
                       const CellTiming& timing,
                       int64_t slotNs,
                       std::size_t users) const = 0;

    virtual Ptr<CellAir> MakeAir() const = 0;

    /// Its own schedulers, and as Scenario's methods of these names.
    virtual std::vector<Scenario::Baseline> GetBaselines() const = 0;
    virtual bool CanWrap(TypeId scheduler) const = 0;
    virtual Ptr<DeadlineScheduler> Wrap(const ObjectFactory& scheduler) const = 0;
};

/// A base station that shares resource blocks among users whose channels it knows from late
/// reports.
class CellScenario : public Scenario
{
  public:
    explicit CellScenario(const SettingsTable& table);

    TypeId GetSchedulerBase() const override;
    bool CanWrap(TypeId scheduler) const override;
    Ptr<DeadlineScheduler> Wrap(const ObjectFactory& scheduler) const override;
    bool NeedsOwnProcess() const override;
    Network Build() const override;

  private:
    std::vector<Baseline> GetOwnBaselines() const override;
    void ReadTiming(const SettingsTable& table);
    void CheckDeadline(const SettingsTable& users, const TrafficSpec& traffic) const;

    CellTiming m_timing;
    std::vector<CellUserKind> m_kinds;
    std::vector<TrafficClass> m_classes; ///< one for each kind
    const CellStack* m_stack{nullptr};
};

} // namespace ns3::sched

#endif // NS3SCHED_CELL_SCENARIO_H
