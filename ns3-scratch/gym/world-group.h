// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_WORLD_GROUP_H
#define NS3SCHED_WORLD_GROUP_H

#include "batch-builder.h"

#include "ns3/action-scorer.h"

#include <deque>

namespace ns3::sched
{

/// The worlds of one process, stepped together: a request in, a batch out.
class WorldGroup
{
  public:
    /// \param worldsInAll over all of the agent's processes
    /// \param wide whether to observe as for a network that shortlists
    /// \throws UserMistake for a bad scenario, or too many worlds of it
    WorldGroup(Settings settings, uint32_t worlds, uint32_t worldsInAll, bool wide = false);

    const ns3sched::Layout& GetLayout() const;

    /// Weighs the classes in the rewards from now on. \param weights empty for the scenario's
    void SetWeights(const std::vector<double>& weights);

    /// \throws UserMistake before anything has changed
    void Start(const ns3sched::Start& start, ns3sched::Batch& batch);

    /// \param advise whether to tell the adviser's actions
    void Step(const std::string& actions, ns3sched::Batch& batch, bool advise = false);

    /// Lets a network play a lone world for some steps, which spares a round trip for each.
    void Explore(const ns3sched::Exploration& exploration, ns3sched::Batch& batch);

  private:
    /// The network that Explore last played.
    struct Explorer
    {
        std::string network;
        ns3sched::policy::ActionScorer scorer;
    };

    Plan ReadPlan(const ns3sched::Start& start) const;
    void Clear(std::size_t entries);
    void BeginEpisode(std::size_t world, uint64_t episode, int64_t headStart = 0);
    double PriceQueues(const World& world) const;
    void StepAgent(std::size_t world, std::size_t entry, int32_t action, ns3sched::Batch& batch);
    void PlayBaseline(std::size_t world, ns3sched::Batch& batch);
    void Report(std::size_t world, std::size_t entry, ns3sched::Batch& batch);

    std::unique_ptr<Scenario> m_scenario;
    ns3sched::Layout m_layout;
    std::deque<World> m_worlds;
    BatchBuilder m_builder;

    ns3sched::Start m_start;
    Plan m_plan;
    std::vector<uint64_t> m_episodes;
    std::unique_ptr<Explorer> m_explorer;

    std::vector<int32_t> m_actions;
    std::vector<double> m_weights;
    std::vector<float> m_networkWeights;
};

} // namespace ns3::sched

#endif // NS3SCHED_WORLD_GROUP_H
