// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_WORLD_CLOCK_H
#define NS3SCHED_WORLD_CLOCK_H

#include "ns3/event-id.h"
#include "ns3/event-impl.h"

#include <vector>

namespace ns3::sched
{

/// One world's time and pending events, in ns-3's order: by time, and then as they were scheduled.
class WorldClock
{
  public:
    WorldClock() = default;
    WorldClock(const WorldClock&) = delete;
    WorldClock& operator=(const WorldClock&) = delete;
    ~WorldClock();

    /// Drops all events, and goes back to time 0.
    void Reset();

    /// Takes over the caller's reference to the event. \return its unique number
    uint32_t Schedule(uint64_t delaySteps, uint32_t context, EventImpl* event);

    void Remove(const EventId& id);
    bool IsExpired(const EventId& id) const;

    /// Runs events until there are none, or one calls Stop.
    void Run();

    void Stop()
    {
        m_stopped = true;
    }

    bool IsFinished() const
    {
        return m_stopped || m_pending.empty();
    }

    uint64_t GetSteps() const
    {
        return m_current.steps;
    }

    uint32_t GetContext() const
    {
        return m_current.context;
    }

    uint64_t GetEventCount() const
    {
        return m_eventCount;
    }

  private:
    struct Entry
    {
        uint64_t steps;
        EventImpl* event;
        uint32_t uid;
        uint32_t context;
    };

    static constexpr Entry START{0, nullptr, EventId::UID::INVALID, UINT32_MAX};

    /// The latest first. A world has about three, for which nothing beats an array.
    std::vector<Entry> m_pending;
    Entry m_current{START};
    uint32_t m_nextUid{EventId::UID::VALID};
    uint64_t m_eventCount{0};
    bool m_stopped{false};
};

} // namespace ns3::sched

#endif // NS3SCHED_WORLD_CLOCK_H
