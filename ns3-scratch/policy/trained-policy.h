// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_TRAINED_POLICY_H
#define NS3SCHED_TRAINED_POLICY_H

#include "action-scorer.h"
#include "policy-error.h"

#include <string_view>

namespace ns3sched::policy
{

/// The network and the weights of a training folder. It never changes, so threads may share it.
class TrainedAgent
{
  public:
    /// \throws PolicyError, which names the folder and the cause
    static std::shared_ptr<const TrainedAgent> Load(const std::string& folder);

    /**
     * As Load, from the contents of training.json and checkpoint.safetensors.
     *
     * \param name what messages call the folder
     */
    static std::shared_ptr<const TrainedAgent> Parse(const std::string& name,
                                                     std::string_view manifestText,
                                                     std::string_view checkpointBytes);

    const std::string& GetModel() const
    {
        return m_model;
    }

    /// False if the weights are a checkpoint of a training that stopped early, or still runs.
    bool IsFinished() const
    {
        return m_finished;
    }

    /// The decisions that the weights were trained on.
    uint64_t GetSteps() const
    {
        return m_steps;
    }

    /// Whether it picks the rows that it scores, and so gains from being shown the whole queue.
    bool Shortlists() const
    {
        return m_kind.mostShortlisted > 0;
    }

  private:
    friend class TrainedPolicy;

    TrainedAgent(std::string name, std::string_view manifestText, std::string_view checkpointBytes);

    std::string m_name;
    std::string m_model;
    bool m_finished;
    uint64_t m_steps;
    NetworkKind m_kind{};
    Weights m_weights;
};

/// An agent that plays one scenario. It is cheap to make, and serves one thread at a time.
class TrainedPolicy
{
  public:
    /// \throws PolicyError if the agent was trained on another model, or the layout is incomplete
    TrainedPolicy(std::shared_ptr<const TrainedAgent> agent, const Layout& layout);

    /**
     * The allowed action with the highest score, the first of any that tie, or 0 if none is
     * allowed.
     *
     * It allocates only when it meets more rows than ever before.
     */
    uint32_t Act(const Observation& observation);

  private:
    std::shared_ptr<const TrainedAgent> m_agent;
    ActionScorer m_scorer;
};

} // namespace ns3sched::policy

#endif // NS3SCHED_TRAINED_POLICY_H
