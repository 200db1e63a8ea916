// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_AIR_H
#define NS3SCHED_CELL_AIR_H

#include "packet-record.h"

#include "ns3/object.h"

#include <algorithm>
#include <array>
#include <optional>

namespace ns3
{

class CellNetDevice;

/// A cell's bandwidth and timing. The defaults are those of ns-3's LTE.
struct CellTiming
{
    int blocks{50};
    int64_t cqiPeriodSlots{2};
    int64_t cqiDelaySlots{5};
    int64_t grantDelaySlots{2}; ///< until it is on the air, where it takes one more
    int64_t retransmitSlots{7};
    int64_t transmissions{4};
    int64_t reorderSlots{22};

    int64_t GetDeliverySlots() const
    {
        return grantDelaySlots + 1;
    }
};

/// What the base station has heard of one user.
struct CellFeedback
{
    static constexpr int64_t LONG_AGO = -(int64_t{1} << 32);

    /// An episode begins with this many reports already heard.
    static constexpr int EARLY_REPORTS = 8;

    void Report(int64_t slot, int cqi)
    {
        constexpr int REPORTS_IN_THE_MEAN = 256;
        for (std::size_t older = cqis.size() - 1; older > 0; --older)
        {
            cqis[older] = reports > 0 ? cqis[older - 1] : cqi;
        }
        cqis[0] = cqi;
        reports = std::min(reports + 1, REPORTS_IN_THE_MEAN);
        meanCqi += (static_cast<float>(cqi) - meanCqi) / static_cast<float>(reports);
        reportSlot = slot;
    }

    int GetCqi() const
    {
        return cqis[0];
    }

    std::array<uint8_t, 6> cqis{}; ///< the newest first
    float meanCqi{0};
    int reports{0};
    int64_t reportSlot{LONG_AGO};
    int64_t resendSlot{LONG_AGO}; ///< of its latest retransmission, in which it gets no grant
};

struct CellGrant
{
    int64_t slot;
    uint16_t user;
    int cqi;
    int groups;
    uint32_t bytes;
    int64_t firstPacket{-1}; ///< the first and last that it has bytes of, or -1
    int64_t lastPacket{-1};
};

/// What lies between a cell's queues and its users: our fast model of it, or a real stack.
class CellAir : public Object
{
  public:
    /// What becomes of a grant.
    struct Fate
    {
        int64_t failures;
        bool lost;
        int64_t deliverySlot; ///< in order
    };

    /// Called by the device as it takes this on.
    void SetDevice(CellNetDevice* device)
    {
        m_device = device;
    }

    /// Forgets everything, as the device starts or restarts.
    virtual void Reset() = 0;

    /// As DeadlineNetDevice::WarmUp. It follows Reset.
    virtual void WarmUp()
    {
    }

    /// If not, the air calls CellNetDevice::NotifySlotBegun once it has.
    virtual bool HasBegun(int64_t /* slot */) const
    {
        return true;
    }

    /// Not if one of the stack's own schedulers makes the grants.
    virtual bool TakesGrants() const
    {
        return true;
    }

    virtual int CountResentGroups(int64_t slot) const = 0;

    /// The reference stays valid until the next Reset.
    virtual const CellFeedback& Sense(uint16_t user, int64_t slot) = 0;

    /// Only a model can tell. With a real stack, the air tells the device of each packet's end
    /// instead.
    virtual std::optional<Fate> Foresee(const CellGrant& /* grant */) const
    {
        return std::nullopt;
    }

    /// A piece of a packet is about to go in a grant.
    virtual void BeginPiece(const PacketRecord& /* packet */,
                            uint32_t /* offset */,
                            uint32_t /* bytes */)
    {
    }

    /// \param fate what Foresee gave
    virtual void Send(const CellGrant& grant, const std::optional<Fate>& fate) = 0;

    /// Takes over a packet whose last bytes have gone, if their fate was not foreseen.
    virtual void Carry(const PacketRecord& /* packet */)
    {
    }

  protected:
    CellNetDevice& GetDevice() const
    {
        return *m_device;
    }

  private:
    CellNetDevice* m_device{nullptr};
};

} // namespace ns3

#endif // NS3SCHED_CELL_AIR_H
