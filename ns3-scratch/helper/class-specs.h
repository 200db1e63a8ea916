// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CLASS_SPECS_H
#define NS3SCHED_CLASS_SPECS_H

#include "scenario-settings.h"

#include "ns3/traffic-ledger.h"

namespace ns3::sched
{

/// The given keys of a table, followed by those that say what class its users are in.
std::vector<std::string> AddClassKeys(std::vector<std::string> keys);

/**
 * The class of each `[[users]]` table. One without a name is a class of its own, such as `users.0`.
 *
 * \throws UserMistake if tables of one name state different weights or targets
 */
std::vector<TrafficClass> ReadClasses(const std::vector<SettingsTable>& tables);

} // namespace ns3::sched

#endif // NS3SCHED_CLASS_SPECS_H
