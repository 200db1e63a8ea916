// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-observation.h"
#include "trained-policy.h"

#include <iostream>

using namespace ns3sched::policy;

int
main(int argc, char** argv)
try
{
    constexpr int64_t MS = 1'000'000;
    // Buffer; good and bad bit/s; chances of turning bad and good; packets/s, bytes, deadline.
    const DownlinkUser user{10, 10e6, 2e6, 0.2, 0.3, 75, 1500, 17.5 * MS};
    const DownlinkSetup setup{MS, {user, user, user, user}};
    TrainedPolicy policy(TrainedAgent::Load(argc > 1 ? argv[1] : "."), DescribeDownlink(setup));
    DownlinkQueueObserver observer(setup);

    // By deadline: user, bytes, arrival, deadline, airtime now, good link, free places.
    const std::vector<WaitingPacket> queue{{0, 2500, 95 * MS, 115 * MS, 10 * MS, false, 9},
                                           {1, 1250, 99 * MS, 116 * MS, 1 * MS, true, 9}};
    const uint32_t action = policy.Act(observer.Observe(100 * MS, 30, queue));
    std::cout << (action == 0 ? "wait" : "send packet " + std::to_string(action - 1)) << '\n';
}
catch (const std::exception& error)
{
    std::cerr << error.what() << '\n';
    return 2;
}
