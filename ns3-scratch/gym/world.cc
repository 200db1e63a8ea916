// SPDX-License-Identifier: GPL-2.0-or-later

#include "world.h"

#include "ns3/exact-math.h"
#include "ns3/log.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/simulator.h"
#include "ns3/slot-noise.h"

namespace ns3::sched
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

    uint32_t Decide(const DeadlineNetDevice& /* device */) override
    {
        return m_world->Decide();
    }

  private:
    World* m_world;
};

World::World(const Scenario& scenario)
{
    WorldSimulatorImpl::Get().Select(&m_clock);
    m_network = scenario.Build();
    m_network.transmitter->SetScheduler(CreateObject<Referee>(this));
    // Initializes the nodes, and stops short of starting the application, which Begin does.
    Simulator::Stop(Time(0));
    m_clock.Run();
}

World::~World()
{
    m_network.transmitter->SetScheduler(nullptr);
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
World::Begin(const Plan& plan, uint64_t episode, const Variation& variation)
{
    Abandon();
    // Nodes are kept, since ns-3 never forgets one.
    m_clock.Reset();
    WorldSimulatorImpl::Get().Select(&m_clock);
    NS_LOG_INFO("episode " << episode << " of seed " << plan.seed);

    // A new scheduler too, so that nothing it remembers can tie one episode to another.
    m_baseline = plan.baseline ? plan.baseline() : nullptr;
    const auto& advisers = plan.advisers;
    m_adviser = advisers.empty() ? nullptr : advisers[MixBits(episode) % advisers.size()]();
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
                                                plan.watchedActions);
    }
    if (!plan.pcapPrefix.empty())
    {
        const std::string path = plan.pcapPrefix + "episode-" + std::to_string(episode) + ".pcap";
        m_capture = std::make_unique<CaptureFile>(m_network.transmitter, path);
    }
    m_intervention = variation.intervention;
    m_headStart = m_adviser ? variation.headStart : 0;
    m_decisions = 0;
    m_pins = plan.pins;

    if (m_baseline)
    {
        m_baseline->PrepareEpisode(*m_network.transmitter);
    }
    m_network.transmitter->Restart(plan.pool);
    m_network.traffic->Restart(plan.pool, variation.load);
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
    const uint64_t pool = plan.pool == EpisodePool::TEST ? 1 : 0;
    auto stream = static_cast<int64_t>((pool << SEED_BITS | seed) << INDEX_BITS);

    RngSeedManager::SetRun(episode);
    stream += m_network.channel->AssignStreams(stream);
    stream += m_network.traffic->AssignFlowStreams(stream);
    if (const auto& scheduler = m_baseline ? m_baseline : m_adviser)
    {
        scheduler->AssignStreams(stream);
    }
}

uint32_t
World::Decide()
{
    const int64_t slot = m_network.transmitter->GetDecisionSlot();
    if (m_decisions > 0)
    {
        CloseStep(slot);
    }
    if (m_headStart > 0 && m_network.transmitter->GetCounts().offered < m_headStart)
    {
        return OpenStep(m_adviser->Decide(*m_network.transmitter), slot);
    }
    if (!m_baseline || GetWork() >= m_workLimit)
    {
        m_stopped = true;
        m_clock.Stop();
    }
    if (!m_baseline)
    {
        return DeadlineScheduler::DEFERRED;
    }
    return OpenStep(m_baseline->Decide(*m_network.transmitter), slot);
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
    m_step = {slot - m_stepSlot,
              static_cast<float>(m_network.transmitter->GetReward(GetLedger().TakeRecentWorth()))};
    if (m_recorder)
    {
        m_recorder->RecordReward(m_step.reward);
    }
}

void
World::Run()
{
    m_stopped = false;
    m_clock.Run();
    CheckForMistakes();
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
        CeilDivide(m_network.transmitter->GetNowNs(), m_network.transmitter->GetSlotNs());
    if (m_decisions == 0)
    {
        OpenStep(0, endSlot);
        if (m_recorder)
        {
            m_recorder->RecordDecision(endSlot, 0, -1);
        }
    }
    CloseStep(std::max(endSlot, m_stepSlot + 1));
    m_network.channel->ReportThrough(endSlot);
    m_playing = false;
    if (m_capture)
    {
        m_capture->Close();
    }
    CheckForMistakes();
}

void
World::CheckForMistakes()
{
    std::string mistake;
    if (m_network.traffic->IsOutOfTime())
    {
        mistake = TOO_LONG_FOR_THE_CLOCK;
    }
    else if (m_recorder && m_network.channel->HasStoppedReporting())
    {
        mistake = "a trace holds at most " + std::to_string(SlottedChannel::MOST_REPORTS_AT_ONCE) +
                  " channel rows from one decision to the next: use a longer slot_ms, or no trace";
    }
    else if (m_capture)
    {
        mistake = m_capture->GetFailure();
    }
    if (!mistake.empty())
    {
        Abandon();
        throw UserMistake(mistake);
    }
}

World::Step
World::Act(uint32_t action)
{
    NS_ASSERT(m_playing && !m_baseline);
    WorldSimulatorImpl::Get().Select(&m_clock);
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

uint32_t
World::Advise()
{
    WorldSimulatorImpl::Get().Select(&m_clock);
    const DeadlineNetDevice& device = *m_network.transmitter;
    return m_playing && m_stopped ? device.GetNearestAgentAction(m_adviser->Decide(device)) : 0;
}

int64_t
World::Play(int64_t work)
{
    NS_ASSERT(m_playing && m_baseline);
    WorldSimulatorImpl::Get().Select(&m_clock);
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

int64_t
World::GetDecisions() const
{
    return m_decisions;
}

double
World::GetTotalReward() const
{
    return m_network.transmitter->GetReward(GetTransmitter().GetLedger().GetTotalWorth());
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

} // namespace ns3::sched
