// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_SIMULATOR_OPTIONS_H
#define NS3SCHED_SIMULATOR_OPTIONS_H

#include "ns3/scenario-settings.h"

#include <istream>
#include <ostream>

namespace ns3::sched
{

constexpr uint64_t NO_SEED = UINT64_MAX;

/// The values of an option that may be given many times. CommandLine reads and prints by streams.
struct Repeated : std::vector<std::string>
{
    friend std::istream& operator>>(std::istream& stream, Repeated& values)
    {
        return std::getline(stream, values.emplace_back());
    }

    friend std::ostream& operator<<(std::ostream& stream, const Repeated& values)
    {
        return stream << ListChoices(values);
    }
};

/// The simulator's command line.
struct Options
{
    std::string model;
    Repeated assignments;
    std::string scenarioFile;
    Repeated policies;
    uint64_t episodes{100};
    uint64_t seed{NO_SEED};
    std::string pool;
    std::string pcapPrefix;
    uint32_t port{0};
    std::string agent;
};

/// \throws UserMistake
Options ParseOptions(int argc, char* argv[]);

/// The scenario that the options describe. \throws UserMistake
Settings GatherSettings(const Options& options);

} // namespace ns3::sched

#endif // NS3SCHED_SIMULATOR_OPTIONS_H
