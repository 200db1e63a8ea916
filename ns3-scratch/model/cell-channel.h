// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_CHANNEL_H
#define NS3SCHED_CELL_CHANNEL_H

#include "cell-link.h"
#include "slotted-channel.h"

namespace ns3
{

/// A link for each user of a cell. Link i leads to receiver i.
class CellChannel : public SlottedChannel
{
  public:
    static TypeId GetTypeId();

    /// \param link null for all users, where a real stack brings its own propagation
    void AddUser(Ptr<OneWayNetDevice> receiver, Ptr<CellLink> link);

    std::size_t GetNUsers() const
    {
        return m_links.size();
    }

    CellLink& GetLink(std::size_t user) const
    {
        return *m_links[user];
    }

    /// The first of a block of random streams that belong to this episode.
    int64_t GetSpareStreams() const
    {
        return m_spareStreams;
    }

    std::vector<Column> GetColumns() const override;

  private:
    void DoDispose() override;
    void RestartLinks(UniformRandomVariable& random, EpisodePool pool) override;
    void ReportLinks(int64_t slot) override;

    std::vector<Ptr<CellLink>> m_links;
    std::vector<float> m_reported;
    int64_t m_spareStreams{0};
};

} // namespace ns3

#endif // NS3SCHED_CELL_CHANNEL_H
