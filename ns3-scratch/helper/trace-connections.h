// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_TRACE_CONNECTIONS_H
#define NS3SCHED_TRACE_CONNECTIONS_H

#include "ns3/callback.h"
#include "ns3/object.h"

#include <functional>
#include <vector>

namespace ns3::sched
{

/// Connects to trace sources, and disconnects when it is destroyed.
class TraceConnections
{
  public:
    TraceConnections() = default;
    TraceConnections(const TraceConnections&) = delete;
    TraceConnections& operator=(const TraceConnections&) = delete;
    ~TraceConnections();

    void Connect(const Ptr<Object>& object, const std::string& source, const CallbackBase& sink);

  private:
    std::vector<std::function<void()>> m_disconnects;
};

} // namespace ns3::sched

#endif // NS3SCHED_TRACE_CONNECTIONS_H
