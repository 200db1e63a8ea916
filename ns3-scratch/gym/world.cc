// SPDX-License-Identifier: GPL-2.0-or-later

#include "world.h"

#include "../model/exact-math.h"
#include "../model/slot-noise.h"

#include "ns3/log.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/simulator.h"

namespace ns3
{

NS_LOG_COMPONENT_DEFINE("DeadlineWorld");

/// The transmitter's scheduler, which hands each decision to its world.
class World::Referee : public DeadlineScheduler
{
  public:
    explicit Referee(World* world)
        : m_world(world)
    {
    }

    std::optional<uint32_t> Decide(const DeadlineNetDevice& /* device */) override
    {
        return m_world->Decide();
    }

  private:
    World* m_world;
};

World::World(const Scenario& scenario)
    : m_rewardOnTime(scenario.RewardsOnTime()),
      m_simulator(WorldSimulatorImpl::MakeInner())
{
    WorldSimulatorImpl::Get().Select(PeekPointer(m_simulator));
    m_network = scenario.Build();
    m_network.transmitter->SetScheduler(CreateObject<Referee>(this));
    // Initializes the nodes, and stops short of starting the application, which Begin does.
    Simulator::Stop(Time(0));
    m_simulator->Run();
}

World::~World()
{
    WorldSimulatorImpl::Get().Select(nullptr);
}

void
World::Abandon()
{
    m_playing = false;
    m_recorder.reset();
    m_watch.reset();
    m_capture.reset();
}

void
World::Begin(const Plan& plan, uint64_t episode, Intervention intervention)
{
    Abandon();
    // Nodes are kept, since ns-3 never forgets one; a new simulator drops all their events.
    const auto simulator = WorldSimulatorImpl::MakeInner();
    WorldSimulatorImpl::Get().Select(PeekPointer(simulator));
    m_simulator = simulator;
    NS_LOG_INFO("episode " << episode << " of seed " << plan.seed);

    // A new scheduler too, so that nothing it remembers can tie one episode to another.
    m_baseline = plan.baseline ? plan.baseline->Create<DeadlineScheduler>() : nullptr;
    AssignStreams(plan, episode);
    if (plan.trace)
    {
        m_recorder = std::make_unique<TraceRecorder>(m_network, episode);
    }
    if (plan.watchPacket >= 0)
    {
        m_watch = std::make_unique<PacketWatch>(m_network,
                                                plan.watchPacket,
                                                plan.watchDecisions,
                                                m_baseline ? UINT32_MAX : plan.agentActions);
    }
    if (!plan.pcapPrefix.empty())
    {
        const std::string path = plan.pcapPrefix + "episode-" + std::to_string(episode) + ".pcap";
        m_capture = std::make_unique<CaptureFile>(m_network.transmitter, path);
    }
    m_intervention = intervention;
    m_decisions = 0;
    m_pins = plan.pins;
    m_countsBeforeStep = {};
    m_network.transmitter->Restart(plan.pool);
    m_network.traffic->Restart(plan.pool);
    m_playing = true;
    if (!m_baseline)
    {
        Run();
    }
}

void
World::AssignStreams(const Plan& plan, uint64_t episode)
{
    // Nearby values of ns-3's own seed give correlated draws, so that stays fixed, and the user's
    // picks a block of streams instead. A stream's number is: pool, 48 bits of seed, 14 of index.
    constexpr int SEED_BITS = 48;
    constexpr int INDEX_BITS = 14;
    const uint64_t seed =
        plan.seed >> SEED_BITS == 0 ? plan.seed : MixBits(plan.seed) >> (64 - SEED_BITS);
    const uint64_t pool = plan.pool == Pool::TEST ? 1 : 0;
    auto stream = static_cast<int64_t>((pool << SEED_BITS | seed) << INDEX_BITS);

    RngSeedManager::SetRun(episode);
    stream += m_network.channel->AssignStreams(stream);
    stream += m_network.traffic->AssignFlowStreams(stream);
    if (m_baseline)
    {
        m_baseline->AssignStreams(stream);
    }
}

std::optional<uint32_t>
World::Decide()
{
    const int64_t slot = m_network.transmitter->GetDecisionSlot();
    if (m_decisions > 0)
    {
        CloseStep(slot);
    }
    if (!m_baseline || GetWork() >= m_workLimit)
    {
        m_stopped = true;
        m_simulator->Stop();
    }
    if (!m_baseline)
    {
        return std::nullopt;
    }
    return OpenStep(m_baseline->Decide(*m_network.transmitter).value_or(0), slot);
}

uint32_t
World::OpenStep(uint32_t action, int64_t slot)
{
    m_stepSlot = slot;
    const int64_t decision = m_decisions++;
    if (const auto pin = m_pins.find(decision); pin != m_pins.end())
    {
        action = pin->second;
    }
    if (decision == m_intervention.decision && action != m_intervention.action)
    {
        action = m_intervention.action;
        m_pins.clear();
    }
    return action;
}

void
World::CloseStep(int64_t slot)
{
    const OutcomeCounts& counts = m_network.transmitter->GetCounts();
    const int64_t missed = counts.GetMisses() - m_countsBeforeStep.GetMisses();
    const int64_t onTime = counts.Get(Outcome::ON_TIME) - m_countsBeforeStep.Get(Outcome::ON_TIME);
    m_step = {std::max<int64_t>(slot - m_stepSlot, 1),
              onTime + missed,
              missed,
              static_cast<float>(m_rewardOnTime ? onTime : -missed)};
    m_countsBeforeStep = counts;
    if (m_recorder)
    {
        m_recorder->RecordReward(m_step.reward);
    }
}

void
World::Run()
{
    m_stopped = false;
    m_playing = false; // and stays so if an event throws
    m_simulator->Run();
    m_playing = true;
    // An agent is owed one decision even in an episode that has none; Act then ends it.
    if (!m_stopped && (m_baseline || m_decisions > 0))
    {
        Finish();
    }
}

void
World::Finish()
{
    const int64_t endSlot =
        CeilDivide(m_simulator->Now().GetNanoSeconds(), m_network.transmitter->GetSlotNs());
    if (m_decisions == 0)
    {
        OpenStep(0, endSlot);
        if (m_recorder)
        {
            m_recorder->RecordDecision(endSlot, 0, -1);
        }
    }
    CloseStep(endSlot);
    m_network.channel->ReportThrough(endSlot);
    m_playing = false;
    if (m_capture)
    {
        m_capture->Close();
    }
}

World::Step
World::Act(uint32_t action)
{
    NS_ASSERT(m_playing && !m_baseline);
    WorldSimulatorImpl::Get().Select(PeekPointer(m_simulator));
    if (m_stopped)
    {
        m_network.transmitter->Act(OpenStep(action, m_network.transmitter->GetDecisionSlot()));
        Run();
    }
    else
    {
        Finish();
    }
    return m_step;
}

int64_t
World::Play(int64_t work)
{
    NS_ASSERT(m_playing && m_baseline);
    WorldSimulatorImpl::Get().Select(PeekPointer(m_simulator));
    const int64_t before = GetWork();
    m_workLimit = before + work;
    Run();
    return GetWork() - before;
}

int64_t
World::GetWork() const
{
    // A trace row costs a fraction of a decision, but must count: the rows are held in memory.
    const auto rows = static_cast<int64_t>(m_recorder ? m_recorder->GetNRows() : 0);
    return m_decisions + m_network.transmitter->GetCounts().offered + rows / 4;
}

void
World::Prefetch() const
{
    // Hundreds of worlds overflow the cache, and a step is a chain of pointers that each miss it.
    // A world's objects were made one after another, so they follow its transmitter on the heap.
    constexpr std::size_t LINE_BYTES = 64;
    const auto fetch = [](const void* first, std::size_t bytes) {
        for (std::size_t offset = 0; offset < bytes; offset += LINE_BYTES)
        {
            __builtin_prefetch(static_cast<const char*>(first) + offset);
            asm volatile(""); // or GCC takes the loop for one without effect, and drops it
        }
    };
    fetch(PeekPointer(m_simulator), sizeof(DefaultSimulatorImpl));
    fetch(PeekPointer(m_network.channel), 4 * LINE_BYTES);
    fetch(PeekPointer(m_network.transmitter), 128 * LINE_BYTES);
}

bool
World::IsPlaying() const
{
    return m_playing;
}

const Network&
World::GetNetwork() const
{
    return m_network;
}

int64_t
World::GetDecisions() const
{
    return m_decisions;
}

double
World::GetTotalReward() const
{
    const OutcomeCounts& counts = m_network.transmitter->GetCounts();
    return static_cast<double>(m_rewardOnTime ? counts.Get(Outcome::ON_TIME) : -counts.GetMisses());
}

TraceRecorder*
World::GetRecorder() const
{
    return m_recorder.get();
}

const PacketWatch*
World::GetWatch() const
{
    return m_watch.get();
}

} // namespace ns3
