// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_POLICY_ERROR_H
#define NS3SCHED_POLICY_ERROR_H

#include <stdexcept>

namespace ns3sched::policy
{

/// A training folder cannot be read or played. The message is for the user.
class PolicyError : public std::runtime_error
{
  public:
    using std::runtime_error::runtime_error;
};

} // namespace ns3sched::policy

#endif // NS3SCHED_POLICY_ERROR_H
