// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_SHORTLIST_H
#define NS3SCHED_DOWNLINK_SHORTLIST_H

#include <cstdint>
#include <vector>

namespace ns3sched::policy
{

/// A queued packet's prospects. Times are in slots, and flags are 0 or 1.
struct Prospect
{
    uint32_t user;
    float good;        ///< whether its link is
    float alive;       ///< whether it could still be on time
    float chances;     ///< slot starts, this one included, at which it could leave on time
    float chancesNow;  ///< the same at the present rate, not the best
    float busy;        ///< for how long sending it now would hold the link; 0 if it cannot be sent
    float bestBusy;    ///< the same at the best rate
    float dearness;    ///< its airtime over its importance
    float price;       ///< the same with busy for its airtime
    float freePlaces;  ///< in its user's buffer
    float room;        ///< its chances, less the work that is due before it
    float roomBefore;  ///< the least room of the living packets that are due before it
    float readyBefore; ///< packets due before it that are feasible on a good link
};

/// Picks the few packets of a long queue that are worth a network's time: the most urgent, the
/// cheapest, the most urgent at each price, one from the fullest buffer, and each user's next.
class DownlinkShortlist
{
  public:
    static constexpr std::size_t MOST = 12;

    /// \param most MOST, or enough for the whole queue
    void Choose(const Prospect* queue, std::size_t count, std::size_t users, std::size_t most);

    /// In the queue's order.
    const std::vector<uint32_t>& GetPlaces() const
    {
        return m_places;
    }

  private:
    void Take(uint32_t place);

    /// Takes the first so many that pass the test and are not yet taken. It tests those too.
    template <typename Test>
    void TakeFirst(std::size_t count, std::size_t wanted, Test test);

    /// Takes the one with the least finite key, unless it is taken.
    template <typename Key>
    void TakeLeast(std::size_t count, Key key);

    std::vector<uint32_t> m_places;
    std::vector<uint8_t> m_taken;     ///< by place
    std::vector<uint8_t> m_userShown; ///< whether a feasible packet of the user is taken
};

} // namespace ns3sched::policy

#endif // NS3SCHED_DOWNLINK_SHORTLIST_H
