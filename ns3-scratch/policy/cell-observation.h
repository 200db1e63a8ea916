// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_OBSERVATION_H
#define NS3SCHED_CELL_OBSERVATION_H

#include <array>
#include <cstdint>

namespace ns3sched::policy
{

/// What a cell's grants add to the reported CQI.
constexpr std::array<int, 5> CELL_CQI_OFFSETS{0, 1, -1, -2, -4};

/// A grant at each offset, and giving up the user's first packet.
constexpr uint32_t CELL_ACTIONS_A_ROW = CELL_CQI_OFFSETS.size() + 1;

/// The earlier CQIs in a row of a cell's observation, by how many reports before the newest they
/// came.
constexpr std::array<int, 4> CELL_CQI_LAGS{1, 2, 3, 5};

} // namespace ns3sched::policy

#endif // NS3SCHED_CELL_OBSERVATION_H
