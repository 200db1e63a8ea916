// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_SCHEDULER_FACTORY_H
#define NS3SCHED_SCHEDULER_FACTORY_H

#include "scenario.h"

#include "ns3/object-factory.h"

namespace ns3
{

/**
 * The factory of the scheduler that a policy names.
 *
 * \param policy a baseline's name or a TypeId's, perhaps followed by `[Attribute=VALUE|...]`
 * \throws UserMistake where ObjectFactory would abort
 */
ObjectFactory MakeSchedulerFactory(const Scenario& scenario, const std::string& policy);

} // namespace ns3

#endif // NS3SCHED_SCHEDULER_FACTORY_H
