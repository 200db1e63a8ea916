// SPDX-License-Identifier: GPL-2.0-or-later

#include "trace-connections.h"

namespace ns3
{

TraceConnections::~TraceConnections()
{
    for (const auto& disconnect : m_disconnects)
    {
        disconnect();
    }
}

bool
TraceConnections::Connect(const Ptr<Object>& object,
                          const std::string& source,
                          const CallbackBase& sink)
{
    m_disconnects.emplace_back([=] { object->TraceDisconnectWithoutContext(source, sink); });
    return object->TraceConnectWithoutContext(source, sink);
}

} // namespace ns3
