// SPDX-License-Identifier: GPL-2.0-or-later

#include "class-specs.h"

#include <algorithm>

namespace ns3::sched
{

namespace
{

constexpr std::size_t MOST_NAME_BYTES = 100;

std::string
ReadName(const SettingsTable& table, std::size_t index)
{
    if (!table.Has("name"))
    {
        return "users." + std::to_string(index);
    }
    std::string name = table.GetString("name");
    const auto isControl = [](unsigned char letter) { return letter < ' '; };
    if (name.empty() || name.size() > MOST_NAME_BYTES ||
        std::any_of(name.begin(), name.end(), isControl))
    {
        table.Fail("name",
                   "must be one line of 1 to " + std::to_string(MOST_NAME_BYTES) + " bytes");
    }
    return name;
}

/// A class's number, which any of its tables may state.
void
ReadShared(const SettingsTable& table,
           const std::string& key,
           SettingsTable::Range range,
           std::optional<double>& shared)
{
    if (table.Has(key))
    {
        const double value = table.GetNumber(key, range, 0);
        if (const double earlier = shared.value_or(value); earlier != value)
        {
            table.Fail(key,
                       "is " + FormatNumber(value) +
                           ", but an earlier table of the same name has " + FormatNumber(earlier));
        }
        shared = value;
    }
}

} // namespace

std::vector<std::string>
AddClassKeys(std::vector<std::string> keys)
{
    keys.insert(keys.end(), {"name", "weight", "target"});
    return keys;
}

std::vector<TrafficClass>
ReadClasses(const std::vector<SettingsTable>& tables)
{
    struct Stated
    {
        std::optional<double> weight;
        std::optional<double> target;
    };

    std::map<std::string, Stated> byName;
    std::vector<TrafficClass> classes;
    for (const SettingsTable& table : tables)
    {
        classes.push_back({ReadName(table, classes.size())});
        Stated& stated = byName[classes.back().name];
        ReadShared(table, "weight", {1e-6, 1e6}, stated.weight);
        ReadShared(table, "target", {1e-9, 0.999999999}, stated.target);
    }
    for (TrafficClass& each : classes)
    {
        each.weight = byName[each.name].weight.value_or(1);
        each.target = byName[each.name].target.value_or(0);
    }
    return classes;
}

} // namespace ns3::sched
