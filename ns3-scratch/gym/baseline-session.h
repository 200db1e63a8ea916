// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_BASELINE_SESSION_H
#define NS3SCHED_BASELINE_SESSION_H

#include "simulator-options.h"

namespace ns3::sched
{

/// Plays the policies that the options name, with no agent, and prints a table of their outcomes.
void PlayBaselines(Options options);

} // namespace ns3::sched

#endif // NS3SCHED_BASELINE_SESSION_H
