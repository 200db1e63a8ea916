// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_PACKET_RECORD_H
#define NS3SCHED_PACKET_RECORD_H

#include "ns3/packet.h"

#include <array>
#include <cstdint>

namespace ns3
{

/// How an offered packet ends.
enum class Outcome : uint8_t
{
    ON_TIME,
    LATE,
    EXPIRED,
    OVERFLOWED
};

/// An offered packet, as its transmitter knows it.
struct PacketRecord
{
    Ptr<Packet> packet;
    int64_t number; ///< from 0, in order of arrival
    int64_t arrivalNs;
    int64_t deadlineNs;
    int64_t startNs; ///< when its first bit was sent, or -1
    uint32_t sizeBytes;
    uint16_t link; ///< its user or stream
    uint16_t protocol;

    int64_t GetBits() const
    {
        return int64_t{sizeBytes} * 8;
    }
};

/// What a transmitter has been offered, and what became of it so far.
struct OutcomeCounts
{
    int64_t offered{0};
    std::array<int64_t, 4> byOutcome{};

    int64_t Get(Outcome outcome) const
    {
        return byOutcome[static_cast<std::size_t>(outcome)];
    }

    int64_t GetMisses() const
    {
        return Get(Outcome::LATE) + Get(Outcome::EXPIRED) + Get(Outcome::OVERFLOWED);
    }
};

} // namespace ns3

#endif // NS3SCHED_PACKET_RECORD_H
