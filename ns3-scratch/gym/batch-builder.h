// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_BATCH_BUILDER_H
#define NS3SCHED_BATCH_BUILDER_H

#include "world.h"

namespace ns3::sched
{

/// Gathers a batch's arrays. An entry is one step of one world.
class BatchBuilder
{
  public:
    /// As Batch.statuses describes it.
    struct Status
    {
        int64_t elapsedSlots;
        float reward;
        uint32_t rows;
        uint8_t terminated;
        uint8_t active;
        std::array<uint8_t, 2> padding;
        uint32_t action;
    };

    BatchBuilder(std::unique_ptr<DeadlineObserver> observer, std::size_t classes);

    const DeadlineObserver::Layout& GetLayout() const
    {
        return m_observer->GetLayout();
    }

    /// Begins anew. \param observed whether an agent decides
    void Clear(std::size_t entries, bool observed, bool counterfactuals);

    Status& GetStatus(std::size_t entry)
    {
        return m_statuses[entry];
    }

    /// Adds the outcomes since the world's last.
    void TakeTallies(std::size_t entry, World& world);

    /// Before the step, works out every action's reward if those are wanted.
    void Imagine(std::size_t entry, const World& world);

    /// After the step, in the order of the entries. \return what it wrote, until the next call
    ns3sched::policy::Observation Observe(std::size_t entry, const World& world);

    void Pack(ns3sched::Batch& batch) const;

  private:
    std::unique_ptr<DeadlineObserver> m_observer;
    std::size_t m_classes;
    std::vector<Status> m_statuses;
    std::vector<TrafficLedger::Tally> m_tallies;
    std::vector<float> m_headers;
    std::vector<float> m_rows;
    std::vector<uint8_t> m_masks;
    std::vector<float> m_counterfactuals;
};

} // namespace ns3::sched

#endif // NS3SCHED_BATCH_BUILDER_H
