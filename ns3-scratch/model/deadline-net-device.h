// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DEADLINE_NET_DEVICE_H
#define NS3SCHED_DEADLINE_NET_DEVICE_H

#include "deadline-observer.h"
#include "deadline-scheduler.h"
#include "one-way-net-device.h"
#include "packet-record.h"
#include "recording.h"
#include "recurring-event.h"
#include "slotted-channel.h"
#include "traffic-ledger.h"
#include "traffic-meter.h"

#include "ns3/nstime.h"

#include <memory>

namespace ns3
{

class DeadlineTrafficApplication;

/**
 * What the transmitters of all models share: numbering packets, asking the scheduler at slot
 * starts while something is queued, and giving each packet exactly one outcome.
 */
class DeadlineNetDevice : public OneWayNetDevice
{
  public:
    /// An expiry is reported at the next arrival or slot start, with the time when it happened.
    using OutcomeCallback = void (*)(const PacketRecord& record, Outcome outcome, int64_t endNs);

    /// The packet is the one sent or routed, or -1.
    using DecisionCallback = void (*)(int64_t slot, uint32_t action, int64_t packet);

    /// A table that a model adds to traces. Each row has a slot, a link and these columns.
    struct EventTable
    {
        std::string name;
        std::vector<SlottedChannel::Column> columns;
    };

    static TypeId GetTypeId();

    DeadlineNetDevice();

    void SetChannel(Ptr<SlottedChannel> channel) override;
    void SetScheduler(Ptr<DeadlineScheduler> scheduler);

    /// Offers a packet. It is refused, uncounted, if it exceeds the MTU or no receiver has that
    /// address.
    bool Send(Ptr<Packet> packet, const Address& destination, uint16_t protocol) override;

    /// Offers a packet of any size to the channel's receiver of that index. \return whether it was
    /// queued
    bool Offer(const Ptr<Packet>& packet, uint16_t receiver, int64_t deadlineNs, uint16_t protocol);

    /// Promises that nothing else offers packets, so that the device can know what is to come.
    void SetSoleSource(DeadlineTrafficApplication* source);

    /// Spares a trained scheduler measuring the traffic as it comes.
    void SetExpectedTraffic(uint16_t receiver, const TrafficProfile& profile);

    /// Carries out the pending decision.
    void Act(uint32_t action);

    /// Forgets every packet and redraws the channel. The simulator must hold none of its events.
    void Restart(EpisodePool pool);

    /// Called by the channel.
    virtual void NotifyDelivered(const PacketRecord& record);

    /// Called by a source that has offered the last packet of all.
    virtual void NotifyLastOffer(int64_t latestDeadlineNs);

    /// The reward of a step in which these packets got their outcomes.
    double GetReward(TrafficLedger::Worth worth) const
    {
        return m_rewardOnTime ? worth.onTime : 0 - worth.missed;
    }

    /// What is left to send, in packets that count by their weight in the reward. 0 in a model that
    /// puts no price on its queues.
    virtual double WeighQueues() const
    {
        return 0;
    }

    TrafficLedger& GetLedger()
    {
        return m_ledger;
    }

    const TrafficLedger& GetLedger() const
    {
        return m_ledger;
    }

    bool RewardsOnTime() const
    {
        return m_rewardOnTime;
    }

    /// Null unless there is one.
    DeadlineTrafficApplication* GetSoleSource() const
    {
        return m_soleSource;
    }

    const TrafficMeter& GetTraffic() const
    {
        return m_traffic;
    }

    /// How many packets will be offered in all, or Layout::ENDLESS if that is not known.
    int64_t GetExpectedPackets() const
    {
        return m_expectedPackets;
    }

    const OutcomeCounts& GetCounts() const
    {
        return m_counts;
    }

    int64_t GetSlotNs() const
    {
        return m_slotNs;
    }

    /// The time since slot 0 began.
    int64_t GetNowNs() const;

    /// The slot of the pending or latest decision.
    int64_t GetDecisionSlot() const
    {
        return m_decisionSlot;
    }

    int64_t GetDecisionNs() const
    {
        return m_decisionSlot * m_slotNs;
    }

    /// Replaces the list's content with the actions that the mask allows, in ascending order.
    virtual void ListAllowedActions(std::vector<uint32_t>& actions) const = 0;

    /// Picks uniformly among those actions.
    virtual uint32_t DrawAllowedAction(UniformRandomVariable& random) const;

    /// The number of the packet that an action would send or route, or -1.
    virtual int64_t GetPacketOf(uint32_t action) const = 0;

    /// Whether a scheduler in the simulator may take actions beyond those of an agent.
    virtual bool TakesAnyAction() const;

    /// The action of an agent's that is most like such an action.
    virtual uint32_t GetNearestAgentAction(uint32_t action) const;

    virtual std::unique_ptr<DeadlineObserver> CreateObserver() const = 0;

    /// For a network that picks the rows that it scores: one that may show more of them.
    virtual std::unique_ptr<DeadlineObserver> CreateWideObserver() const;

    /// What the trace source Event tells. By default there is no such table.
    virtual EventTable GetEventTable() const;

  protected:
    void DoInitialize() override;
    void DoDispose() override;

    /// \param foreseen whether the ledger has been told of this miss already
    void Finish(const PacketRecord& record, Outcome outcome, int64_t endNs, bool foreseen = false);

    void ReportEvent(int64_t slot, uint16_t link, std::initializer_list<double> values);

    /// Goes on with a decision that PutsOffDecision has held back.
    void ResumeDecision();

  private:
    /// Takes a packet whose link is its receiver's index. \return whether it was queued
    virtual bool Enqueue(PacketRecord& record) = 0;
    virtual void RemoveExpired(int64_t nowNs) = 0;
    virtual void RemoveAll() = 0;
    virtual bool HasPackets() const = 0;

    /// Gets ready for an episode. Slot 0 begins when this returns, so it may run the simulator.
    virtual void WarmUp();

    /// Whether the decision of a slot that has just begun must wait for ResumeDecision.
    virtual bool PutsOffDecision(int64_t slot);

    /// Reads the channel for the decision that follows, if the scheduler may know it.
    virtual void Sense();

    /// Carries out an action; what it schedules for the next decision's instant comes before that.
    /// \return the number of slots until the link is free
    virtual int64_t Apply(uint32_t action) = 0;

    void WakeAt(int64_t slot, int64_t nowNs);
    void StartSlot();
    void Decide();

    Ptr<DeadlineScheduler> m_scheduler;
    Time m_defaultDeadline;
    bool m_rewardOnTime{false};
    int64_t m_slotNs{0};
    int64_t m_originNs{0};                             ///< when slot 0 began
    DeadlineTrafficApplication* m_soleSource{nullptr}; ///< which withdraws when it is disposed of
    int64_t m_expectedPackets{DeadlineObserver::Layout::ENDLESS};
    TrafficMeter m_traffic;
    RecurringEvent m_startSlotEvent;
    RecurringEvent m_decideEvent;

    OutcomeCounts m_counts;
    TrafficLedger m_ledger;
    int64_t m_decisionSlot{0};
    int64_t m_freeSlot{0}; ///< the first in which a decision may be made
    bool m_awake{false};   ///< whether a decision is scheduled or pending

    TracedCallback<const PacketRecord&, Outcome, int64_t> m_outcomeTrace;
    TracedCallback<int64_t, uint32_t, int64_t> m_decisionTrace;
    TracedCallback<int64_t, uint16_t, const double*> m_eventTrace;
};

} // namespace ns3

#endif // NS3SCHED_DEADLINE_NET_DEVICE_H
