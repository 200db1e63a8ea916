// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_LTE_CELL_AIR_H
#define NS3SCHED_LTE_CELL_AIR_H

#include "cell-ff-mac-scheduler.h"
#include "lte-bearer.h"

#include "ns3/cell-air.h"
#include "ns3/lte-amc.h"
#include "ns3/lte-helper.h"

#include <map>
#include <memory>

namespace ns3
{

/**
 * Carries out a CellNetDevice's grants on an eNB of ns-3's LTE, with its PHY, HARQ, RLC and PDCP.
 *
 * The device keeps the packets, and hands the stack only the pieces that a grant begins. ns-3's PF
 * scheduler is then told of no other user, and of no other usable group, than the grant's.
 */
class LteCellAir : public CellAir, private CellFfMacScheduler::Driver
{
  public:
    /// Gives ns-3's LTE the settings that the cell model describes. Call it before installing
    /// devices.
    static void Configure(LteHelper& lte, const CellTiming& timing = {});

    /// UE i is the device's user i. Call it before their bearers are set up.
    void Connect(const Ptr<NetDevice>& enb, const NetDeviceContainer& ues);

    /// Of the user's packets that come down the stack, as from an EPC.
    void SetDeadline(uint16_t user, Time deadline);

    void Reset() override;
    bool HasBegun(int64_t slot) const override;
    bool TakesGrants() const override;
    int CountResentGroups(int64_t slot) const override;
    const CellFeedback& Sense(uint16_t user, int64_t slot) override;
    void BeginPiece(const PacketRecord& packet, uint32_t offset, uint32_t bytes) override;
    void Send(const CellGrant& grant, const std::optional<Fate>& fate) override;
    void Carry(const PacketRecord& packet) override;

  protected:
    /// \param originNs when slot 0 begins
    void SetOrigin(int64_t originNs);

    /// If it takes none, the inner scheduler makes them.
    void SetTakesGrants(bool takes);

    /// The slot that holds the present instant.
    int64_t FindSlot() const;

    /// Whether some grant still awaits its feedback, or a retransmission.
    bool AwaitsFeedback() const;

    void Disconnect();
    void DoDispose() override;
    void BeginSlot(
        const CellFfMacScheduler::Provider::SchedDlTriggerReqParameters& trigger) override;

  private:
    using Provider = CellFfMacScheduler::Provider;

    /// A HARQ process's block.
    struct Block
    {
        CellGrant grant{};
        int64_t slot{
            CellFeedback::LONG_AGO}; ///< of its latest transmission, until its feedback comes
        int64_t transmissions{0};
        uint32_t groupMask{0};
    };

    struct User
    {
        std::unique_ptr<LteBearer> bearer;
        CellFeedback feedback;
        std::array<Block, 8> blocks;
        std::optional<CellGrant> grant; ///< this slot's
        bool reported{false};           ///< whether the inner scheduler knows of a backlog
    };

    bool ReportsBuffer(uint16_t rnti, uint8_t lcid) const override;
    void HearCqis(const Provider::SchedDlCqiInfoReqParameters& reports) override;
    void Brief(Provider& inner) override;
    void HearGrants(const CellFfMacScheduler::Grants& grants) override;

    void NotifyNewUe(uint16_t cellId, uint16_t rnti);
    void NotifyNewBearer(uint64_t imsi, uint16_t cellId, uint16_t rnti, uint8_t lcid);
    void ReportBacklog(Provider& inner, uint16_t user);
    void HearNewGrant(uint16_t user, const BuildDataListElement_s& data);
    int CountAwaited(const User& user) const;

    Ptr<LteEnbRrc> m_rrc;
    Ptr<LteAmc> m_amc;
    std::vector<User> m_users;
    std::map<uint16_t, uint16_t> m_userByRnti;
    int64_t m_originNs{0};
    int64_t m_slot{CellFeedback::LONG_AGO}; ///< the latest that has begun
    uint32_t m_resentMask{0};
    bool m_takesGrants{true};
};

} // namespace ns3

#endif // NS3SCHED_LTE_CELL_AIR_H
