// SPDX-License-Identifier: GPL-2.0-or-later

#include "world-simulator-impl.h"

#include "ns3/simulator.h"

namespace ns3
{

TypeId
WorldSimulatorImpl::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::WorldSimulatorImpl").SetParent<SimulatorImpl>().SetGroupName("Ns3Sched");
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

Ptr<DefaultSimulatorImpl>
WorldSimulatorImpl::MakeInner()
{
    // A world has about three pending events, for which a heap in an array is the fastest.
    static const ObjectFactory queue("ns3::PriorityQueueScheduler");
    const auto inner = CreateObject<DefaultSimulatorImpl>();
    inner->SetScheduler(queue);
    return inner;
}

WorldSimulatorImpl::WorldSimulatorImpl()
    : m_outer(MakeInner()),
      m_selected(PeekPointer(m_outer))
{
}

void
WorldSimulatorImpl::Select(DefaultSimulatorImpl* inner)
{
    m_selected = inner != nullptr ? inner : PeekPointer(m_outer);
}

DefaultSimulatorImpl&
WorldSimulatorImpl::GetOwner(const EventId& id) const
{
    return id.GetUid() == EventId::UID::DESTROY ? *m_outer : *m_selected;
}

void
WorldSimulatorImpl::Destroy()
{
    m_outer->Destroy();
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
    return m_selected->Stop(delay);
}

EventId
WorldSimulatorImpl::Schedule(const Time& delay, EventImpl* event)
{
    return m_selected->Schedule(delay, event);
}

void
WorldSimulatorImpl::ScheduleWithContext(uint32_t context, const Time& delay, EventImpl* event)
{
    m_selected->ScheduleWithContext(context, delay, event);
}

EventId
WorldSimulatorImpl::ScheduleNow(EventImpl* event)
{
    return m_selected->ScheduleNow(event);
}

EventId
WorldSimulatorImpl::ScheduleDestroy(EventImpl* event)
{
    return m_outer->ScheduleDestroy(event);
}

void
WorldSimulatorImpl::Remove(const EventId& id)
{
    GetOwner(id).Remove(id);
}

void
WorldSimulatorImpl::Cancel(const EventId& id)
{
    GetOwner(id).Cancel(id);
}

bool
WorldSimulatorImpl::IsExpired(const EventId& id) const
{
    return GetOwner(id).IsExpired(id);
}

void
WorldSimulatorImpl::Run()
{
    m_selected->Run();
}

Time
WorldSimulatorImpl::Now() const
{
    return m_selected->Now();
}

Time
WorldSimulatorImpl::GetDelayLeft(const EventId& id) const
{
    return GetOwner(id).GetDelayLeft(id);
}

Time
WorldSimulatorImpl::GetMaximumSimulationTime() const
{
    return m_selected->GetMaximumSimulationTime();
}

void
WorldSimulatorImpl::SetScheduler(ObjectFactory factory)
{
    m_selected->SetScheduler(factory);
}

uint32_t
WorldSimulatorImpl::GetSystemId() const
{
    return m_selected->GetSystemId();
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

} // namespace ns3
