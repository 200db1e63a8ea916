// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_STREAMS_OBSERVER_H
#define NS3SCHED_STREAMS_OBSERVER_H

#include "../helper/streams-scenario.h"
#include "observer.h"

namespace ns3
{

/// A row for each stream, as it is before this slot's arrivals.
class StreamsObserver : public Observer
{
  public:
    explicit StreamsObserver(const StreamsScenario& scenario);

    void Observe(const Network& network,
                 float* header,
                 std::vector<float>& rows,
                 uint8_t* mask) override;
    void Imagine(const Network& network, float* rewards) override;

  private:
    static std::vector<Field> GetRowFields();

    double m_deadlineSlots;
    double m_bitsPerRate;
};

} // namespace ns3

#endif // NS3SCHED_STREAMS_OBSERVER_H
