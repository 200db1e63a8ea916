// SPDX-License-Identifier: GPL-2.0-or-later

#include "suite.h"

#include "ns3/node-list.h"
#include "ns3/raw-array.h"
#include "ns3/world-group.h"

#include <random>

using namespace ns3;
using namespace ns3::sched;

namespace
{

Settings
MakeSettings(std::map<std::string, std::string> values)
{
    Settings settings;
    settings.values = std::move(values);
    settings.values["packets"] = "40";
    settings.exampleTraffic = true;
    return settings;
}

ns3sched::Start
MakeStart(uint32_t worlds)
{
    ns3sched::Start start;
    for (uint32_t world = 0; world < worlds; ++world)
    {
        start.add_first_episodes(world);
    }
    start.set_stride(worlds);
    start.set_end_episode(World::MAX_EPISODES);
    start.set_autoreset(true);
    start.set_trace(true);
    start.set_watch_packet(5);
    start.add_watch_decisions(3);
    start.set_counterfactuals(true);
    return start;
}

class AnyActions : public TestCase
{
  public:
    AnyActions()
        : TestCase("under any actions and resets, each packet has one outcome and no node is added")
    {
    }

    void DoRun() override
    {
        Check({{"model", "downlink"}, {"load", "3"}, {"users.0.buffer_packets", "2"}});
        Check({{"model", "downlink"}, {"late_packets", "send"}, {"users.0.bad_mbps", "0"}});
        Check({{"model", "streams"}, {"fading", "clarke"}, {"streams", "3"}, {"load", "30"}});
    }

    void Check(const std::map<std::string, std::string>& values)
    {
        constexpr uint32_t WORLDS = 5;
        WorldGroup group(MakeSettings(values), WORLDS, WORLDS);
        const uint32_t nodes = NodeList::GetNNodes();
        ns3sched::Batch batch;
        group.Start(MakeStart(WORLDS), batch);
        std::mt19937 random(1);
        std::size_t episodes = 0;
        for (int step = 0; step < 3000; ++step)
        {
            std::array<int32_t, WORLDS> actions{};
            for (int32_t& action : actions)
            {
                action = static_cast<int32_t>(random() % group.GetLayout().actions());
                action = random() % 500 == 0 ? int32_t{ns3sched::NEXT_EPISODE} : action;
            }
            std::string bytes;
            AppendBytes(bytes, actions.data(), actions.size());
            batch.Clear();
            group.Step(bytes, batch);

            std::vector<std::array<int64_t, 9>> finished;
            ReadBytes(batch.finished(), finished);
            for (const auto& row : finished)
            {
                double reward = 0;
                std::memcpy(&reward, &row[8], sizeof(reward));
                NS_TEST_ASSERT_MSG_EQ(row[3] + row[4] + row[5] + row[6],
                                      40,
                                      "outcomes of episode " << row[1]);
                NS_TEST_ASSERT_MSG_EQ(reward, row[3] - 40, "reward of episode " << row[1]);
            }
            episodes += finished.size();
        }
        NS_TEST_EXPECT_MSG_GT(episodes, 5, "episodes that ended");
        NS_TEST_EXPECT_MSG_EQ(NodeList::GetNNodes(), nodes, "nodes after the resets");
    }
};

class DamagedStarts : public TestCase
{
  public:
    DamagedStarts()
        : TestCase("a start with a damaged byte is played or refused, and never crashes")
    {
    }

    void DoRun() override
    {
        WorldGroup group(MakeSettings({{"model", "downlink"}}), 2, 2);
        ns3sched::Start start = MakeStart(2);
        start.set_end_episode(4);
        start.set_baseline("last-chance[SpareSlots=2]");
        const std::string whole = start.SerializeAsString();
        int played = 0;
        int refused = 0;
        for (std::size_t bit = 0; bit < 7 * whole.size(); ++bit)
        {
            std::string damaged = whole;
            damaged[bit / 7] = static_cast<char>(damaged[bit / 7] ^ 1 << bit % 7);
            if (!start.ParseFromString(damaged))
            {
                continue;
            }
            start.clear_pcap_prefix();
            try
            {
                ns3sched::Batch batch;
                group.Start(start, batch);
                group.Step("", batch);
                ++played;
            }
            catch (const UserMistake&)
            {
                ++refused;
            }
            catch (const ProtocolError&)
            {
                ++refused;
            }
        }
        NS_TEST_EXPECT_MSG_GT(played, 10, "harmless changes");
        NS_TEST_EXPECT_MSG_GT(refused, 100, "harmful changes");
    }
};

Suite<AnyActions, DamagedStarts> g_suite("ns3sched-worlds");

} // namespace
