// SPDX-License-Identifier: GPL-2.0-or-later

#include "gym/world-simulator-impl.h"

#include "ns3/simulator.h"
#include "ns3/test.h"

int
main(int argc, char* argv[])
{
    ns3::WorldSimulatorImpl::Get();
    const int status = ns3::TestRunner::Run(argc, argv);
    ns3::Simulator::Destroy();
    return status;
}
