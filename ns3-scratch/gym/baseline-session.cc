// SPDX-License-Identifier: GPL-2.0-or-later

#include "baseline-session.h"

#include "world.h"

#include "ns3/rng-seed-manager.h"

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace ns3::sched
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

/// A policy may name a folder.
std::string
ToFileName(std::string policy)
{
    std::replace(policy.begin(), policy.end(), '/', '_');
    return policy;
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
    World world(*scenario);
    std::vector<Plan> plans(options.policies.size());
    for (std::size_t i = 0; i < plans.size(); ++i)
    {
        plans[i].seed = options.seed == NO_SEED ? 0 : options.seed;
        plans[i].pool = options.pool == "train" ? EpisodePool::TRAIN : EpisodePool::TEST;
        plans[i].baseline =
            MakeSchedulerSource(*scenario, world.GetTransmitter(), options.policies[i]);
        plans[i].pcapPrefix =
            options.pcapPrefix.empty()
                ? ""
                : options.pcapPrefix + '-' + ToFileName(options.policies[i]) + '-';
    }

    const uint64_t firstEpisode = RngSeedManager::GetRun();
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
            const OutcomeCounts& counts = world.GetTransmitter().GetCounts();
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

} // namespace ns3::sched
