// SPDX-License-Identifier: GPL-2.0-or-later

#include "ns3/baseline-session.h"
#include "ns3/batch-session.h"
#include "ns3/ns3gym-session.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/simulator.h"

#include <csignal>
#include <iostream>
#include <random>
#include <unistd.h>

using namespace ns3;
using namespace ns3::sched;

namespace
{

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
        plan.pool = options.pool == "test" ? EpisodePool::TEST : EpisodePool::TRAIN;
        plan.pcapPrefix = options.pcapPrefix.empty() ? "" : options.pcapPrefix + '-';
        session.Serve(link, plan, RngSeedManager::GetRun());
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
    // The first process of a container gets no signal that it does not handle.
    if (getpid() == 1)
    {
        for (const int number : {SIGINT, SIGTERM})
        {
            std::signal(number, [](int received) { _exit(128 + received); });
        }
    }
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
    catch (const std::exception& failure)
    {
        status = Complain(failure, 1);
    }
    Simulator::Destroy();
    return status;
}
