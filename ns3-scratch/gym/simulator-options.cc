// SPDX-License-Identifier: GPL-2.0-or-later

#include "simulator-options.h"

#include "message-conversions.h"
#include "world.h"

#include "ns3/command-line.h"
#include "ns3/rng-seed-manager.h"

#include <fstream>

namespace ns3::sched
{

Options
ParseOptions(int argc, char* argv[])
{
    Options options;
    options.model = Scenario::GetDefaultModel();
    // The run number is the episode's, and those count from 0 where ns-3's default is 1.
    if (RngSeedManager::GetRun() == 1)
    {
        RngSeedManager::SetRun(0);
    }
    CommandLine line("ns3sched");
    line.Usage(
        "Schedules packets with deadlines over wireless links.\n"
        "Plays the baselines and prints their outcomes, or serves an agent if one is named.\n"
        "A scenario key that is left out takes the matching attribute's default: see\n"
        "--PrintGroup=Ns3Sched. --RngRun is the first episode.");
    line.AddValue("model", ListChoices(Scenario::ListModels()), options.model);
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

} // namespace ns3::sched
