// SPDX-License-Identifier: GPL-2.0-or-later

// A model of your own, whole: in each slot one user is sent its most urgent packet, which is lost
// with that user's probability and then stays queued.

#include "ns3/deadline-scenario.h"
#include "ns3/episode-progress.h"
#include "ns3/node.h"
#include "ns3/slot-noise.h"

#include <algorithm>
#include <map>

namespace erasure
{

using namespace ns3;

/// The noise. Whether a transmission is lost depends on the user and the slot, never on an action.
class ErasureChannel : public SlottedChannel
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            TypeId("erasure::ErasureChannel")
                .SetParent<SlottedChannel>()
                .AddAttribute("Slot",
                              "The time that a transmission takes.",
                              TimeValue(MilliSeconds(1)),
                              MakeTimeAccessor(&SlottedChannel::SetSlot, &SlottedChannel::GetSlot),
                              MakeTimeChecker());
        return tid;
    }

    explicit ErasureChannel(std::vector<double> loss)
        : m_loss(std::move(loss))
    {
    }

    const std::vector<double>& GetLoss() const
    {
        return m_loss;
    }

    bool IsLost(std::size_t user, int64_t slot) const
    {
        return m_noise[user].At(slot) < m_loss[user];
    }

    std::vector<Column> GetColumns() const override
    {
        return {{"lost", Column::FLAG}};
    }

  private:
    void RestartLinks(UniformRandomVariable& random, EpisodePool /* pool */) override
    {
        m_noise.clear();
        while (m_noise.size() < m_loss.size())
        {
            m_noise.emplace_back(random);
        }
    }

    void ReportLinks(int64_t slot) override
    {
        for (std::size_t user = 0; user < m_loss.size(); ++user)
        {
            Report(slot, user, {IsLost(user, slot) ? 1.0 : 0.0});
        }
    }

    std::vector<double> m_loss;
    std::vector<SlotNoise> m_noise;
};

/// The rules. Action i serves user i.
class ErasureNetDevice : public DeadlineNetDevice
{
  public:
    using Queue = std::multimap<int64_t, PacketRecord>; ///< by deadline

    explicit ErasureNetDevice(std::size_t users)
        : m_queues(users)
    {
    }

    const std::vector<Queue>& GetQueues() const
    {
        return m_queues;
    }

    ErasureChannel& GetLinks() const
    {
        return static_cast<ErasureChannel&>(GetSlottedChannel());
    }

    void ListAllowedActions(std::vector<uint32_t>& actions) const override
    {
        actions.clear();
        for (uint32_t user = 0; user < m_queues.size(); ++user)
        {
            if (!m_queues[user].empty())
            {
                actions.push_back(user);
            }
        }
    }

    int64_t GetPacketOf(uint32_t action) const override
    {
        return m_queues[action].empty() ? -1 : m_queues[action].begin()->second.number;
    }

    std::unique_ptr<DeadlineObserver> CreateObserver() const override;

  private:
    bool Enqueue(PacketRecord& record) override
    {
        m_queues[record.link].emplace(record.deadlineNs, record);
        return true;
    }

    void RemoveExpired(int64_t nowNs) override
    {
        for (Queue& queue : m_queues)
        {
            while (!queue.empty() && queue.begin()->first < nowNs + GetSlotNs())
            {
                Finish(queue.begin()->second, Outcome::EXPIRED, nowNs);
                queue.erase(queue.begin());
            }
        }
    }

    void RemoveAll() override
    {
        m_queues.assign(m_queues.size(), {});
    }

    bool HasPackets() const override
    {
        return std::any_of(m_queues.begin(), m_queues.end(), [](const Queue& queue) {
            return !queue.empty();
        });
    }

    int64_t Apply(uint32_t action) override
    {
        if (Queue& queue = m_queues[action]; !queue.empty())
        {
            PacketRecord& packet = queue.begin()->second;
            packet.startNs = packet.startNs < 0 ? GetDecisionNs() : packet.startNs;
            if (!GetLinks().IsLost(action, GetDecisionSlot()))
            {
                GetLinks().Transmit(packet, packet.link, GetSlotNs());
                queue.erase(queue.begin());
            }
        }
        return 1;
    }

