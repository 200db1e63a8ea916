// SPDX-License-Identifier: GPL-2.0-or-later

#include "ns3/simulator.h"
#include "ns3/test.h"
#include "ns3/world-simulator-impl.h"

int
main(int argc, char* argv[])
{
    ns3::sched::WorldSimulatorImpl::Get();
    const int status = ns3::TestRunner::Run(argc, argv);
    ns3::Simulator::Destroy();
    return status;
}
