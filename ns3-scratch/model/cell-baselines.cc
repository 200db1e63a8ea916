// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-scheduler.h"

#include "ns3/boolean.h"
#include "ns3/double.h"

#include <cmath>

namespace ns3
{

namespace
{

/// The slots that a user's first packet would take on the whole band, at its reported CQI.
double
GetAirtimeSlots(const CellNetDevice& device, const CellNetDevice::Servable& servable)
{
    return static_cast<double>(device.GetQueue(servable.user).GetFirstBytes()) /
           device.GetRates().GetBandBytes(servable.feedback->GetCqi());
}

} // namespace

/// The user whose first packet has the earliest deadline.
class CellEdf : public CellScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid = MakeSchedulerTypeId<CellEdf, CellScheduler>("ns3::CellEdf");
        return tid;
    }

  private:
    uint32_t Select(const CellNetDevice& /* device */) override
    {
        return CellNetDevice::GetActionToGrant(0, 0);
    }
};

/// The user whose first packet takes the least airtime.
class CellSpt : public CellScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid = MakeSchedulerTypeId<CellSpt, CellScheduler>("ns3::CellSpt");
        return tid;
    }

  private:
    uint32_t Select(const CellNetDevice& device) override
    {
        const auto& users = device.GetServable();
        const auto shortest =
            std::min_element(users.begin(), users.end(), [&](const auto& left, const auto& right) {
                return GetAirtimeSlots(device, left) < GetAirtimeSlots(device, right);
            });
        return CellNetDevice::GetActionToGrant(shortest - users.begin(), 0);
    }
};

/// The least airtime times slack first. It gives up hopeless packets, follows the CQI's trend, and
/// spends idle groups on sturdier grants.
class CellAirtimeSlack : public CellScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<CellAirtimeSlack, CellScheduler>("ns3::CellAirtimeSlack")
                .AddAttribute("Urgency",
                              "The power of the slack in a user's rank.",
                              DoubleValue(1),
                              MakeDoubleAccessor(&CellAirtimeSlack::m_urgency),
                              MakeDoubleChecker<double>(0, 8))
                .AddAttribute("Opportunism",
                              "How much each step of CQI above a user's mean counts for it.",
                              DoubleValue(0.2),
                              MakeDoubleAccessor(&CellAirtimeSlack::m_opportunism),
                              MakeDoubleChecker<double>(0, 4))
                .AddAttribute("ChooseCqi",
                              "Whether it may send at another CQI than the reported one.",
                              BooleanValue(true),
                              MakeBooleanAccessor(&CellAirtimeSlack::m_choosesCqi),
                              MakeBooleanChecker());
        return tid;
    }

  private:
    struct Share
    {
        double rank;
        std::size_t place;
        int64_t backlogBytes;
        int reportedCqi;
        int cqi;
        int groups;
    };

    /// Whether the first packet would miss even on the whole band, at a better CQI than it has had.
    static bool IsHopeless(const CellNetDevice& device, const CellNetDevice::Servable& servable)
    {
        const CellQueue& queue = device.GetQueue(servable.user);
        const int hoped =
            std::max(servable.feedback->GetCqi(), static_cast<int>(servable.feedback->meanCqi)) + 1;
        const double bytesASlot =
            device.GetRates().GetBandBytes(std::min(hoped, CellRates::HIGHEST_CQI));
        return static_cast<double>(queue.GetFirstBytes()) >
               bytesASlot * static_cast<double>(device.GetSlack(queue[0]) + 1);
    }

    void AddShare(const CellNetDevice& device, std::size_t place)
    {
        const CellNetDevice::Servable& servable = device.GetServable()[place];
        const CellQueue& queue = device.GetQueue(servable.user);
        const int cqi = servable.feedback->GetCqi();
        const int trend = cqi - servable.feedback->cqis[2];
        const int64_t slack = device.GetSlack(queue[0]);
        // A small packet with time for nearly two retransmissions does better to wait out a fade.
        if (trend <= -2 && slack > 2 * device.GetTiming().retransmitSlots - 2 &&
            queue[0].sizeBytes <= CellQueue::PIECE_BYTES)
        {
            return;
        }
        const double fortune = static_cast<double>(cqi + trend) - servable.feedback->meanCqi;
        const double rank = std::log(GetAirtimeSlots(device, servable) /
                                     device.GetLedger().GetClassOf(servable.user).weight) +
                            m_urgency * std::log(static_cast<double>(slack + 1)) -
                            m_opportunism * fortune;
        const int chosen = m_choosesCqi
                               ? std::clamp(cqi + 1 + std::min(trend, 0), 1, CellRates::HIGHEST_CQI)
                               : cqi;
        m_shares.push_back({rank, place, queue.GetBacklogBytes(), cqi, chosen, 0});
    }

    /// Gives each idle group to the user whose grant has the least margin below its report.
    void SpendIdleGroups(const CellRates& rates, int idle)
    {
        const auto getMargin = [](const Share& share) {
            return share.cqi > 1 ? share.reportedCqi - share.cqi : CellRates::HIGHEST_CQI;
        };
        for (Share& share : m_shares)
        {
            share.cqi = rates.LowerCqi(share.cqi, share.groups, share.backlogBytes);
        }
        for (; idle > 0; --idle)
        {
            Share& frailest = *std::min_element(m_shares.begin(),
                                                m_shares.end(),
                                                [&](const Share& left, const Share& right) {
                                                    return getMargin(left) < getMargin(right);
                                                });
            if (frailest.cqi == 1)
            {
                return;
            }
            frailest.cqi = rates.LowerCqi(frailest.cqi, ++frailest.groups, frailest.backlogBytes);
        }
    }

    /// Plans the rest of the slot, and takes the plan's first step.
    uint32_t Select(const CellNetDevice& device) override
    {
        m_shares.clear();
        for (std::size_t place = 0; place < device.GetServable().size(); ++place)
        {
            if (IsHopeless(device, device.GetServable()[place]))
            {
                return CellNetDevice::GetActionToGiveUp(place);
            }
            AddShare(device, place);
        }
        if (m_shares.empty())
        {
            return 0;
        }
        std::sort(m_shares.begin(), m_shares.end(), [](const Share& left, const Share& right) {
            return std::pair(left.rank, left.place) < std::pair(right.rank, right.place);
        });
        int idle = device.GetFreeGroups();
        for (Share& share : m_shares)
        {
            share.groups =
                std::min(idle, device.GetRates().CountGroups(share.cqi, share.backlogBytes, idle));
            idle -= share.groups;
        }
        if (m_choosesCqi)
        {
            SpendIdleGroups(device.GetRates(), idle);
        }
        return CellNetDevice::GetActionToGrantExactly(m_shares[0].place,
                                                      m_shares[0].cqi,
                                                      m_shares[0].groups);
    }

    double m_urgency{0};
    double m_opportunism{0};
    bool m_choosesCqi{true};
    std::vector<Share> m_shares;
};

NS_OBJECT_ENSURE_REGISTERED(CellScheduler);
NS_OBJECT_ENSURE_REGISTERED(CellEdf);
NS_OBJECT_ENSURE_REGISTERED(CellSpt);
NS_OBJECT_ENSURE_REGISTERED(CellAirtimeSlack);

} // namespace ns3
