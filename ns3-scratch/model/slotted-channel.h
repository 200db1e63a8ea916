// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_SLOTTED_CHANNEL_H
#define NS3SCHED_SLOTTED_CHANNEL_H

#include "packet-record.h"
#include "recording.h"
#include "recurring-event.h"

#include "ns3/address.h"
#include "ns3/channel.h"
#include "ns3/nstime.h"
#include "ns3/random-variable-stream.h"
#include "ns3/traced-callback.h"

#include <optional>
#include <vector>

namespace ns3
{

class DeadlineNetDevice;
class OneWayNetDevice;

/// Carries packets from one transmitter to its receivers, over links that change at slot starts.
class SlottedChannel : public Channel
{
  public:
    /// One value of a link's state, as a trace names and stores it.
    struct Column
    {
        enum Type
        {
            INTEGER,
            REAL,
            FLAG
        };

        std::string name;
        Type type;
    };

    /// A link's state from this slot on, with a value for each of GetColumns.
    using ReportCallback = void (*)(int64_t slot, uint16_t link, const double* values);

    static constexpr int64_t MOST_REPORTS_AT_ONCE = 1 << 22;

    static TypeId GetTypeId();

    SlottedChannel();
    ~SlottedChannel() override;

    void SetSlot(Time slot);
    Time GetSlot() const;

    void SetTransmitter(Ptr<DeadlineNetDevice> transmitter);

    /// The receiver's address must not change afterwards.
    void AddReceiver(Ptr<OneWayNetDevice> receiver);

    /// The receiver's place in the order of AddReceiver.
    std::optional<uint16_t> FindReceiver(const Address& address) const;

    /// Delivers a packet after a delay, and tells the transmitter then.
    void Transmit(const PacketRecord& record, uint16_t receiver, int64_t delayNs);

    /// \return the number of streams used
    int64_t AssignStreams(int64_t stream);

    /// Draws the links anew, from slot 0.
    void Restart(EpisodePool pool = EpisodePool::TRAIN);

    /**
     * Fires the links' trace source for the slots up to this one that it has not yet fired for.
     *
     * Links schedule no events, so an idle network costs nothing and a simulation ends by itself.
     */
    void ReportThrough(int64_t slot);

    /// Leaves out the slots before this one, in which nothing was queued or on the air, if they are
    /// many.
    void SkipIdleSlots(int64_t firstIdleSlot, int64_t firstBusySlot);

    /// What the trace source Report tells of a link. By default, nothing.
    virtual std::vector<Column> GetColumns() const;

    /// Whether reporting has stopped, because the slots between two decisions gave too many
    /// reports.
    bool HasStoppedReporting() const
    {
        return m_reportsAtOnce > MOST_REPORTS_AT_ONCE;
    }

    std::size_t GetNDevices() const override;
    Ptr<NetDevice> GetDevice(std::size_t index) const override;

  protected:
    void DoDispose() override;

    /// For ReportLinks to call.
    void Report(int64_t slot, uint16_t link, std::initializer_list<double> values);

  private:
    struct Delivery
    {
        int64_t timeNs;
        PacketRecord record;
        uint16_t receiver;
    };

    /// Draws every link anew. What a link does must depend on these draws and the slot alone.
    virtual void RestartLinks(UniformRandomVariable& random, EpisodePool pool) = 0;

    /// Reports the links that change in a slot, and in slot 0 all of them.
    virtual void ReportLinks(int64_t slot);

    /// Whether ReportLinks feeds a trace source of the subclass's own that is connected.
    virtual bool HasOwnListeners() const;

    void Deliver();

    Time m_slot;
    Ptr<DeadlineNetDevice> m_transmitter;
    std::vector<Ptr<OneWayNetDevice>> m_receivers;
    std::vector<std::pair<uint64_t, uint16_t>> m_receiverByAddress; ///< Sorted.
    Ptr<UniformRandomVariable> m_random;

    std::vector<Delivery> m_deliveries; ///< by time; the first m_delivered are over
    std::size_t m_delivered{0};
    RecurringEvent m_deliverEvent;

    int64_t m_unreportedSlot{0};
    int64_t m_reportsAtOnce{0};
    TracedCallback<int64_t, uint16_t, const double*> m_reportTrace;
};

} // namespace ns3

#endif // NS3SCHED_SLOTTED_CHANNEL_H
