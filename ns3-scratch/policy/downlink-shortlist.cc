// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-shortlist.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace ns3sched::policy
{

void
DownlinkShortlist::Take(uint32_t place)
{
    m_taken[place] = 1;
    m_places.push_back(place);
}

template <typename Test>
void
DownlinkShortlist::TakeFirst(std::size_t count, std::size_t wanted, Test test)
{
    const std::size_t enough = std::min(m_places.size() + wanted, MOST);
    for (uint32_t place = 0; place < count && m_places.size() < enough; ++place)
    {
        if (test(place) && m_taken[place] == 0)
        {
            Take(place);
        }
    }
}

template <typename Key>
void
DownlinkShortlist::TakeLeast(std::size_t count, Key key)
{
    uint32_t best = 0;
    float least = INFINITY;
    for (uint32_t place = 0; place < count; ++place)
    {
        if (const float own = key(place); own < least)
        {
            best = place;
            least = own;
        }
    }
    if (least < INFINITY && m_taken[best] == 0)
    {
        Take(best);
    }
}

void
DownlinkShortlist::Choose(const Prospect* queue,
                          std::size_t count,
                          std::size_t users,
                          std::size_t most)
{
    if (count <= most)
    {
        m_places.resize(count);
        std::iota(m_places.begin(), m_places.end(), 0);
        return;
    }
    m_places.clear();
    m_taken.assign(count, 0);
    const auto isFeasible = [&](uint32_t place) { return queue[place].chancesNow > 0; };
    TakeFirst(count, 2, isFeasible);
    TakeFirst(count, 2, [&](uint32_t place) { return isFeasible(place) && queue[place].good > 0; });
    TakeLeast(count,
              [&](uint32_t place) { return isFeasible(place) ? queue[place].dearness : INFINITY; });
    // In overload, dear packets linger at the front. Under any limit on the price, the most urgent
    // packet is one that is cheaper than all before it.
    float leastPrice = INFINITY;
    TakeFirst(count, 5, [&](uint32_t place) {
        const float price = isFeasible(place) ? queue[place].price : INFINITY;
        return price < std::exchange(leastPrice, std::min(leastPrice, price));
    });
    TakeLeast(count, [&](uint32_t place) {
        return isFeasible(place) ? queue[place].freePlaces : INFINITY;
    });
    // Where late packets stay, sending one frees its place.
    TakeLeast(count, [&](uint32_t place) {
        return queue[place].alive == 0 && queue[place].busy > 0 ? queue[place].busy : INFINITY;
    });

    m_userShown.assign(users, 0);
    for (const uint32_t place : m_places)
    {
        m_userShown[queue[place].user] |= isFeasible(place) ? 1 : 0;
    }
    const auto isUsersNext = [&](uint32_t place) {
        return isFeasible(place) && std::exchange(m_userShown[queue[place].user], 1) == 0;
    };
    TakeFirst(count, 3, [&](uint32_t place) {
        return queue[place].good > 0 && isUsersNext(place);
    });
    TakeFirst(count, MOST, isUsersNext);
    std::sort(m_places.begin(), m_places.end());
}

} // namespace ns3sched::policy
