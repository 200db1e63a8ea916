// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_HELPER_H
#define NS3SCHED_CELL_HELPER_H

#include "ns3/cell-net-device.h"

namespace ns3
{

/// Builds one cell on nodes of your own, user by user.
class CellHelper
{
  public:
    /// Installs the transmitter, which schedules by airtime-slack until it is given another
    /// scheduler.
    explicit CellHelper(const Ptr<Node>& baseStation,
                        Ptr<CellChannel> channel = CreateObject<CellChannel>());

    /// \return the user's device, whose address takes packets there
    Ptr<NetDevice> AddUser(const Ptr<Node>& user, const Ptr<CellLink>& link);

    Ptr<CellNetDevice> GetTransmitter() const;

  private:
    Ptr<CellChannel> m_channel;
    Ptr<CellNetDevice> m_transmitter;
};

} // namespace ns3

#endif // NS3SCHED_CELL_HELPER_H
