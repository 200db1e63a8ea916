// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_STREAMS_OBSERVER_H
#define NS3SCHED_STREAMS_OBSERVER_H

#include "deadline-observer.h"
#include "streams-net-device.h"

#include "ns3/streams-observation.h"

namespace ns3
{

/// A row for each stream, as it is before this slot's arrivals.
class StreamsObserver : public DeadlineObserver
{
  public:
    explicit StreamsObserver(const StreamsNetDevice& device);

    void Observe(const DeadlineNetDevice& device,
                 float* header,
                 std::vector<float>& rows,
                 uint8_t* mask) const override;
    void Imagine(const DeadlineNetDevice& device, float* rewards) const override;

  private:
    explicit StreamsObserver(const ns3sched::policy::StreamsSetup& setup);

    ns3sched::policy::StreamsWriter m_writer;
};

} // namespace ns3

#endif // NS3SCHED_STREAMS_OBSERVER_H
