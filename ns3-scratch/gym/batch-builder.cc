// SPDX-License-Identifier: GPL-2.0-or-later

#include "batch-builder.h"

#include "raw-array.h"

namespace ns3::sched
{

BatchBuilder::BatchBuilder(std::unique_ptr<DeadlineObserver> observer, std::size_t classes)
    : m_observer(std::move(observer)),
      m_classes(classes)
{
}

void
BatchBuilder::Clear(std::size_t entries, bool observed, bool counterfactuals)
{
    const std::size_t shown = observed ? entries : 0;
    m_statuses.assign(entries, {});
    m_tallies.assign(entries * m_classes, {});
    m_headers.assign(shown * GetLayout().headerFields.size(), 0);
    m_rows.clear();
    m_masks.assign(shown * GetLayout().actions, 0);
    m_counterfactuals.assign(counterfactuals ? shown * GetLayout().actions : 0, 0);
}

void
BatchBuilder::TakeTallies(std::size_t entry, World& world)
{
    world.GetLedger().TakeRecentTallies(&m_tallies[entry * m_classes]);
}

void
BatchBuilder::Imagine(std::size_t entry, const World& world)
{
    if (!m_counterfactuals.empty())
    {
        m_observer->Imagine(world.GetTransmitter(),
                            &m_counterfactuals[entry * GetLayout().actions]);
    }
}

ns3sched::policy::Observation
BatchBuilder::Observe(std::size_t entry, const World& world)
{
    const bool playing = world.IsPlaying();
    m_statuses[entry].active = playing ? 1 : 0;
    if (m_masks.empty())
    {
        return {};
    }
    float* const header = m_headers.data() + entry * GetLayout().headerFields.size();
    uint8_t* const mask = &m_masks[entry * GetLayout().actions];
    mask[0] = playing ? 0 : 1; // After the end too, a masked policy needs something to pick.
    const std::size_t before = m_rows.size();
    if (playing)
    {
        m_observer->Observe(world.GetTransmitter(), header, m_rows, mask);
        m_statuses[entry].rows =
            (m_rows.size() - before) / std::max<std::size_t>(GetLayout().rowFields.size(), 1);
    }
    return {header, m_rows.data() + before, m_statuses[entry].rows, mask};
}

void
BatchBuilder::Pack(ns3sched::Batch& batch) const
{
    AppendBytes(*batch.mutable_statuses(), m_statuses.data(), m_statuses.size());
    AppendBytes(*batch.mutable_tallies(), m_tallies.data(), m_tallies.size());
    AppendBytes(*batch.mutable_headers(), m_headers.data(), m_headers.size());
    AppendBytes(*batch.mutable_rows(), m_rows.data(), m_rows.size());
    AppendBytes(*batch.mutable_masks(), m_masks.data(), m_masks.size());
    AppendBytes(*batch.mutable_counterfactual_rewards(),
                m_counterfactuals.data(),
                m_counterfactuals.size());
}

} // namespace ns3::sched
