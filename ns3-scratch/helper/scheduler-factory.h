// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_SCHEDULER_FACTORY_H
#define NS3SCHED_SCHEDULER_FACTORY_H

#include "deadline-scenario.h"

#include <functional>

namespace ns3::sched
{

/// A scheduler's attributes, with those that it inherits.
std::vector<TypeId::AttributeInformation> ListAttributes(TypeId type);

/// A scheduler by its TypeId's name, perhaps followed by `[Attribute=VALUE|...]`. Unlike
/// ObjectFactory's parser it takes values with spaces, as folders have. A mistake is a fatal error.
Ptr<DeadlineScheduler> CreateScheduler(const std::string& description);

/// Gives the scheduler of an episode.
using SchedulerSource = std::function<Ptr<DeadlineScheduler>()>;

/**
 * The schedulers that a policy names.
 *
 * \param device any transmitter that the scenario has built
 * \param policy a baseline's name or a TypeId's, perhaps followed by `[Attribute=VALUE|...]`
 * \throws UserMistake where ObjectFactory would abort, or the scheduler does not fit
 */
SchedulerSource MakeSchedulerSource(const Scenario& scenario,
                                    const DeadlineNetDevice& device,
                                    const std::string& policy);

/// A source that always gives this scheduler, or none if it cannot be shared. \throws UserMistake
SchedulerSource ShareScheduler(const Ptr<DeadlineScheduler>& scheduler,
                               const DeadlineNetDevice& device);

} // namespace ns3::sched

#endif // NS3SCHED_SCHEDULER_FACTORY_H