    std::vector<Queue> m_queues;
};

/// What an agent sees: a row for each user.
class ErasureObserver : public DeadlineObserver
{
  public:
    using DeadlineObserver::DeadlineObserver;

    void Observe(const DeadlineNetDevice& transmitter,
                 float* header,
                 std::vector<float>& rows,
                 uint8_t* mask) const override
    {
        const auto& device = static_cast<const ErasureNetDevice&>(transmitter);
        header[0] =
            ns3sched::policy::GetProgress(device.GetCounts().offered, device.GetExpectedPackets());
        for (std::size_t user = 0; user < device.GetQueues().size(); ++user)
        {
            const auto& queue = device.GetQueues()[user];
            const int64_t tries = queue.empty() ? 0
                                                : (queue.begin()->first - device.GetDecisionNs()) /
                                                      device.GetSlotNs();
            rows.insert(rows.end(),
                        {static_cast<float>(queue.size()),
                         static_cast<float>(tries),
                         static_cast<float>(device.GetLinks().GetLoss()[user])});
            mask[user] = queue.empty() ? 0 : 1;
        }
    }
};

std::unique_ptr<DeadlineObserver>
ErasureNetDevice::CreateObserver() const
{
    DeadlineObserver::Layout layout;
    layout.model = "erasure";
    layout.slotNs = GetSlotNs();
    layout.packets = GetExpectedPackets();
    layout.links = layout.actions = layout.rows = m_queues.size();
    layout.headerFields = {ns3sched::policy::DescribeProgress()};
    layout.rowFields = {{"queued", "packets", "of this user"},
                        {"tries", "slots", "that its most urgent packet has left"},
                        {"loss", "probability", "of a transmission to this user", 1}};
    return std::make_unique<ErasureObserver>(layout);
}

/// A baseline: of the users with packets, the one that loses least.
class MostReliable : public DeadlineScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<MostReliable, DeadlineScheduler>("erasure::MostReliable");
        return tid;
    }

    uint32_t Decide(const DeadlineNetDevice& device) override
    {
        const auto& loss = Narrow<ErasureNetDevice>(device).GetLinks().GetLoss();
        device.ListAllowedActions(m_users);
        return *std::min_element(
            m_users.begin(),
            m_users.end(),
            [&](uint32_t left, uint32_t right) { return loss[left] < loss[right]; });
    }

  private:
    std::vector<uint32_t> m_users;
};

/// The keys of its scenario files, and the nodes that they describe.
class ErasureScenario : public sched::Scenario
{
  public:
    explicit ErasureScenario(const sched::SettingsTable& table)
        : Scenario(table, sched::TrafficSpec::AddKeys({"loss"}), ErasureChannel::GetTypeId()),
          m_loss(table.GetNumbers("loss", {0, 1}, {0.1, 0.5})),
          m_traffic(table, GetLoad(), {Distribution(200), {}, Distribution(100), Distribution(5)})
    {
    }

    sched::Network Build() const override
    {
        const auto channel = CreateObject<ErasureChannel>(m_loss);
        channel->SetSlot(NanoSeconds(GetSlotNs()));
        const auto transmitter = CreateObject<ErasureNetDevice>(m_loss.size());
        CreateObject<Node>()->AddDevice(transmitter);
        channel->SetTransmitter(transmitter);

        sched::Network network = AddTraffic(transmitter);
        for (std::size_t user = 0; user < m_loss.size(); ++user)
        {
            const auto receiver = CreateObject<OneWayNetDevice>();
            CreateObject<Node>()->AddDevice(receiver);
            channel->AddReceiver(receiver);
            AddFlow(network, m_traffic, receiver);
        }
        return network;
    }

  private:
    std::vector<Baseline> GetOwnBaselines() const override
    {
        return {{"most-reliable", MostReliable::GetTypeId().GetName()}};
    }

    std::vector<double> m_loss;
    sched::TrafficSpec m_traffic;
};

const bool g_registered = sched::Scenario::Register<ErasureScenario>("erasure");

} // namespace erasure
