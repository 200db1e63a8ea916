// SPDX-License-Identifier: GPL-2.0-or-later

#include "world-simulator-impl.h"

#include "ns3/make-event.h"
#include "ns3/simulator.h"

#include <algorithm>

namespace ns3::sched
{

TypeId
WorldSimulatorImpl::GetTypeId()
{
    static const TypeId tid = TypeId("ns3::sched::WorldSimulatorImpl")
                                  .SetParent<SimulatorImpl>()
                                  .SetGroupName("Ns3Sched");
    return tid;
}

WorldSimulatorImpl&
WorldSimulatorImpl::Get()
{
    static WorldSimulatorImpl* const installed = [] {
        const auto simulator = CreateObject<WorldSimulatorImpl>();
        Simulator::SetImplementation(simulator);
        // Until the first Run, ns-3 tracks every Time in a set, which is 30 times slower.
        Simulator::Run();
        return PeekPointer(simulator);
    }();
    return *installed;
}

void
WorldSimulatorImpl::Destroy()
{
    while (!m_destroyEvents.empty())
    {
        const EventId id = m_destroyEvents.front();
        m_destroyEvents.pop_front();
        id.PeekEventImpl()->Invoke();
    }
}

bool
WorldSimulatorImpl::IsFinished() const
{
    return m_selected->IsFinished();
}

void
WorldSimulatorImpl::Stop()
{
    m_selected->Stop();
}

WorldSimulatorImpl::StopResult
WorldSimulatorImpl::Stop(const Time& delay)
{
    return static_cast<StopResult>(Schedule(delay, MakeEvent(&WorldClock::Stop, m_selected)));
}

EventId
WorldSimulatorImpl::Schedule(const Time& delay, EventImpl* event)
{
    NS_ASSERT_MSG(delay.IsPositive(), "An event cannot lie in the past");
    const uint32_t uid = m_selected->Schedule(delay.GetTimeStep(), GetContext(), event);
    return {event, m_selected->GetSteps() + delay.GetTimeStep(), GetContext(), uid};
}

void
WorldSimulatorImpl::ScheduleWithContext(uint32_t context, const Time& delay, EventImpl* event)
{
    NS_ASSERT_MSG(delay.IsPositive(), "An event cannot lie in the past");
    m_selected->Schedule(delay.GetTimeStep(), context, event);
}

EventId
WorldSimulatorImpl::ScheduleNow(EventImpl* event)
{
    return Schedule(Time(0), event);
}

EventId
WorldSimulatorImpl::ScheduleDestroy(EventImpl* event)
{
    return m_destroyEvents.emplace_back(Ptr<EventImpl>(event, false),
                                        0,
                                        Simulator::NO_CONTEXT,
                                        EventId::UID::DESTROY);
}

void
WorldSimulatorImpl::Remove(const EventId& id)
{
    Cancel(id);
    m_selected->Remove(id);
}

void
WorldSimulatorImpl::Cancel(const EventId& id)
{
    if (!IsExpired(id))
    {
        id.PeekEventImpl()->Cancel();
    }
}

bool
WorldSimulatorImpl::IsExpired(const EventId& id) const
{
    if (id.GetUid() != EventId::UID::DESTROY)
    {
        return m_selected->IsExpired(id);
    }
    return id.PeekEventImpl()->IsCancelled() ||
           std::find(m_destroyEvents.begin(), m_destroyEvents.end(), id) == m_destroyEvents.end();
}

void
WorldSimulatorImpl::Run()
{
    m_selected->Run();
}

Time
WorldSimulatorImpl::Now() const
{
    return TimeStep(m_selected->GetSteps());
}

Time
WorldSimulatorImpl::GetDelayLeft(const EventId& id) const
{
    return id.GetUid() == EventId::UID::DESTROY || IsExpired(id) ? Time(0)
                                                                 : TimeStep(id.GetTs()) - Now();
}

Time
WorldSimulatorImpl::GetMaximumSimulationTime() const
{
    return Time::Max();
}

void
WorldSimulatorImpl::SetScheduler(ObjectFactory /* factory */)
{
    // A WorldClock keeps its own events.
}

uint32_t
WorldSimulatorImpl::GetSystemId() const
{
    return 0;
}

uint32_t
WorldSimulatorImpl::GetContext() const
{
    return m_selected->GetContext();
}

uint64_t
WorldSimulatorImpl::GetEventCount() const
{
    return m_selected->GetEventCount();
}

} // namespace ns3::sched
