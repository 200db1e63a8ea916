// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-queue.h"

#include <algorithm>

namespace ns3
{

namespace
{

constexpr std::size_t MOST_IN_A_BLOCK = 128;

DownlinkQueue::Block::const_iterator
FindInBlock(const DownlinkQueue::Block& block, DownlinkPacket::Key key)
{
    return std::partition_point(block.begin(), block.end(), [&](const DownlinkPacket& packet) {
        return packet.GetKey() < key;
    });
}

} // namespace

std::size_t
DownlinkQueue::FindBlock(DownlinkPacket::Key key) const
{
    const auto after =
        std::partition_point(m_later.begin(), m_later.end(), [&](const Block& block) {
            return block.front().GetKey() <= key;
        });
    return after - m_later.begin();
}

const DownlinkPacket&
DownlinkQueue::Find(DownlinkPacket::Key key) const
{
    return *FindInBlock(GetBlock(FindBlock(key)), key);
}

std::size_t
DownlinkQueue::FindPlace(DownlinkPacket::Key key) const
{
    const std::size_t block = FindBlock(key);
    std::size_t place = FindInBlock(GetBlock(block), key) - GetBlock(block).begin();
    for (std::size_t earlier = 0; earlier < block; ++earlier)
    {
        place += GetBlock(earlier).size();
    }
    return place;
}

void
DownlinkQueue::Copy(std::size_t first, std::size_t end, Block& packets) const
{
    for (auto [block, offset] = Locate(first); first < end; ++block, offset = 0)
    {
        const auto from = GetBlock(block).begin() + offset;
        const std::size_t count = std::min(GetBlock(block).size() - offset, end - first);
        packets.insert(packets.end(), from, from + count);
        first += count;
    }
}

void
DownlinkQueue::Insert(const DownlinkPacket& packet)
{
    const std::size_t index = FindBlock(packet.GetKey());
    Block& block = GetBlock(index);
    block.insert(FindInBlock(block, packet.GetKey()), packet);
    ++m_size;
    if (block.size() > MOST_IN_A_BLOCK)
    {
        Block upperHalf(block.begin() + MOST_IN_A_BLOCK / 2, block.end());
        block.resize(MOST_IN_A_BLOCK / 2);
        m_later.insert(m_later.begin() + index, std::move(upperHalf));
    }
}

void
DownlinkQueue::Erase(std::size_t place)
{
    const auto [index, offset] = Locate(place);
    Block& block = GetBlock(index);
    block.erase(block.begin() + offset);
    --m_size;
    if (m_later.empty())
    {
        return;
    }
    const std::size_t lower = std::min(index, m_later.size() - 1);
    const Block& upper = m_later[lower];
    if (block.empty() || GetBlock(lower).size() + upper.size() <= MOST_IN_A_BLOCK / 2)
    {
        GetBlock(lower).insert(GetBlock(lower).end(), upper.begin(), upper.end());
        m_later.erase(m_later.begin() + lower);
    }
}

void
DownlinkQueue::Clear()
{
    m_first.clear();
    m_later.clear();
    m_size = 0;
}

} // namespace ns3
