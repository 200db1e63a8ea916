// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_WORLD_SIMULATOR_IMPL_H
#define NS3SCHED_WORLD_SIMULATOR_IMPL_H

#include "world-clock.h"

#include "ns3/simulator-impl.h"

#include <deque>
#include <type_traits>

namespace ns3::sched
{

/**
 * Gives each world a clock and an event queue of its own.
 *
 * ns-3 has one simulator for the process. This one forwards to the selected world's clock, and
 * keeps for itself only what must happen once, at the end.
 */
class WorldSimulatorImpl : public SimulatorImpl
{
  public:
    static TypeId GetTypeId();

    /// The process's simulator, installed at the first call. That must precede all use of ns-3's.
    static WorldSimulatorImpl& Get();

    /// \param clock null for none; it must outlive its selection
    void Select(WorldClock* clock)
    {
        m_selected = clock != nullptr ? clock : &m_outer;
    }

    /// Stop(delay) returns void in ns-3.37, and an EventId in 3.44.
    using StopResult = decltype(std::declval<SimulatorImpl&>().Stop(Time()));

    void Destroy() override;
    bool IsFinished() const override;
    void Stop() override;
    StopResult Stop(const Time& delay) override;
    EventId Schedule(const Time& delay, EventImpl* event) override;
    void ScheduleWithContext(uint32_t context, const Time& delay, EventImpl* event) override;
    EventId ScheduleNow(EventImpl* event) override;
    EventId ScheduleDestroy(EventImpl* event) override;
    void Remove(const EventId& id) override;
    void Cancel(const EventId& id) override;
    bool IsExpired(const EventId& id) const override;
    void Run() override;
    Time Now() const override;
    Time GetDelayLeft(const EventId& id) const override;
    Time GetMaximumSimulationTime() const override;
    void SetScheduler(ObjectFactory factory) override;
    uint32_t GetSystemId() const override;
    uint32_t GetContext() const override;
    uint64_t GetEventCount() const override;

  private:
    WorldClock m_outer;
    WorldClock* m_selected{&m_outer};
    std::deque<EventId> m_destroyEvents;
};

} // namespace ns3::sched

#endif // NS3SCHED_WORLD_SIMULATOR_IMPL_H
