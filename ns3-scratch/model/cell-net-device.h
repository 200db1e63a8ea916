// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_NET_DEVICE_H
#define NS3SCHED_CELL_NET_DEVICE_H

#include "cell-air.h"
#include "cell-channel.h"
#include "cell-queue.h"
#include "cell-rates.h"
#include "multi-user-net-device.h"

#include "ns3/cell-observation.h"

namespace ns3
{

/**
 * A base station, which shares a slot's groups of resource blocks among its users, one decision at
 * a time.
 *
 * Action 0 ends the slot. Then come ACTIONS_A_USER actions for each of GetServable(): a grant at
 * each of the CQI offsets, and giving up the user's first packet. An action for no user ends the
 * slot too.
 */
class CellNetDevice : public MultiUserNetDevice
{
  public:
    static constexpr auto CQI_OFFSETS = ns3sched::policy::CELL_CQI_OFFSETS;
    static constexpr auto ACTIONS_A_USER = ns3sched::policy::CELL_ACTIONS_A_ROW;

    /// A user that has packets and may get a grant now.
    struct Servable
    {
        uint16_t user;
        const CellFeedback* feedback;
    };

    static TypeId GetTypeId();

    CellNetDevice();

    void SetChannel(Ptr<SlottedChannel> channel) override;
    void SetTiming(const CellTiming& timing);

    /// In place of the fast model.
    void SetAir(Ptr<CellAir> air);

    CellAir& GetAir() const
    {
        return *m_air;
    }

    const CellTiming& GetTiming() const
    {
        return m_timing;
    }

    const CellRates& GetRates() const
    {
        return *m_rates;
    }

    CellChannel& GetLinks() const
    {
        return *m_channel;
    }

    /// By their first packets' deadlines.
    const std::vector<Servable>& GetServable() const
    {
        return m_servable;
    }

    /// Every user that has packets, and perhaps some that have just lost their last.
    const std::vector<uint16_t>& GetActiveUsers() const
    {
        return m_active;
    }

    const CellQueue& GetQueue(uint16_t user) const
    {
        return m_users[user].queue;
    }

    /// Whether the ledger already counts the user's first packet as missed. No scheduler could
    /// know.
    bool IsFirstDoomed(uint16_t user) const
    {
        return m_users[user].doomed;
    }

    std::size_t GetNQueued() const
    {
        return m_queued;
    }

    int GetFreeGroups() const
    {
        return m_freeGroups;
    }

    /// In how many slots after this one a grant could still bring a packet on time.
    int64_t GetSlack(const PacketRecord& packet) const
    {
        return packet.deadlineNs / GetSlotNs() - m_timing.GetDeliverySlots() - GetDecisionSlot();
    }

    /// Whether a grant of this fate makes a packet miss that it has bytes of.
    bool Dooms(const CellAir::Fate& fate, const PacketRecord& packet) const
    {
        return fate.lost || fate.deliverySlot * GetSlotNs() > packet.deadlineNs;
    }

    /// The groups that the backlog needs at the offset, or all that are left, at the lowest CQI
    /// that carries as much of it.
    CellGrant GetOffer(std::size_t place, int cqiOffset) const;

    using Offers = std::array<CellGrant, CQI_OFFSETS.size()>;

    /// A servable user's grant at each CQI offset.
    Offers ListOffers(std::size_t place) const;

    /// Whether an earlier offset gives the same grant. The mask allows only the first.
    static bool Repeats(const Offers& offers, std::size_t index);

    /// Giving up a packet that takes no more than half a slot would save too little.
    bool IsWorthGivingUp(std::size_t place) const;

    /// \param offsetIndex a place in CQI_OFFSETS
    static uint32_t GetActionToGrant(std::size_t place, std::size_t offsetIndex)
    {
        return 1 + place * ACTIONS_A_USER + offsetIndex;
    }

    static uint32_t GetActionToGiveUp(std::size_t place)
    {
        return GetActionToGrant(place, CQI_OFFSETS.size());
    }

    /// Any grant at all, which only a scheduler in the simulator can ask for.
    static uint32_t GetActionToGrantExactly(std::size_t place, int cqi, int groups)
    {
        return FIRST_EXACT_ACTION + (place * EXACT_CHOICES + cqi) * EXACT_CHOICES + groups;
    }

    // For the air.
    void NotifySlotBegun();
    void Grant(CellGrant grant);
    void NotifyLost(const PacketRecord& packet);
    void ReportTransmission(const CellGrant& grant,
                            int64_t slot,
                            int64_t transmission,
                            bool failed);

    void NotifyDelivered(const PacketRecord& record) override;
    void ListCandidates(std::vector<Candidate>& candidates) const override;
    uint32_t GetActionToServe(const Candidate* choice) const override;
    void ListAllowedActions(std::vector<uint32_t>& actions) const override;
    int64_t GetPacketOf(uint32_t action) const override;
    bool TakesAnyAction() const override;
    uint32_t GetNearestAgentAction(uint32_t action) const override;
    double WeighQueues() const override;
    std::unique_ptr<DeadlineObserver> CreateObserver() const override;
    EventTable GetEventTable() const override;

  private:
    static constexpr uint32_t FIRST_EXACT_ACTION = 1'000'000;
    static constexpr uint32_t EXACT_CHOICES = 100;

    struct User
    {
        CellQueue queue;
        bool active{false};
        bool doomed{false}; ///< its first packet
        bool lost{false};   ///< some bytes of that
    };

    void DoInitialize() override;
    void DoDispose() override;
    bool Enqueue(PacketRecord& record) override;
    void RemoveExpired(int64_t nowNs) override;
    void RemoveAll() override;
    bool HasPackets() const override;
    void WarmUp() override;
    bool PutsOffDecision(int64_t slot) override;
    void Sense() override;
    int64_t Apply(uint32_t action) override;

    /// The place in GetServable() that an action is about. It may lie beyond the end.
    static std::size_t GetPlaceOf(uint32_t action);

    CellGrant GetGrantOf(uint32_t action) const;
    void DropFirst(uint16_t user, int64_t nowNs);
    void AddServable(const Servable& servable);

    CellTiming m_timing;
    const CellRates* m_rates{nullptr};
    Ptr<CellChannel> m_channel;
    Ptr<CellAir> m_air;

    std::vector<User> m_users;
    std::vector<uint16_t> m_active;
    std::vector<Servable> m_servable;
    std::size_t m_queued{0};
    int m_freeGroups{0};
    int64_t m_sensedSlot{-1};
    bool m_awaitsAir{false};
    bool m_foresees{false}; ///< whether late packets are in the ledger before they arrive
};

} // namespace ns3

#endif // NS3SCHED_CELL_NET_DEVICE_H
