// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_INDEX_H
#define NS3SCHED_DOWNLINK_INDEX_H

#include "downlink-queue.h"

#include <map>
#include <set>

namespace ns3
{

/// One user's queued packets in the orders that the baselines choose by, for queues too long to
/// scan.
class DownlinkIndex
{
  public:
    void Add(const PacketRecord& packet);
    void Remove(const PacketRecord& packet);

    /// Appends the user's oldest and most urgent packets, and of its feasible ones the most urgent
    /// and the quickest. Time must not go back between calls.
    void Shortlist(int64_t nowNs, int64_t rateBps, std::vector<DownlinkPacket::Key>& keys);

  private:
    std::map<DownlinkPacket::Key, uint32_t> m_sizeByKey;
    std::map<int64_t, int64_t> m_deadlineByNumber;
    std::set<std::pair<uint32_t, DownlinkPacket::Key>> m_bySize; ///< but for some that are late
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_INDEX_H
