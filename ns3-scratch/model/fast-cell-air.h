// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_FAST_CELL_AIR_H
#define NS3SCHED_FAST_CELL_AIR_H

#include "cell-air.h"

#include <vector>

namespace ns3
{

/// Late reports, block errors, retransmissions and delivery in order, without one event of their
/// own.
class FastCellAir : public CellAir
{
  public:
    void Reset() override;
    int CountResentGroups(int64_t slot) const override;
    const CellFeedback& Sense(uint16_t user, int64_t slot) override;
    std::optional<Fate> Foresee(const CellGrant& grant) const override;
    void Send(const CellGrant& grant, const std::optional<Fate>& fate) override;

  private:
    struct User
    {
        CellFeedback feedback;
        int64_t nextReportSlot{0};
        int64_t deliverySlot{0};          ///< of its latest grant that arrives
        bool gap{false};                  ///< whether a grant has been lost since that one
        std::vector<int64_t> resendSlots; ///< the latest first
    };

    struct Resends
    {
        int64_t slot{-1};
        int groups{0};
    };

    std::vector<User> m_users;
    std::vector<Resends> m_resends; ///< by slot, in a ring whose size is a power of 2
};

} // namespace ns3

#endif // NS3SCHED_FAST_CELL_AIR_H
