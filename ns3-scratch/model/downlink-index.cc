// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-index.h"

#include <algorithm>

namespace ns3
{

void
DownlinkIndex::Add(const PacketRecord& packet)
{
    const DownlinkPacket::Key key{packet.deadlineNs, packet.number};
    m_sizeByKey.emplace(key, packet.sizeBytes);
    m_deadlineByNumber.emplace(packet.number, packet.deadlineNs);
    m_bySize.emplace(packet.sizeBytes, key);
}

void
DownlinkIndex::Remove(const PacketRecord& packet)
{
    const DownlinkPacket::Key key{packet.deadlineNs, packet.number};
    m_sizeByKey.erase(key);
    m_deadlineByNumber.erase(packet.number);
    m_bySize.erase({packet.sizeBytes, key});
}

void
DownlinkIndex::Shortlist(int64_t nowNs, int64_t rateBps, std::vector<DownlinkPacket::Key>& keys)
{
    if (m_sizeByKey.empty() || rateBps == 0)
    {
        return;
    }
    keys.emplace_back(m_deadlineByNumber.begin()->second, m_deadlineByNumber.begin()->first);
    keys.push_back(m_sizeByKey.begin()->first);

    // At very high rates several sizes share the least airtime, and then the deadline decides.
    int64_t mostAirtimeNs = m_sizeByKey.rbegin()->first.first - nowNs;
    bool found = false;
    for (auto entry = m_bySize.begin(); entry != m_bySize.end();)
    {
        const auto [sizeBytes, key] = *entry;
        const int64_t airtimeNs = GetAirtimeNs(sizeBytes, rateBps);
        if (airtimeNs > mostAirtimeNs)
        {
            break;
        }
        if (key.first <= nowNs)
        {
            entry = m_bySize.erase(entry);
        }
        else if (key.first < nowNs + airtimeNs)
        {
            entry = m_bySize.lower_bound({sizeBytes, {nowNs + airtimeNs, 0}});
        }
        else
        {
            keys.push_back(key);
            found = true;
            mostAirtimeNs = airtimeNs;
            entry = m_bySize.lower_bound({sizeBytes + 1, {}});
        }
    }
    if (found)
    {
        const auto isFeasible = [&](const auto& entry) {
            return GetAirtimeNs(entry.second, rateBps) <= entry.first.first - nowNs;
        };
        const auto earliest = m_sizeByKey.lower_bound({nowNs + mostAirtimeNs, 0});
        keys.push_back(std::find_if(earliest, m_sizeByKey.end(), isFeasible)->first);
    }
}

} // namespace ns3
