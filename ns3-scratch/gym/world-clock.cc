// SPDX-License-Identifier: GPL-2.0-or-later

#include "world-clock.h"

#include <algorithm>

namespace ns3::sched
{

WorldClock::~WorldClock()
{
    Reset();
}

void
WorldClock::Reset()
{
    for (const Entry& entry : m_pending)
    {
        entry.event->Unref();
    }
    m_pending.clear();
    m_current = START;
    m_eventCount = 0;
}

uint32_t
WorldClock::Schedule(uint64_t delaySteps, uint32_t context, EventImpl* event)
{
    const Entry entry{m_current.steps + delaySteps, event, m_nextUid, context};
    m_nextUid = std::max<uint32_t>(m_nextUid + 1, EventId::UID::VALID);
    m_pending.push_back(entry);
    auto place = std::prev(m_pending.end());
    for (; place != m_pending.begin() && std::prev(place)->steps <= entry.steps; --place)
    {
        *place = *std::prev(place);
    }
    *place = entry;
    return entry.uid;
}

void
WorldClock::Remove(const EventId& id)
{
    const auto entry = std::find_if(m_pending.begin(), m_pending.end(), [&](const Entry& each) {
        return each.uid == id.GetUid();
    });
    if (entry != m_pending.end())
    {
        entry->event->Cancel();
        entry->event->Unref();
        m_pending.erase(entry);
    }
}

bool
WorldClock::IsExpired(const EventId& id) const
{
    return std::none_of(m_pending.begin(), m_pending.end(), [&](const Entry& entry) {
        return entry.uid == id.GetUid() && !entry.event->IsCancelled();
    });
}

void
WorldClock::Run()
{
    m_stopped = false;
    while (!IsFinished())
    {
        m_current = m_pending.back();
        m_pending.pop_back();
        ++m_eventCount;
        m_current.event->Invoke();
        m_current.event->Unref();
    }
}

} // namespace ns3::sched
