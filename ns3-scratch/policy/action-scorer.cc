// SPDX-License-Identifier: GPL-2.0-or-later

#include "action-scorer.h"

#include <algorithm>
#include <numeric>

namespace ns3sched::policy
{

ActionScorer::ActionScorer(const NetworkKind& kind, const Layout& layout)
    : m_network(kind.make(layout)),
      m_mostRows(layout.rows),
      m_summary(m_network->GetSummarySize())
{
}

std::pair<float*, float*>
ActionScorer::Score(const Weights& weights, const Observation& observation)
{
    std::size_t rowCount = std::min(observation.rowCount, m_mostRows);
    float* const rows = m_rows.Reserve(rowCount * m_network->GetRowSize());
    const uint8_t* mask = observation.mask;
    m_network->Encode({observation.header, observation.rows, rowCount, mask},
                      m_summary.data(),
                      rows);
    if (const auto* places = m_network->GetShortlist())
    {
        rowCount = places->size();
        uint8_t* const own = m_mask.Reserve(1 + rowCount);
        for (std::size_t choice = 0; choice <= rowCount; ++choice)
        {
            own[choice] = mask[GetAction(choice)];
        }
        mask = own;
    }
    const std::size_t choices = m_network->CountActions(rowCount);
    float* const scores = m_scores.Reserve(choices);
    std::fill_n(scores, choices, -INFINITY);
    m_network->Assess(weights, {m_summary.data(), rows, rowCount}, mask, scores, nullptr);
    return {scores, scores + choices};
}

uint32_t
ActionScorer::GetAction(std::size_t choice) const
{
    const auto* places = m_network->GetShortlist();
    return places != nullptr && choice > 0 ? (*places)[choice - 1] + 1 : choice;
}

uint32_t
ActionScorer::FindBest(const Weights& weights, const Observation& observation)
{
    const uint8_t* const mask = observation.mask;
    const uint8_t* const end =
        mask + m_network->CountActions(std::min(observation.rowCount, m_mostRows));
    const auto isAllowed = [](uint8_t flag) { return flag != 0; };
    const uint8_t* const first = std::find_if(mask, end, isAllowed);
    if (first == end || std::none_of(first + 1, end, isAllowed))
    {
        return first == end ? 0 : first - mask;
    }
    const auto [scores, scoresEnd] = Score(weights, observation);
    return GetAction(std::max_element(scores, scoresEnd) - scores);
}

uint32_t
ActionScorer::Sample(const Weights& weights, const Observation& observation, double draw)
{
    const auto [scores, end] = Score(weights, observation);
    float* const best = std::max_element(scores, end);
    std::transform(scores, end, scores, [highest = *best](float score) {
        return std::exp(score - highest);
    });
    std::partial_sum(scores, end, scores);
    const float* const drawn = std::upper_bound(scores, end, draw * end[-1]);
    return GetAction((drawn < end ? drawn : best) - scores);
}

} // namespace ns3sched::policy
