// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_EPISODE_PROGRESS_H
#define NS3SCHED_EPISODE_PROGRESS_H

#include "observation-layout.h"

namespace ns3sched::policy
{

/// The last field of every model's header.
inline Field
DescribeProgress()
{
    return {"progress", "share", "of the episode's packets, offered so far", 1};
}

inline float
GetProgress(int64_t offered, int64_t packets)
{
    return static_cast<float>(offered) / static_cast<float>(packets);
}

} // namespace ns3sched::policy

#endif // NS3SCHED_EPISODE_PROGRESS_H
