// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_QUEUE_H
#define NS3SCHED_DOWNLINK_QUEUE_H

#include "exact-math.h"
#include "packet-record.h"

#include <utility>
#include <vector>

namespace ns3
{

/// A queued packet, and what sending it at the pending decision would mean.
struct DownlinkPacket : PacketRecord
{
    /// Its deadline and its number, which order a queue.
    using Key = std::pair<int64_t, int64_t>;

    int64_t airtimeNs; ///< NEVER_NS if its link's rate is 0
    bool feasible;     ///< whether it would be on time
    bool good;         ///< whether its link is good

    bool IsSendable() const
    {
        return airtimeNs != NEVER_NS;
    }

    Key GetKey() const
    {
        return {deadlineNs, number};
    }
};

/// How long so many bytes take at a rate, which may be 0.
inline int64_t
GetAirtimeNs(uint32_t sizeBytes, int64_t rateBps)
{
    return rateBps > 0 ? CeilDivide(int64_t{sizeBytes} * 8 * NS_PER_S, rateBps) : NEVER_NS;
}

/// Packets in the order of their keys. They lie in blocks, so that no change moves many of them.
class DownlinkQueue
{
  public:
    using Block = std::vector<DownlinkPacket>;

    std::size_t GetSize() const
    {
        return m_size;
    }

    /// Whether the first block is the whole queue, as it is up to about a hundred packets.
    bool IsShort() const
    {
        return m_later.empty();
    }

    Block& GetFirstBlock()
    {
        return m_first;
    }

    const Block& GetFirstBlock() const
    {
        return m_first;
    }

    const DownlinkPacket& At(std::size_t place) const
    {
        const auto [block, offset] = Locate(place);
        return GetBlock(block)[offset];
    }

    /// The packet with this key, which must be queued.
    const DownlinkPacket& Find(DownlinkPacket::Key key) const;

    /// The place of the packet with this key, or of the first after it.
    std::size_t FindPlace(DownlinkPacket::Key key) const;

    /// Appends the packets from one place to before another.
    void Copy(std::size_t first, std::size_t end, Block& packets) const;

    void Insert(const DownlinkPacket& packet);
    void Erase(std::size_t place);
    void Clear();

  private:
    const Block& GetBlock(std::size_t block) const
    {
        return block == 0 ? m_first : m_later[block - 1];
    }

    Block& GetBlock(std::size_t block)
    {
        return block == 0 ? m_first : m_later[block - 1];
    }

    /// A place's block, and its offset there.
    std::pair<std::size_t, std::size_t> Locate(std::size_t place) const
    {
        std::size_t block = 0;
        for (; block < m_later.size() && place >= GetBlock(block).size(); ++block)
        {
            place -= GetBlock(block).size();
        }
        return {block, place};
    }

    /// The block where a key is or belongs.
    std::size_t FindBlock(DownlinkPacket::Key key) const;

    Block m_first;
    std::vector<Block> m_later; ///< No block is empty while there are several.
    std::size_t m_size{0};
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_QUEUE_H
