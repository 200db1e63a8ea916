// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_QUEUE_H
#define NS3SCHED_CELL_QUEUE_H

#include "packet-record.h"

#include <algorithm>
#include <vector>

namespace ns3
{

/**
 * One user's packets, first in, first out, and how grants cut them.
 *
 * A packet goes in pieces, each under a PDCP header. A grant is filled exactly as ns-3's LteRlcUm
 * fills it, so this queue always knows what the real one below it holds: the rest of one piece.
 */
class CellQueue
{
  public:
    static constexpr uint32_t PIECE_BYTES = 1400;
    static constexpr uint32_t PIECE_HEADER_BYTES = 2;
    static constexpr uint32_t GRANT_HEADER_BYTES = 2;

    /// How far into the first packet the grants have come.
    struct Progress
    {
        uint32_t begunBytes{0}; ///< in the pieces that have been begun
        uint32_t openBytes{
            0};               ///< the rest of the last of those, which must go before anything else
        bool orphaned{false}; ///< whether that piece is of a packet that has been dropped
    };

    /// What a grant takes. It has bytes of the first `touched` packets, and ends the first
    /// `completed`.
    struct Cut
    {
        std::size_t touched{0};
        std::size_t completed{0};
        Progress progress;
    };

    std::size_t GetSize() const
    {
        return m_packets.size() - m_first;
    }

    const PacketRecord& operator[](std::size_t place) const
    {
        return m_packets[m_first + place];
    }

    PacketRecord& operator[](std::size_t place)
    {
        return m_packets[m_first + place];
    }

    /// A grant of this many bytes empties the queue.
    int64_t GetBacklogBytes() const
    {
        return GetFirstBytes() + m_framedBytes - Frame((*this)[0].sizeBytes);
    }

    /// A grant of this many bytes ends the first packet.
    int64_t GetFirstBytes() const
    {
        return (m_progress.openBytes > 0 ? m_progress.openBytes + GRANT_HEADER_BYTES : 0) +
               Frame((*this)[0].sizeBytes - m_progress.begunBytes);
    }

    /// \param begin is called with the packet, the offset and the bytes of each piece that is begun
    template <typename BeginPiece>
    Cut Plan(uint32_t grantBytes, BeginPiece begin) const
    {
        Cut cut{0, 0, m_progress};
        Progress& at = cut.progress;
        int64_t room = int64_t{grantBytes} - GRANT_HEADER_BYTES;
        for (int piece = 0; room > 0 && (at.openBytes > 0 || cut.completed < GetSize()); ++piece)
        {
            if (at.openBytes == 0)
            {
                const PacketRecord& packet = (*this)[cut.completed];
                const uint32_t bytes = std::min(packet.sizeBytes - at.begunBytes, PIECE_BYTES);
                begin(packet, at.begunBytes, bytes);
                at = {at.begunBytes + bytes, bytes + PIECE_HEADER_BYTES, false};
            }
            const auto taken = static_cast<uint32_t>(std::min<int64_t>(room, at.openBytes));
            at.openBytes -= taken;
            room -= taken;
            if (!at.orphaned)
            {
                cut.touched = cut.completed + 1;
                if (at.openBytes == 0 && at.begunBytes == (*this)[cut.completed].sizeBytes)
                {
                    ++cut.completed;
                    at.begunBytes = 0;
                }
            }
            // A further piece needs a length field of 12 bits, and room for more than that.
            room = room <= 2 ? 0 : room - (piece % 2 == 0 ? 2 : 1);
        }
        return cut;
    }

    void Push(const PacketRecord& packet)
    {
        m_packets.push_back(packet);
        m_framedBytes += Frame(packet.sizeBytes);
    }

    void Take(const Cut& cut)
    {
        Remove(cut.completed);
        m_progress = cut.progress;
    }

    void DropFirst()
    {
        Remove(1);
        m_progress = {0, m_progress.openBytes, true};
    }

    void Clear()
    {
        Remove(GetSize());
        m_progress = {};
    }

  private:
    /// With each piece's header, and 2 bytes more for its length field or the grant's header.
    static int64_t Frame(uint32_t bytes)
    {
        return bytes + int64_t{PIECE_HEADER_BYTES + 2} * ((bytes + PIECE_BYTES - 1) / PIECE_BYTES);
    }

    void Remove(std::size_t count)
    {
        for (; count > 0; --count)
        {
            m_framedBytes -= Frame(m_packets[m_first++].sizeBytes);
        }
        if (2 * m_first >= m_packets.size())
        {
            m_packets.erase(m_packets.begin(), m_packets.begin() + m_first);
            m_first = 0;
        }
    }

    std::vector<PacketRecord> m_packets;
    std::size_t m_first{0};
    int64_t m_framedBytes{0}; ///< of the packets as they came
    Progress m_progress;
};

} // namespace ns3

#endif // NS3SCHED_CELL_QUEUE_H
