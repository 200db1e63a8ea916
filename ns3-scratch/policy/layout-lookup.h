// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_LAYOUT_LOOKUP_H
#define NS3SCHED_LAYOUT_LOOKUP_H

#include "observation-layout.h"

namespace ns3sched::policy
{

/// \return the field's index \throws PolicyError if there is none of that name
std::size_t FindField(const std::vector<Field>& fields, const std::string& name);

/// \throws PolicyError unless the layout has that constant, with that many values of 0 or more
const std::vector<double>& GetValues(const Layout& layout,
                                     const std::string& name,
                                     std::size_t count);

/// A constant that is one number.
double GetValue(const Layout& layout, const std::string& name);

} // namespace ns3sched::policy

#endif // NS3SCHED_LAYOUT_LOOKUP_H
