// SPDX-License-Identifier: GPL-2.0-or-later

#include "trace-connections.h"

#include "ns3/abort.h"

namespace ns3::sched
{

TraceConnections::~TraceConnections()
{
    for (const auto& disconnect : m_disconnects)
    {
        disconnect();
    }
}

void
TraceConnections::Connect(const Ptr<Object>& object,
                          const std::string& source,
                          const CallbackBase& sink)
{
    m_disconnects.emplace_back([=] { object->TraceDisconnectWithoutContext(source, sink); });
    const bool connected = object->TraceConnectWithoutContext(source, sink);
    NS_ABORT_MSG_IF(!connected, "There is no trace source " << source);
}

} // namespace ns3::sched
