// SPDX-License-Identifier: GPL-2.0-or-later

#include "traffic-ledger.h"

#include <algorithm>
#include <utility>

namespace ns3
{

void
TrafficLedger::SetClass(uint16_t link, const TrafficClass& trafficClass)
{
    if (!std::exchange(m_classesGiven, true))
    {
        m_classes = {trafficClass};
    }
    const auto hasTheName = [&](const TrafficClass& each) {
        return each.name == trafficClass.name;
    };
    const std::size_t index =
        std::find_if(m_classes.begin(), m_classes.end(), hasTheName) - m_classes.begin();
    if (index == m_classes.size())
    {
        m_classes.push_back(trafficClass);
        m_recentTallies.emplace_back();
    }
    Reach(link).classIndex = index;
    Reach(link).rewardWeight = m_classes[index].weight;
    m_unweighted = m_unweighted && m_classes[index].weight == 1;
}

TrafficLedger::Link
TrafficLedger::MakeLink() const
{
    Link link;
    link.rewardWeight = m_classes.front().weight;
    return link;
}

void
TrafficLedger::SetRewardWeights(const std::vector<double>& weights)
{
    m_unweighted = true;
    for (Link& link : m_links)
    {
        link.rewardWeight =
            weights.empty() ? m_classes[link.classIndex].weight : weights[link.classIndex];
        m_unweighted = m_unweighted && link.rewardWeight == 1;
    }
}

void
TrafficLedger::Restart()
{
    for (Link& link : m_links)
    {
        link.tally = {};
        link.lastArrivalNs = -1;
    }
    m_recentTallies.assign(m_classes.size(), {});
    m_recentWorth = {};
}

void
TrafficLedger::CountOutcome(uint16_t link, bool missed)
{
    Link& entry = Reach(link);
    for (Tally* tally : {&entry.tally, &m_recentTallies[entry.classIndex]})
    {
        ++tally->settled;
        tally->missed += missed ? 1 : 0;
    }
    (missed ? m_recentWorth.missed : m_recentWorth.onTime) += entry.rewardWeight;
}

TrafficLedger::Worth
TrafficLedger::TakeRecentWorth()
{
    return std::exchange(m_recentWorth, {});
}

void
TrafficLedger::TakeRecentTallies(Tally* byClass)
{
    for (Tally& recent : m_recentTallies)
    {
        byClass->settled += std::exchange(recent.settled, 0);
        byClass->missed += std::exchange(recent.missed, 0);
        ++byClass;
    }
}

TrafficLedger::Worth
TrafficLedger::GetTotalWorth() const
{
    Worth total;
    for (const Link& link : m_links)
    {
        total.onTime +=
            link.rewardWeight * static_cast<double>(link.tally.settled - link.tally.missed);
        total.missed += link.rewardWeight * static_cast<double>(link.tally.missed);
    }
    return total;
}

} // namespace ns3
