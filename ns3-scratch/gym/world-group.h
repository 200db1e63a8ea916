// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_WORLD_GROUP_H
#define NS3SCHED_WORLD_GROUP_H

#include "world.h"

#include <deque>

namespace ns3::sched
{

/// The worlds of one process, stepped together: a request in, a batch out.
class WorldGroup
{
  public:
    /// \param worldsInAll over all of the agent's processes
    /// \throws UserMistake for a bad scenario, or too many worlds of it
    WorldGroup(Settings settings, uint32_t worlds, uint32_t worldsInAll);

    const ns3sched::Layout& GetLayout() const;

    /// Weighs the classes in the rewards from now on. \param weights empty for the scenario's
    void SetWeights(const std::vector<double>& weights);

    /// \throws UserMistake before anything has changed
    void Start(const ns3sched::Start& start, ns3sched::Batch& batch);

    void Step(const std::string& actions, ns3sched::Batch& batch);

  private:
    /// As Batch.statuses describes it.
    struct Status
    {
        int64_t elapsedSlots;

        float reward;
        uint32_t rows;
        uint8_t terminated;
        uint8_t active;
        std::array<uint8_t, 6> padding;
    };

    Plan ReadPlan(const ns3sched::Start& start) const;
    void Clear();
    void BeginEpisode(std::size_t world, uint64_t episode);
    void StepAgent(std::size_t world, int32_t action, ns3sched::Batch& batch);
    void PlayBaseline(std::size_t world, ns3sched::Batch& batch);
    void Report(std::size_t world, ns3sched::Batch& batch);
    void Observe(std::size_t world);
    void Pack(ns3sched::Batch& batch) const;

    std::unique_ptr<Scenario> m_scenario;
    std::unique_ptr<DeadlineObserver> m_observer;
    ns3sched::Layout m_layout;
    std::deque<World> m_worlds;

    ns3sched::Start m_start;
    Plan m_plan;
    std::vector<uint64_t> m_episodes;

    std::vector<int32_t> m_actions;
    std::vector<double> m_weights;
    std::vector<Status> m_statuses;
    std::vector<TrafficLedger::Tally> m_tallies;
    std::vector<float> m_headers;
    std::vector<float> m_rows;
    std::vector<uint8_t> m_masks;
    std::vector<float> m_counterfactuals;
};

} // namespace ns3::sched

#endif // NS3SCHED_WORLD_GROUP_H
