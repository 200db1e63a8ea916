// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_RECURRING_EVENT_H
#define NS3SCHED_RECURRING_EVENT_H

#include "ns3/event-impl.h"
#include "ns3/simulator.h"

namespace ns3
{

/// A call of an object's method, which can be scheduled any number of times without allocating.
class RecurringEvent
{
  public:
    RecurringEvent() = default;
    RecurringEvent(const RecurringEvent&) = delete;
    RecurringEvent& operator=(const RecurringEvent&) = delete;

    ~RecurringEvent()
    {
        Cancel();
    }

    template <auto METHOD, typename Owner>
    void Bind(Owner* owner)
    {
        m_call = Create<Call<METHOD, Owner>>(owner);
    }

    void Schedule(uint32_t context, int64_t delayNs) const
    {
        Simulator::ScheduleWithContext(context, NanoSeconds(delayNs), GetPointer(m_call));
    }

    /// Cancels every call, pending or scheduled later, since the object is going away.
    void Cancel() const
    {
        if (m_call)
        {
            m_call->Cancel();
        }
    }

  private:
    template <auto METHOD, typename Owner>
    class Call : public EventImpl
    {
      public:
        explicit Call(Owner* owner)
            : m_owner(owner)
        {
        }

      private:
        void Notify() override
        {
            (m_owner->*METHOD)();
        }

        Owner* m_owner;
    };

    Ptr<EventImpl> m_call;
};

} // namespace ns3

#endif // NS3SCHED_RECURRING_EVENT_H
