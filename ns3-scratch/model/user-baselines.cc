// SPDX-License-Identifier: GPL-2.0-or-later

#include "exact-math.h"
#include "user-scheduler.h"

#include "ns3/double.h"

#include <algorithm>

namespace ns3
{

/// The next user after the one last served.
class UserRoundRobin : public UserScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<UserRoundRobin, UserScheduler>("ns3::UserRoundRobin");
        return tid;
    }

  private:
    double Rank(const DeadlineNetDevice& /* device */, const Candidate& candidate) override
    {
        return -static_cast<uint16_t>(candidate.packet->link - m_nextUser);
    }

    void NotifyServed(const DeadlineNetDevice& /* device */, const Candidate& candidate) override
    {
        m_nextUser = candidate.packet->link + 1;
    }

    uint16_t m_nextUser{0};
};

/// The user of the greatest weight.
class UserPriority : public UserScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<UserPriority, UserScheduler>("ns3::UserPriority");
        return tid;
    }

  private:
    double Rank(const DeadlineNetDevice& device, const Candidate& candidate) override
    {
        return device.GetLedger().GetClassOf(candidate.packet->link).weight;
    }
};

/// Proportional fair: the present rate over the average rate that the user has been served at.
class UserPf : public UserScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<UserPf, UserScheduler>("ns3::UserPf")
                .AddAttribute("WindowSlots",
                              "The average keeps all but one part in this many from slot to slot.",
                              DoubleValue(100),
                              MakeDoubleAccessor(&UserPf::m_windowSlots),
                              MakeDoubleChecker<double>(2));
        return tid;
    }

  protected:
    double Rank(const DeadlineNetDevice& device, const Candidate& candidate) override
    {
        // Users that have not been served for long rank by their rates.
        constexpr double LEAST_BPS = 1;
        return candidate.rateBps / std::max(GetAverage(device, candidate).bps, LEAST_BPS);
    }

  private:
    struct Average
    {
        double bps{0};
        int64_t slot{0}; ///< at whose start it holds
    };

    double GetKept(int64_t slots) const
    {
        return std::pow(1 - 1 / m_windowSlots, static_cast<double>(slots));
    }

    Average GetAverage(const DeadlineNetDevice& device, const Candidate& candidate) const
    {
        const uint16_t user = candidate.packet->link;
        const Average known = user < m_averages.size() ? m_averages[user] : Average{};
        return {known.bps * GetKept(device.GetDecisionSlot() - known.slot),
                device.GetDecisionSlot()};
    }

    /// The bits count as served evenly over the slots for which they hold the link.
    void NotifyServed(const DeadlineNetDevice& device, const Candidate& candidate) override
    {
        const Average before = GetAverage(device, candidate);
        const double kept = GetKept(candidate.slots);
        const double servedBps = static_cast<double>(candidate.bits) * NS_PER_S /
                                 static_cast<double>(candidate.slots * device.GetSlotNs());
        const uint16_t user = candidate.packet->link;
        m_averages.resize(std::max<std::size_t>(m_averages.size(), user + 1));
        m_averages[user] = {kept * before.bps + (1 - kept) * servedBps,
                            before.slot + candidate.slots};
    }

    double m_windowSlots{0};
    std::vector<Average> m_averages;
};

/// Modified largest weighted delay first (Andrews et al., IEEE Commun. Mag. 39(2), 2001).
class UserMlwdf : public UserPf
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid = MakeSchedulerTypeId<UserMlwdf, UserPf>("ns3::UserMlwdf");
        return tid;
    }

  protected:
    /// The share of its deadline that the packet has waited, times the nines that it must reach.
    static double GetWeightedDelay(const DeadlineNetDevice& device, const Candidate& candidate)
    {
        const PacketRecord& packet = *candidate.packet;
        const double target = device.GetLedger().GetClassOf(packet.link).target;
        const double nines = target > 0 ? -std::log10(1 - target) : 2;
        return nines * static_cast<double>(device.GetDecisionNs() - packet.arrivalNs) /
               static_cast<double>(packet.deadlineNs - packet.arrivalNs);
    }

  private:
    double Rank(const DeadlineNetDevice& device, const Candidate& candidate) override
    {
        return GetWeightedDelay(device, candidate) * UserPf::Rank(device, candidate);
    }
};

/// The exponential rule with PF (Rhee, Holtzman and Kim, IEEE VTC Spring 2003).
class UserExpPf : public UserMlwdf
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid = MakeSchedulerTypeId<UserExpPf, UserMlwdf>("ns3::UserExpPf");
        return tid;
    }

  private:
    void Survey(const DeadlineNetDevice& device, const std::vector<Candidate>& candidates) override
    {
        m_meanDelay = 0;
        for (const Candidate& candidate : candidates)
        {
            m_meanDelay +=
                GetWeightedDelay(device, candidate) / static_cast<double>(candidates.size());
        }
    }

    double Rank(const DeadlineNetDevice& device, const Candidate& candidate) override
    {
        const double excess = GetWeightedDelay(device, candidate) - m_meanDelay;
        // NOLINTNEXTLINE(bugprone-parent-virtual-call): it multiplies PF's rank, not M-LWDF's
        return std::exp(excess / (1 + std::sqrt(m_meanDelay))) * UserPf::Rank(device, candidate);
    }

    double m_meanDelay{0};
};

NS_OBJECT_ENSURE_REGISTERED(UserRoundRobin);
NS_OBJECT_ENSURE_REGISTERED(UserPriority);
NS_OBJECT_ENSURE_REGISTERED(UserPf);
NS_OBJECT_ENSURE_REGISTERED(UserMlwdf);
NS_OBJECT_ENSURE_REGISTERED(UserExpPf);

} // namespace ns3
