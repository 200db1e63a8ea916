// SPDX-License-Identifier: GPL-2.0-or-later

#include "suite.h"

#include "ns3/boolean.h"
#include "ns3/deadline-tag.h"
#include "ns3/downlink-helper.h"
#include "ns3/downlink-scheduler.h"
#include "ns3/node.h"
#include "ns3/simulator.h"
#include "ns3/streams-helper.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include <random>
#include <set>

using namespace ns3;

namespace
{

void
Send(const Ptr<NetDevice>& from, const Ptr<NetDevice>& to, uint32_t sizeBytes, const Time& deadline)
{
    const auto packet = Create<Packet>(sizeBytes);
    packet->AddPacketTag(DeadlineTag(deadline));
    from->Send(packet, to->GetAddress(), 0);
}

class QueueOrder : public TestCase
{
  public:
    QueueOrder()
        : TestCase("a queue in blocks agrees with a sorted set as it grows and drains")
    {
    }

    void DoRun() override
    {
        std::mt19937 random(1);
        DownlinkQueue queue;
        std::set<DownlinkPacket::Key> reference;
        for (int64_t step = 0; step < 8000; ++step)
        {
            if (reference.empty() || random() % 10 < (step < 3000 ? 8U : 3U))
            {
                DownlinkPacket packet{};
                packet.number = step;
                packet.deadlineNs = static_cast<int64_t>(random() % 500);
                queue.Insert(packet);
                reference.insert(packet.GetKey());
            }
            else
            {
                const std::size_t place = random() % 2 == 0 ? 0 : random() % reference.size();
                const auto key = std::next(reference.begin(), static_cast<int64_t>(place));
                NS_TEST_ASSERT_MSG_EQ(queue.At(place).number, key->second, "at step " << step);
                NS_TEST_ASSERT_MSG_EQ(queue.FindPlace(*key), place, "at step " << step);
                queue.Erase(place);
                reference.erase(key);
            }
            NS_TEST_ASSERT_MSG_EQ(queue.GetSize(), reference.size(), "at step " << step);
        }
    }
};

/// Counts the decisions at which the shortlist leads to another packet than the whole queue does.
class ShortlistAuditor : public DownlinkScheduler
{
  public:
    int shortened{0};
    int wrong{0};

  private:
    const DownlinkPacket* Select(const DownlinkNetDevice& device) override
    {
        const auto& shortlist = device.GetShortlist();
        shortened += shortlist.size() < device.GetNQueued() ? 1 : 0;
        const auto audit = [&](auto test, auto key) {
            const DownlinkPacket* quick = FindLeast(shortlist, test, key);
            const DownlinkPacket* slow = FindLeast(device, test, key);
            wrong +=
                (quick != nullptr ? quick->number : -1) != (slow != nullptr ? slow->number : -1)
                    ? 1
                    : 0;
            return slow;
        };
        const auto sendable = [](const DownlinkPacket& packet) { return packet.IsSendable(); };
        const auto feasible = [](const DownlinkPacket& packet) { return packet.feasible; };
        const auto deadline = [](const DownlinkPacket& packet) { return packet.deadlineNs; };
        audit(sendable, deadline);
        audit(sendable, [](const DownlinkPacket& packet) { return packet.number; });
        audit(feasible, [](const DownlinkPacket& packet) { return packet.airtimeNs; });
        return audit(feasible, deadline);
    }
};

class Shortlists : public TestCase
{
  public:
    Shortlists()
        : TestCase("a long queue's shortlist holds each baseline's choice")
    {
    }

    void DoRun() override
    {
        Check("10Mbps", "0bps", false);
        Check("10Mbps", "50kbps", true);
        Check("200Gbps", "1Mbps", false);
    }

    void Check(const std::string& goodRate, const std::string& badRate, bool sendLate)
    {
        DownlinkHelper downlink(CreateObject<Node>());
        const auto transmitter = downlink.GetTransmitter();
        const auto auditor = CreateObject<ShortlistAuditor>();
        transmitter->SetScheduler(auditor);
        transmitter->SetAttribute("BufferPackets", UintegerValue(1000));
        transmitter->SetAttribute("SendLatePackets", BooleanValue(sendLate));
        for (int user = 0; user < 3; ++user)
        {
            downlink.AddUser(CreateObject<Node>(),
                             CreateObjectWithAttributes<GilbertElliottLink>("GoodRate",
                                                                            StringValue(goodRate),
                                                                            "BadRate",
                                                                            StringValue(badRate)));
        }
        downlink.GetChannel()->AssignStreams(1);
        std::mt19937 random(2);
        for (int packet = 0; packet < 1200; ++packet)
        {
            Simulator::Schedule(MicroSeconds(random() % 300'000),
                                &Send,
                                transmitter,
                                downlink.GetDevices().Get(1 + random() % 3),
                                static_cast<uint32_t>(1 + random() % 2000),
                                MilliSeconds(1 + random() % 500));
        }
        Simulator::Run();
        NS_TEST_EXPECT_MSG_GT(auditor->shortened, 10, "decisions from a long queue");
        NS_TEST_EXPECT_MSG_EQ(auditor->wrong, 0, "choices that differ at " << badRate);
    }
};

class Mtu : public TestCase
{
  public:
    Mtu()
        : TestCase("a packet above the MTU is refused, and by default none is")
    {
    }

    void DoRun() override
    {
        DownlinkHelper downlink(CreateObject<Node>());
        const Address user = downlink.AddUser(CreateObject<Node>())->GetAddress();
        const auto device = downlink.GetTransmitter();
        NS_TEST_EXPECT_MSG_EQ(device->Send(Create<Packet>(100'000), user, 0), true, "no MTU");
        device->SetMtu(1500);
        NS_TEST_EXPECT_MSG_EQ(device->Send(Create<Packet>(1500), user, 0), true, "at the MTU");
        NS_TEST_EXPECT_MSG_EQ(device->Send(Create<Packet>(1501), user, 0), false, "above it");
        NS_TEST_EXPECT_MSG_EQ(device->GetCounts().offered, 2, "packets counted");
        Simulator::Run();
    }
};

class Streams : public TestCase
{
  public:
    Streams()
        : TestCase("the streams helper's devices deliver, and their events end with them")
    {
    }

    void DoRun() override
    {
        // One stream serves 90 bits a slot of 9 ms, so 45 bytes take four.
        const auto splits = std::make_shared<SplitTable>(1, std::vector{1.0}, 10'000, 9'000'000, 0);
        const StreamsHelper streams(CreateObject<Node>(), CreateObject<Node>(), splits);
        const auto transmitter = streams.GetTransmitter();
        for (int packet = 0; packet < 2; ++packet)
        {
            Send(transmitter, streams.GetDevices().Get(1), 45, MilliSeconds(36));
        }
        Simulator::Run();
        NS_TEST_EXPECT_MSG_EQ(transmitter->GetCounts().Get(Outcome::ON_TIME), 1, "the first");
        NS_TEST_EXPECT_MSG_EQ(transmitter->GetCounts().Get(Outcome::EXPIRED), 1, "the second");

        Send(transmitter, streams.GetDevices().Get(1), 1, MilliSeconds(36));
        transmitter->Dispose();
        Simulator::Run();
        NS_TEST_EXPECT_MSG_EQ(transmitter->GetCounts().Get(Outcome::ON_TIME), 1, "after disposal");
    }
};

Suite<QueueOrder, Shortlists, Mtu, Streams> g_suite("ns3sched-devices");

} // namespace
