// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_SLOTTED_CHANNEL_H
#define NS3SCHED_SLOTTED_CHANNEL_H

#include "packet-record.h"
#include "recording.h"

#include "ns3/address.h"
#include "ns3/channel.h"
#include "ns3/nstime.h"
#include "ns3/random-variable-stream.h"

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
    void Transmit(const PacketRecord& record, uint16_t receiver, const Time& delay);

    /// \return the number of streams used
    int64_t AssignStreams(int64_t stream);

    /// Draws the links anew, from slot 0.
    void Restart(Pool pool = Pool::TRAIN);

    /**
     * Fires the links' trace source for the slots up to this one that it has not yet fired for.
     *
     * Links schedule no events, so an idle network costs nothing and a simulation ends by itself.
     */
    void ReportThrough(int64_t slot);

    /// Leaves out the slots before this one, in which nothing was queued or on the air, if they are
    /// many.
    void SkipIdleSlots(int64_t firstIdleSlot, int64_t firstBusySlot);

    std::size_t GetNDevices() const override;
    Ptr<NetDevice> GetDevice(std::size_t index) const override;

  protected:
    void DoDispose() override;

  private:
    virtual void RestartLinks(UniformRandomVariable& random, Pool pool) = 0;
    virtual void ReportLinks(int64_t firstSlot, int64_t lastSlot) = 0;

    void Deliver(const PacketRecord& record, uint16_t receiver);

    Time m_slot;
    Ptr<DeadlineNetDevice> m_transmitter;
    std::vector<Ptr<OneWayNetDevice>> m_receivers;
    std::vector<std::pair<uint64_t, uint16_t>> m_receiverByAddress; ///< Sorted.
    Ptr<UniformRandomVariable> m_random;
    int64_t m_unreportedSlot{0};
};

} // namespace ns3

#endif // NS3SCHED_SLOTTED_CHANNEL_H
