// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_BATCH_SESSION_H
#define NS3SCHED_BATCH_SESSION_H

#include "agent-link.h"
#include "ns3sched.pb.h"

namespace ns3::sched
{

/// Serves an agent that asked for batches, from its first request until it says stop.
void ServeBatches(AgentLink& link, ns3sched::Request& request);

} // namespace ns3::sched

#endif // NS3SCHED_BATCH_SESSION_H
