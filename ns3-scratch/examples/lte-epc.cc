// SPDX-License-Identifier: GPL-2.0-or-later

// An ordinary LTE program, with the EPC and UDP applications, whose downlink one of our schedulers
// runs. A remote host sends to each UE, and FlowMonitor counts what arrives.

#include "ns3/command-line.h"
#include "ns3/flow-monitor-helper.h"
#include "ns3/global-value.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/ipv4-static-routing-helper.h"
#include "ns3/lte-cell-helper.h"
#include "ns3/mobility-helper.h"
#include "ns3/point-to-point-epc-helper.h"
#include "ns3/point-to-point-helper.h"
#include "ns3/scheduler-factory.h"
#include "ns3/string.h"
#include "ns3/udp-client-server-helper.h"
#include "ns3/uinteger.h"

#include <iostream>

using namespace ns3;

// An option of type string would end at a space in a folder's name.
static GlobalValue g_scheduler("scheduler",
                               "The downlink's scheduler.",
                               StringValue("ns3::CellAirtimeSlack"),
                               MakeStringChecker());

int
main(int argc, char* argv[])
{
    uint32_t userCount = 4;
    uint32_t packets = 200;
    CommandLine line(__FILE__);
    line.Usage("--scheduler takes a TypeId, such as ns3::TrainedScheduler[Folder=DIR].");
    line.AddValue("users", "how many, each 1 km further out", userCount);
    line.AddValue("packets", "for each user", packets);
    line.Parse(argc, argv);
    StringValue scheduler;
    g_scheduler.GetValue(scheduler);

    const auto lte = CreateObject<LteHelper>();
    const auto epc = CreateObject<PointToPointEpcHelper>();
    LteCellAir::Configure(*lte);
    lte->SetEpcHelper(epc);

    const NodeContainer host(1);
    const NodeContainer baseStation(1);
    const NodeContainer users(userCount);
    MobilityHelper places;
    places.SetPositionAllocator("ns3::GridPositionAllocator",
                                "DeltaX",
                                StringValue("1000"),
                                "GridWidth",
                                UintegerValue(userCount + 1));
    places.Install(NodeContainer(baseStation, users));
    const auto enb = lte->InstallEnbDevice(baseStation).Get(0);
    const auto ues = lte->InstallUeDevice(users);

    // These two lines and Configure are all that this program adds.
    const LteCellHelper cell(enb, ues, MilliSeconds(15));
    cell.GetTransmitter()->SetScheduler(sched::CreateScheduler(scheduler.Get()));

    InternetStackHelper().Install(NodeContainer(host, users));
    PointToPointHelper wire;
    wire.SetDeviceAttribute("DataRate", StringValue("10Gbps"));
    Ipv4AddressHelper("1.0.0.0", "255.0.0.0").Assign(wire.Install(epc->GetPgwNode(), host.Get(0)));
    Ipv4StaticRoutingHelper()
        .GetStaticRouting(host.Get(0)->GetObject<Ipv4>())
        ->AddNetworkRouteTo("7.0.0.0", "255.0.0.0", 1);
    const auto addresses = epc->AssignUeIpv4Address(ues);
    lte->Attach(ues, enb);

    const uint16_t port = 9;
    const Time start = MilliSeconds(200);
    const Time interval = MilliSeconds(4);
    UdpServerHelper(port).Install(users);
    for (uint32_t user = 0; user < userCount; ++user)
    {
        UdpClientHelper client(addresses.GetAddress(user), port);
        client.SetAttribute("MaxPackets", UintegerValue(packets));
        client.SetAttribute("Interval", TimeValue(interval));
        client.SetAttribute("PacketSize", UintegerValue(1400));
        client.Install(host).Start(start + MilliSeconds(user));
    }

    FlowMonitorHelper flows;
    const auto monitor = flows.Install(NodeContainer(host, users));
    Simulator::Stop(start + interval * packets + MilliSeconds(200));
    Simulator::Run();

    uint64_t sent = 0;
    uint64_t received = 0;
    for (const auto& flow : monitor->GetFlowStats())
    {
        sent += flow.second.txPackets;
        received += flow.second.rxPackets;
    }
    const OutcomeCounts& counts = cell.GetTransmitter()->GetCounts();
    std::cout << "flow_monitor_sent " << sent << "\nflow_monitor_received " << received
              << "\noffered " << counts.offered << "\non_time " << counts.Get(Outcome::ON_TIME)
              << "\nlate " << counts.Get(Outcome::LATE) << "\nexpired "
              << counts.Get(Outcome::EXPIRED) << std::endl;
    Simulator::Destroy();
    return 0;
}
