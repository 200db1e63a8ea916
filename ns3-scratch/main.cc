// SPDX-License-Identifier: GPL-2.0-only

#include "gym/batch-session.h"
#include "gym/ns3gym-session.h"
#include "gym/world-group.h"
#include "helper/scheduler-factory.h"

#include "ns3/command-line.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/simulator.h"

#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>
#include <unistd.h>

using namespace ns3;

namespace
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

struct Options
{
    std::string model{"downlink"};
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

Options
ParseOptions(int argc, char* argv[])
{
    Options options;
    // The run number is the episode's, and those count from 0 where ns-3's default is 1.
    if (RngSeedManager::GetRun() == 1)
    {
        RngSeedManager::SetRun(0);
    }
    CommandLine line(__FILE__);
    line.Usage(
        "Schedules packets with deadlines over wireless links.\n"
        "Plays the baselines and prints their outcomes, or serves an agent if one is named.\n"
        "A scenario key that is left out takes the matching attribute's default: see\n"
        "--PrintGroup=Ns3Sched. --RngRun is the first episode.");
    line.AddValue("model", "downlink or streams", options.model);
    line.AddValue(
        "set",
        "a scenario key, such as users.0.count=8 or size_bytes.uniform=300,1500; repeatable",
        options.assignments);
    line.AddValue("scenario",
                  "a serialized ns3sched.Scenario message to start from",
                  options.scenarioFile);
    line.AddValue("policy",
                  "a baseline, or the TypeId of a scheduler; repeatable (default: all baselines)",
                  options.policies);
    line.AddValue("episodes", "how many each policy plays", options.episodes);
    line.AddValue("simSeed",
                  "the episodes' seed (by default 0; for an agent, drawn)",
                  options.seed);
    line.AddValue("pool", "train or test (by default test; for an agent, train)", options.pool);
    line.AddValue("pcap",
                  "writes a capture of each episode, under this prefix",
                  options.pcapPrefix);
    line.AddValue("openGymPort", "serves an ns3-gym agent on this loopback port", options.port);
    line.AddValue("agent", "serves an agent at this ZeroMQ endpoint", options.agent);
    line.Parse(argc, argv);

    if (options.agent.empty() && options.port != 0)
    {
        options.agent = "tcp://127.0.0.1:" + std::to_string(options.port);
    }
    if (options.port > UINT16_MAX)
    {
        throw UserMistake("--openGymPort must be from 1 to 65535");
    }
    if (!options.pool.empty() && options.pool != "train" && options.pool != "test")
    {
        throw UserMistake("--pool must be train or test, not " + options.pool);
    }
    if (RngSeedManager::GetRun() >= World::MAX_EPISODES || options.episodes < 1 ||
        options.episodes > World::MAX_EPISODES - RngSeedManager::GetRun())
    {
        throw UserMistake("--episodes must be at least 1, and with --RngRun at most 2^51");
    }
    return options;
}

Settings
GatherSettings(const Options& options)
{
    Settings settings;
    if (options.scenarioFile.empty())
    {
        settings.values["model"] = options.model;
        settings.exampleTraffic = true;
    }
    else
    {
        std::ifstream file(options.scenarioFile, std::ios::binary);
        ns3sched::Scenario message;
        if (!file || !message.ParseFromIstream(&file))
        {
            throw UserMistake(options.scenarioFile +
                              " holds no Scenario message: run a TOML file with `ns3sched sim`");
        }
        settings = ReadSettings(message);
    }
    for (const std::string& assignment : options.assignments)
    {
        const std::size_t equals = assignment.find('=');
        if (equals == std::string::npos)
        {
            throw UserMistake("--set takes KEY=VALUE, not " + assignment);
        }
        settings.values[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
    return settings;
}

void
ServeAgent(const Options& options)
{
    Ns3GymSession session(GatherSettings(options));
    ns3opengym::SimInitMsg init;
    init.set_simprocessid(getpid());
    session.DescribeSpaces(init);

    AgentLink link(options.agent);
    ns3sched::Request answer;
    link.Ask(init, answer);
    if (answer.version() != ns3sched::PLAIN_NS3GYM)
    {
        // Such an agent records what decides its episodes, and the environment's RngSeed is not in
        // it.
        RngSeedManager::SetSeed(1);
        ServeBatches(link, answer);
    }
    else if (!answer.stop())
    {
        Plan plan;
        plan.seed = options.seed == NO_SEED ? std::random_device()() : options.seed;
        plan.testPool = options.pool == "test";
        plan.pcapPrefix = options.pcapPrefix.empty() ? "" : options.pcapPrefix + '-';
        session.Serve(link, plan, RngSeedManager::GetRun());
    }
}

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
        plans[i].testPool = options.pool != "train";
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

int
Complain(const std::exception& error, int status)
{
    std::cerr << "ns3sched: " << error.what() << std::endl;
    return status;
}

} // namespace

int
main(int argc, char* argv[])
{
    int status = 0;
    try
    {
        const Options options = ParseOptions(argc, argv);
        WorldSimulatorImpl::Get();
        if (options.agent.empty())
        {
            PlayBaselines(options);
        }
        else
        {
            ServeAgent(options);
        }
    }
    catch (const UserMistake& mistake)
    {
        status = Complain(mistake, 2);
    }
    catch (const ClockOverflow& mistake)
    {
        status = Complain(mistake, 2);
    }
    catch (const std::exception& failure)
    {
        status = Complain(failure, 1);
    }
    Simulator::Destroy();
    return status;
}
