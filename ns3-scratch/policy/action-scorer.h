// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_ACTION_SCORER_H
#define NS3SCHED_ACTION_SCORER_H

#include "policy-network.h"

namespace ns3sched::policy
{

/// A network's scores for one observation after another. It allocates only when it meets more rows
/// than ever before.
class ActionScorer
{
  public:
    /// \throws PolicyError if the layout is incomplete
    ActionScorer(const NetworkKind& kind, const Layout& layout);

    /// The allowed action with the highest score, the first of any that tie, or 0 if there is none.
    uint32_t FindBest(const Weights& weights, const Observation& observation);

    /// An action from the softmax of the scores. \param draw from 0 to below 1
    uint32_t Sample(const Weights& weights, const Observation& observation, double draw);

  private:
    /// Scores what the network chooses among, with minus infinity where it may not.
    std::pair<float*, float*> Score(const Weights& weights, const Observation& observation);

    uint32_t GetAction(std::size_t choice) const;

    std::unique_ptr<PolicyNetwork> m_network;
    std::size_t m_mostRows;
    std::vector<float> m_summary;
    Scratch<float> m_rows;
    Scratch<float> m_scores;
    Scratch<uint8_t> m_mask;
};

} // namespace ns3sched::policy

#endif // NS3SCHED_ACTION_SCORER_H
