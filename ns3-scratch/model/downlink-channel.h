// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_CHANNEL_H
#define NS3SCHED_DOWNLINK_CHANNEL_H

#include "downlink-link.h"
#include "slotted-channel.h"

#include "ns3/traced-callback.h"

namespace ns3
{

/// A link for each user. Link i leads to receiver i.
class DownlinkChannel : public SlottedChannel
{
  public:
    /// A link's state from this slot on. Slot 0 reports every link.
    using LinkChangeCallback = void (*)(int64_t slot, uint16_t link, LinkState state);

    static TypeId GetTypeId();

    void AddUser(Ptr<OneWayNetDevice> receiver, Ptr<DownlinkLink> link);

    std::size_t GetNLinks() const
    {
        return m_links.size();
    }

    DownlinkLink& GetLink(std::size_t link) const
    {
        return *m_links[link];
    }

    std::vector<Column> GetColumns() const override;

  private:
    void DoDispose() override;
    void RestartLinks(UniformRandomVariable& random, EpisodePool pool) override;
    void ReportLinks(int64_t slot) override;
    bool HasOwnListeners() const override;

    std::vector<Ptr<DownlinkLink>> m_links;
    std::vector<LinkState> m_reported;
    TracedCallback<int64_t, uint16_t, LinkState> m_linkChangeTrace;
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_CHANNEL_H
