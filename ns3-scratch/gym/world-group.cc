// SPDX-License-Identifier: GPL-2.0-or-later

#include "world-group.h"

#include "message-conversions.h"
#include "raw-array.h"

namespace ns3::sched
{
namespace
{

constexpr uint64_t MAX_WORLDS = 65536;
constexpr uint64_t MAX_WORLD_PROCESSES = 32;
constexpr uint64_t MAX_WORLD_LINKS = 524288;
constexpr double MAX_LOAD = 100;
constexpr uint64_t MAX_BATCH_NUMBERS = uint64_t{1} << 27;

/// A baseline reports back after about 20 ms, which bounds its trace's memory and its silence.
constexpr int64_t BASELINE_WORK = 100'000;

/// A world holds its trace rows to the episode's end, so that they lie together, or up to this
/// many. Worlds differ, or long episodes would have them all flush into one huge message.
std::size_t
GetRowsToHold(std::size_t world, std::size_t worlds)
{
    const std::size_t share = std::min<std::size_t>(32768, 1'048'576 / worlds);
    return share + share * world / worlds;
}

uint32_t
CheckSize(uint64_t worlds, uint64_t worldsInAll, const ns3sched::Layout& layout, bool ownProcesses)
{
    if (ownProcesses && worlds > 1)
    {
        throw UserMistake("worlds: on a real stack, a simulator holds only one");
    }
    const uint64_t numbers = uint64_t{layout.rows()} * layout.row_fields_size() + layout.actions();
    const uint64_t most = std::min({ownProcesses ? MAX_WORLD_PROCESSES : MAX_WORLDS,
                                    MAX_WORLD_LINKS / std::max(layout.links(), 1U),
                                    MAX_BATCH_NUMBERS / numbers});
    if (worlds < 1 || std::max(worlds, worldsInAll) > most)
    {
        throw UserMistake("worlds: must be from 1 to " + std::to_string(most) +
                          (ownProcesses ? " on a real stack, not "
                                        : " with this many users, streams and actions, not ") +
                          std::to_string(std::max(worlds, worldsInAll)));
    }
    return most;
}

BatchBuilder
MakeBuilder(World& world, bool wide)
{
    const DeadlineNetDevice& device = world.GetTransmitter();
    return {wide ? device.CreateWideObserver() : device.CreateObserver(),
            world.GetLedger().GetClasses().size()};
}

} // namespace

WorldGroup::WorldGroup(Settings settings, uint32_t worlds, uint32_t worldsInAll, bool wide)
    : m_scenario(Scenario::Read(settings)),
      m_builder(MakeBuilder(m_worlds.emplace_back(*m_scenario), wide))
{
    WriteLayout(m_builder.GetLayout(), m_layout);
    m_layout.set_most_worlds(
        CheckSize(worlds, worldsInAll, m_layout, m_scenario->NeedsOwnProcess()));
    m_layout.mutable_defaults()->insert(settings.defaults.begin(), settings.defaults.end());
    for (const Scenario::Baseline& baseline : m_scenario->GetBaselines())
    {
        WriteBaseline(baseline, m_layout);
    }
    WriteClasses(m_worlds.front().GetLedger(), m_layout);
    while (m_worlds.size() < worlds)
    {
        m_worlds.emplace_back(*m_scenario);
    }
}

const ns3sched::Layout&
WorldGroup::GetLayout() const
{
    return m_layout;
}

Plan
WorldGroup::ReadPlan(const ns3sched::Start& start) const
{
    const auto worlds = static_cast<int>(m_worlds.size());
    const auto fits = [&](int entries) { return entries == 0 || entries == worlds; };
    if (start.first_episodes_size() != worlds || !fits(start.interventions_size()) ||
        !fits(start.loads_size()) || !fits(start.head_starts_size()))
    {
        throw ProtocolError("malformed message: a start needs an entry for each world");
    }
    if (start.end_episode() > World::MAX_EPISODES || start.stride() > World::MAX_EPISODES ||
        (start.autoreset() && start.stride() == 0))
    {
        throw ProtocolError("malformed message: episodes must advance, and stay below 2^51");
    }
    if (!std::all_of(start.loads().begin(), start.loads().end(), [](double load) {
            return load >= 1 && load <= MAX_LOAD;
        }))
    {
        throw ProtocolError("malformed message: a world's load must be from 1 to 100");
    }
    const DeadlineNetDevice& device = m_worlds.front().GetTransmitter();
    const bool anyAction =
        (!start.baseline().empty() || start.has_trained()) && device.TakesAnyAction();
    for (const auto* changes : {&start.interventions(), &start.pins()})
    {
        for (const ns3sched::Intervention& change : *changes)
        {
            if (change.action() >= m_layout.actions() && !anyAction)
            {
                throw UserMistake("there is no action " + std::to_string(change.action()));
            }
        }
    }
    if (start.watch_packet() >= m_layout.packets())
    {
        throw UserMistake("packets are numbered from 0 to " +
                          std::to_string(m_layout.packets() - 1));
    }

    Plan plan;
    plan.seed = start.seed();
    plan.pool = start.test_pool() ? EpisodePool::TEST : EpisodePool::TRAIN;
    plan.watchedActions = anyAction ? UINT32_MAX : m_layout.actions();
    plan.trace = start.trace();
    plan.pcapPrefix = start.pcap_prefix();
    plan.watchPacket = start.watch_packet();
    plan.watchDecisions.assign(start.watch_decisions().begin(), start.watch_decisions().end());
    std::sort(plan.watchDecisions.begin(), plan.watchDecisions.end());
    for (const ns3sched::Intervention& pin : start.pins())
    {
        plan.pins[pin.decision()] = pin.action();
    }
    if (!start.baseline().empty())
    {
        plan.baseline = MakeSchedulerSource(*m_scenario, device, start.baseline());
    }
    else if (start.has_trained())
    {
        plan.baseline = ShareScheduler(ReadTrained(start.trained()), device);
    }
    else
    {
        for (const std::string& adviser : start.advisers())
        {
            plan.advisers.push_back(MakeSchedulerSource(*m_scenario, device, adviser));
        }
    }
    return plan;
}

void
WorldGroup::SetWeights(const std::vector<double>& weights)
{
    if (!weights.empty() && static_cast<int>(weights.size()) != m_layout.classes_size())
    {
        throw ProtocolError("malformed message: weights must be one for each class");
    }
    if (weights != m_weights)
    {
        m_weights = weights;
        for (World& world : m_worlds)
        {
            world.GetLedger().SetRewardWeights(weights);
        }
    }
}

void
WorldGroup::Start(const ns3sched::Start& start, ns3sched::Batch& batch)
{
    m_plan = ReadPlan(start);
    m_start = start;
    m_episodes.assign(start.first_episodes().begin(), start.first_episodes().end());
    Clear(m_worlds.size());
    for (std::size_t world = 0; world < m_worlds.size(); ++world)
    {
        const int64_t headStart =
            start.head_starts().empty() ? 0 : start.head_starts(static_cast<int>(world));
        BeginEpisode(world, m_episodes[world], headStart);
        if (headStart > 0 && !m_worlds[world].IsPlaying())
        {
            BeginEpisode(world, m_episodes[world]); // The adviser left no decision.
        }
        else if (headStart > 0)
        {
            m_builder.TakeTallies(world, m_worlds[world]);
        }
        m_builder.Observe(world, m_worlds[world]);
        m_builder.GetStatus(world).action = m_plan.advisers.empty() ? 0 : m_worlds[world].Advise();
    }
    m_builder.Pack(batch);
}

void
WorldGroup::Step(const std::string& actions, ns3sched::Batch& batch, bool advise)
{
    ReadBytes(actions, m_actions);
    if (m_episodes.size() != m_worlds.size() ||
        m_actions.size() != (m_plan.baseline ? 0 : m_worlds.size()))
    {
        throw ProtocolError("malformed message: a step follows a start, with an action for each "
                            "world unless a baseline decides");
    }
    Clear(m_worlds.size());
    for (std::size_t world = 0; world < m_worlds.size(); ++world)
    {
        if (m_plan.baseline)
        {
            PlayBaseline(world, batch);
        }
        else
        {
            StepAgent(world, world, m_actions[world], batch);
        }
        m_builder.Observe(world, m_worlds[world]);
        if (advise && !m_plan.advisers.empty())
        {
            m_builder.GetStatus(world).action = m_worlds[world].Advise();
        }
    }
    m_builder.Pack(batch);
}

void
WorldGroup::Explore(const ns3sched::Exploration& exploration, ns3sched::Batch& batch)
{
    namespace policy = ns3sched::policy;
    const policy::NetworkKind& kind = policy::GetNetwork(m_layout.model(), exploration.network());
    const auto shapes = kind.GetShapes(m_builder.GetLayout(), exploration.width());
    double weightCount = 0;
    for (const policy::LayerShape& shape : shapes)
    {
        weightCount += static_cast<double>(shape.outputs) * static_cast<double>(shape.inputs + 1);
    }
    ReadBytes(exploration.weights(), m_networkWeights);
    const int steps = exploration.draws_size();
    if (m_episodes.size() != 1 || m_plan.baseline ||
        steps > static_cast<int>(m_layout.most_worlds()) || exploration.width() == 0 ||
        weightCount != static_cast<double>(m_networkWeights.size()))
    {
        throw ProtocolError("malformed message: an exploration follows an agent's start in a lone "
                            "world, with all of a network's weights");
    }
    if (!m_explorer || m_explorer->network != exploration.network())
    {
        m_explorer = std::make_unique<Explorer>(
            Explorer{exploration.network(), {kind, m_builder.GetLayout()}});
    }
    const policy::Weights weights = policy::UnpackWeights(shapes, m_networkWeights.data());

    Clear(1 + steps);
    policy::Observation observation = m_builder.Observe(0, m_worlds.front());
    for (int entry = 1; entry <= steps; ++entry)
    {
        const uint32_t action =
            m_explorer->scorer.Sample(weights, observation, exploration.draws(entry - 1));
        m_builder.GetStatus(entry).action = action;
        StepAgent(0, entry, static_cast<int32_t>(action), batch);
        observation = m_builder.Observe(entry, m_worlds.front());
    }
    m_builder.Pack(batch);
}

void
WorldGroup::Clear(std::size_t entries)
{
    m_builder.Clear(entries, !m_plan.baseline, m_start.counterfactuals());
}

void
WorldGroup::BeginEpisode(std::size_t world, uint64_t episode, int64_t headStart)
{
    m_episodes[world] = std::min(episode, m_start.end_episode());
    if (episode >= m_start.end_episode())
    {
        m_worlds[world].Abandon();
        return;
    }
    const auto index = static_cast<int>(world);
    Variation variation{{}, m_start.loads().empty() ? 1 : m_start.loads(index), headStart};
    if (m_start.interventions_size() > 0)
    {
        const ns3sched::Intervention& message = m_start.interventions(index);
        variation.intervention = {message.decision(), message.action()};
    }
    m_worlds[world].Begin(m_plan, episode, variation);
}

double
WorldGroup::PriceQueues(const World& world) const
{
    const double price = m_start.queue_price();
    return price != 0 && world.IsPlaying() ? price * world.GetTransmitter().WeighQueues() : 0;
}

void
WorldGroup::StepAgent(std::size_t world, std::size_t entry, int32_t action, ns3sched::Batch& batch)
{
    if (action == ns3sched::NEXT_EPISODE)
    {
        BeginEpisode(world, m_episodes[world] + m_start.stride());
        return;
    }
    CheckAction(m_builder.GetLayout(), action);
    World& playing = m_worlds[world];
    if (playing.IsPlaying())
    {
        m_builder.Imagine(entry, playing);
        const double charged = PriceQueues(playing);
        const World::Step step = playing.Act(action);
        m_builder.GetStatus(entry).elapsedSlots = step.elapsedSlots;
        m_builder.GetStatus(entry).reward =
            step.reward + static_cast<float>(charged - PriceQueues(playing));
        Report(world, entry, batch);
    }
}

void
WorldGroup::PlayBaseline(std::size_t world, ns3sched::Batch& batch)
{
    // Restarting the random streams costs about as much for each link as ten decisions do.
    const auto restartWork = 10 * int64_t{m_layout.links()};
    int64_t work = std::max<int64_t>(BASELINE_WORK / static_cast<int64_t>(m_worlds.size()), 1000);
    while (work > 0 && m_worlds[world].IsPlaying())
    {
        work -= m_worlds[world].Play(work) + restartWork;
        Report(world, world, batch);
    }
}

void
WorldGroup::Report(std::size_t world, std::size_t entry, ns3sched::Batch& batch)
{
    World& played = m_worlds[world];
    m_builder.TakeTallies(entry, played);
    TraceRecorder* recorder = played.GetRecorder();
    if (recorder != nullptr &&
        (!played.IsPlaying() || recorder->GetNRows() > GetRowsToHold(world, m_worlds.size())))
    {
        recorder->Flush(batch);
    }
    if (played.IsPlaying())
    {
        return;
    }

    const OutcomeCounts& counts = played.GetTransmitter().GetCounts();
    const std::array<int64_t, 8> row{static_cast<int64_t>(world),
                                     static_cast<int64_t>(m_episodes[world]),
                                     counts.offered,
                                     counts.Get(Outcome::ON_TIME),
                                     counts.Get(Outcome::LATE),
                                     counts.Get(Outcome::EXPIRED),
                                     counts.Get(Outcome::OVERFLOWED),
                                     played.GetDecisions()};
    const double reward = played.GetTotalReward();
    AppendBytes(*batch.mutable_finished(), row.data(), row.size());
    AppendBytes(*batch.mutable_finished(), &reward, 1);
    for (uint32_t link = 0; link < m_layout.links(); ++link)
    {
        const TrafficLedger::Tally tally = played.GetLedger().GetLink(link).tally;
        AppendBytes(*batch.mutable_finished_tallies(), &tally, 1);
    }
    if (const PacketWatch* watch = played.GetWatch())
    {
        ns3sched::Watched& watched = *batch.add_watched() = watch->GetReport();
        watched.set_world(world);
    }
    m_builder.GetStatus(entry).terminated = 1;
    if (m_start.autoreset())
    {
        BeginEpisode(world, m_episodes[world] + m_start.stride());
    }
}

} // namespace ns3::sched
