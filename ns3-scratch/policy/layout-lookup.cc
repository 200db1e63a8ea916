// SPDX-License-Identifier: GPL-2.0-or-later

#include "layout-lookup.h"

#include "policy-error.h"

#include <algorithm>

namespace ns3sched::policy
{

std::size_t
FindField(const std::vector<Field>& fields, const std::string& name)
{
    for (std::size_t index = 0; index < fields.size(); ++index)
    {
        if (fields[index].name == name)
        {
            return index;
        }
    }
    throw PolicyError("the observations have no field " + name);
}

const std::vector<double>&
GetValues(const Layout& layout, const std::string& name, std::size_t count)
{
    const auto found = layout.constants.find(name);
    if (count == 0 || found == layout.constants.end() || found->second.values.size() != count)
    {
        throw PolicyError("the layout's constant " + name + " is missing, or has the wrong size");
    }
    const std::vector<double>& values = found->second.values;
    if (!std::all_of(values.begin(), values.end(), [](double value) { return value >= 0; }))
    {
        throw PolicyError("the layout's constant " + name + " must be 0 or more");
    }
    return values;
}

double
GetValue(const Layout& layout, const std::string& name)
{
    return GetValues(layout, name, 1).front();
}

} // namespace ns3sched::policy
