// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_TRAFFIC_LEDGER_H
#define NS3SCHED_TRAFFIC_LEDGER_H

#include <cstdint>
#include <string>
#include <vector>

namespace ns3
{

/// Users whose packets matter alike.
struct TrafficClass
{
    std::string name;
    double weight{1}; ///< what a miss costs
    double target{0}; ///< the share that should be on time, or 0 for none
};

/// Each link's traffic class, and what has become of its packets in this episode.
class TrafficLedger
{
  public:
    struct Tally
    {
        int64_t settled{0}; ///< packets that have an outcome
        int64_t missed{0};
    };

    /// Packets, each counted by its weight in the reward.
    struct Worth
    {
        double onTime{0};
        double missed{0};
    };

    struct Link
    {
        Tally tally;
        int64_t lastArrivalNs{-1};
        double rewardWeight{1};
        uint32_t classIndex{0};
    };

    /// Links with the same name share a class. Links that are never given one are in the first.
    void SetClass(uint16_t link, const TrafficClass& trafficClass);

    /// Weighs the classes otherwise in the reward alone. \param weights empty for their own
    void SetRewardWeights(const std::vector<double>& weights);

    void Restart();

    void CountArrival(uint16_t link, int64_t nowNs)
    {
        Reach(link).lastArrivalNs = nowNs;
    }

    void CountOutcome(uint16_t link, bool missed);

    const std::vector<TrafficClass>& GetClasses() const
    {
        return m_classes;
    }

    Link GetLink(std::size_t link) const
    {
        return link < m_links.size() ? m_links[link] : MakeLink();
    }

    const TrafficClass& GetClassOf(std::size_t link) const
    {
        return m_classes[GetLink(link).classIndex];
    }

    /// Whether every packet counts as 1 in the reward.
    bool IsUnweighted() const
    {
        return m_unweighted;
    }

    /// Of the outcomes since the last call.
    Worth TakeRecentWorth();

    /// Adds each class's outcomes since the last call to the caller's tallies.
    void TakeRecentTallies(Tally* byClass);

    Worth GetTotalWorth() const;

  private:
    Link MakeLink() const;

    Link& Reach(uint16_t link)
    {
        if (link >= m_links.size())
        {
            m_links.resize(link + 1, MakeLink());
        }
        return m_links[link];
    }

    std::vector<Link> m_links;
    std::vector<Tally> m_recentTallies{1};
    Worth m_recentWorth;
    bool m_unweighted{true};
    bool m_classesGiven{false};
    std::vector<TrafficClass> m_classes{{"all"}};
};

} // namespace ns3

#endif // NS3SCHED_TRAFFIC_LEDGER_H
