// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_LTE_BEARER_H
#define NS3SCHED_LTE_BEARER_H

#include "ns3/cell-net-device.h"
#include "ns3/lte-enb-rrc.h"
#include "ns3/lte-rlc-sap.h"
#include "ns3/lte-ue-net-device.h"

#include <deque>

namespace ns3
{

/// Both ends of one user's radio bearer: pieces go in at the eNB, and come together again at the
/// UE.
class LteBearer : private LteRlcSapProvider
{
  public:
    LteBearer(CellNetDevice& device, uint16_t user, Ptr<LteUeNetDevice> ue);

    /// Called once the eNB has set the bearer up. Other packets that reach its PDCP are then
    /// offered to the device.
    void Bind(Ptr<LteEnbRrc> rrc, uint16_t rnti, uint8_t lcid);

    /// Of those packets.
    void SetDeadline(Time deadline)
    {
        m_deadline = deadline;
    }

    uint64_t GetImsi() const
    {
        return m_ue->GetImsi();
    }

    uint16_t GetRnti() const
    {
        return m_rnti;
    }

    uint8_t GetLcid() const
    {
        return m_lcid;
    }

    void SendPiece(const PacketRecord& packet, uint32_t offset, uint32_t bytes);

    /// Expects a packet whose last piece has been sent.
    void Await(const PacketRecord& packet);

    /// Counts as lost what should have come long ago.
    void GiveUpOnOverdue();

  private:
    struct Awaited
    {
        PacketRecord packet;
        int64_t sentNs;
    };

    void TransmitPdcpPdu(TransmitPdcpPduParameters params) override;
    void Receive(Ptr<Packet> piece);
    void LoseFirst();

    CellNetDevice& m_device;
    uint16_t m_user;
    Ptr<LteUeNetDevice> m_ue;
    Time m_deadline;

    Ptr<LteEnbRrc> m_rrc;
    LteRlcSapProvider* m_rlc{nullptr};
    uint16_t m_rnti{0};
    uint8_t m_lcid{0};
    uint8_t m_bearerId{0};
    bool m_sending{false};

    std::deque<Awaited> m_awaited;
    uint32_t m_receivingNumber{0};
    uint32_t m_receivedBytes{0};
};

} // namespace ns3

#endif // NS3SCHED_LTE_BEARER_H
