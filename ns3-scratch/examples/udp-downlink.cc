// SPDX-License-Identifier: GPL-2.0-or-later

// The downlink under ns-3's own IP stack: stock UDP clients on the access point send to a server on
// each user, and FlowMonitor counts what arrives beside the transmitter's own outcomes.

#include "ns3/command-line.h"
#include "ns3/downlink-helper.h"
#include "ns3/flow-monitor-helper.h"
#include "ns3/global-value.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/neighbor-cache-helper.h"
#include "ns3/scheduler-factory.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/udp-client-server-helper.h"
#include "ns3/uinteger.h"

#include <iostream>

using namespace ns3;

// An option of type string would end at a space in a folder's name.
static GlobalValue g_scheduler("scheduler",
                               "The downlink's scheduler.",
                               StringValue("ns3::DownlinkEdf"),
                               MakeStringChecker());

int
main(int argc, char* argv[])
{
    uint32_t userCount = 4;
    uint32_t packets = 500;
    CommandLine line(__FILE__);
    line.Usage("--scheduler takes a TypeId, such as ns3::TrainedScheduler[Folder=DIR].");
    line.AddValue("users", "how many", userCount);
    line.AddValue("packets", "for each user", packets);
    line.AddValue("deadline", "ns3::DeadlineNetDevice::DefaultDeadline");
    line.Parse(argc, argv);
    StringValue scheduler;
    g_scheduler.GetValue(scheduler);

    const NodeContainer accessPoint(1);
    const NodeContainer users(userCount);
    DownlinkHelper downlink(accessPoint.Get(0));
    for (uint32_t user = 0; user < userCount; ++user)
    {
        downlink.AddUser(users.Get(user));
    }
    downlink.GetTransmitter()->SetScheduler(sched::CreateScheduler(scheduler.Get()));
    downlink.GetChannel()->AssignStreams(0);

    InternetStackHelper internet;
    internet.SetIpv6StackInstall(false);
    internet.InstallAll();
    const auto interfaces =
        Ipv4AddressHelper("10.1.0.0", "255.255.0.0").Assign(downlink.GetDevices());
    NeighborCacheHelper().PopulateNeighborCache(interfaces);

    const uint16_t port = 9;
    const Time interval = MilliSeconds(10);
    UdpServerHelper(port).Install(users);
    for (uint32_t user = 0; user < userCount; ++user)
    {
        UdpClientHelper client(interfaces.GetAddress(user + 1), port);
        client.SetAttribute("MaxPackets", UintegerValue(packets));
        client.SetAttribute("Interval", TimeValue(interval));
        client.SetAttribute("PacketSize", UintegerValue(1400));
        client.Install(accessPoint).Start(MilliSeconds(1 + user));
    }

    FlowMonitorHelper flows;
    const auto monitor = flows.InstallAll();
    Simulator::Stop(interval * packets + Seconds(10));
    Simulator::Run();

    uint64_t sent = 0;
    uint64_t received = 0;
    for (const auto& flow : monitor->GetFlowStats())
    {
        sent += flow.second.txPackets;
        received += flow.second.rxPackets;
    }
    const OutcomeCounts& counts = downlink.GetTransmitter()->GetCounts();
    std::cout << "flow_monitor_sent " << sent << "\nflow_monitor_received " << received
              << "\noffered " << counts.offered << "\non_time " << counts.Get(Outcome::ON_TIME)
              << "\nlate " << counts.Get(Outcome::LATE) << "\nexpired "
              << counts.Get(Outcome::EXPIRED) << "\noverflow " << counts.Get(Outcome::OVERFLOWED)
              << std::endl;
    Simulator::Destroy();
    return 0;
}
