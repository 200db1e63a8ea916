// SPDX-License-Identifier: GPL-2.0-or-later

#include "baseline-session.h"

#include "../helper/scheduler-factory.h"
#include "world.h"

#include "ns3/rng-seed-manager.h"

#include <iomanip>
#include <iostream>

namespace ns3
{
namespace
{

template <typename Count, typename Rate>
void
PrintRow(const std::string& policy, const std::array<Count, 5>& counts, const Rate& missRate)
{
    std::cout << std::left << std::setw(16) << policy << std::right;
    for (const Count& count : counts)
    {
        std::cout << ' ' << std::setw(10) << count;
    }
    std::cout << ' ' << std::setw(10) << missRate << std::endl;
}

} // namespace

void
PlayBaselines(Options options)
{
    Settings settings = GatherSettings(options);
    const auto scenario = Scenario::Read(settings);
    if (options.policies.empty())
    {
        for (const Scenario::Baseline& baseline : scenario->GetBaselines())
        {
            options.policies.push_back(baseline.name);
        }
    }
    std::vector<Plan> plans(options.policies.size());
    for (std::size_t i = 0; i < plans.size(); ++i)
    {
        plans[i].seed = options.seed == NO_SEED ? 0 : options.seed;
        plans[i].pool = options.pool == "train" ? Pool::TRAIN : Pool::TEST;
        plans[i].baseline = MakeSchedulerFactory(*scenario, options.policies[i]);
        plans[i].pcapPrefix =
            options.pcapPrefix.empty() ? "" : options.pcapPrefix + '-' + options.policies[i] + '-';
    }

    const uint64_t firstEpisode = RngSeedManager::GetRun();
    World world(*scenario);
    PrintRow<std::string>("policy",
                          {"offered", "on_time", "late", "expired", "overflow"},
                          "miss_rate");
    for (std::size_t i = 0; i < plans.size(); ++i)
    {
        std::array<int64_t, 5> totals{};
        for (uint64_t episode = 0; episode < options.episodes; ++episode)
        {
            world.Begin(plans[i], firstEpisode + episode);
            world.Play(INT64_MAX / 2);
            const OutcomeCounts& counts = world.GetNetwork().transmitter->GetCounts();
            totals[0] += counts.offered;
            for (std::size_t outcome = 0; outcome < counts.byOutcome.size(); ++outcome)
            {
                totals[outcome + 1] += counts.byOutcome[outcome];
            }
        }
        PrintRow(options.policies[i],
                 totals,
                 1 - static_cast<double>(totals[1]) / static_cast<double>(totals[0]));
    }
}

} // namespace ns3
