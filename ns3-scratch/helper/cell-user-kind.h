// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_USER_KIND_H
#define NS3SCHED_CELL_USER_KIND_H

#include "traffic-spec.h"

#include "ns3/cell-link.h"

namespace ns3::sched
{

/// One `[[users]]` table of a cell: users with the same traffic and kind of channel.
class CellUserKind
{
  public:
    static constexpr uint32_t MOST_USERS = 1024;

    CellUserKind(const SettingsTable& table, double load);

    /// \param user from 0 within this table
    Ptr<CellLink> MakeLink(uint32_t user) const;

    TrafficSpec traffic;
    uint32_t count;

  private:
    struct Chain
    {
        double goodDb;
        double badDb;
        double goodToBad;
        double badToGood;
    };

    void ReadFading(const SettingsTable& table);
    void ReadChain(const SettingsTable& table);
    void ReadRecording(const SettingsTable& table);

    std::vector<double> m_lowDb; ///< of each user's mean SNR
    std::vector<double> m_highDb;
    double m_dopplerHz{0};
    std::optional<Chain> m_chain;
    std::shared_ptr<const RateRecording> m_recording;
};

} // namespace ns3::sched

#endif // NS3SCHED_CELL_USER_KIND_H
