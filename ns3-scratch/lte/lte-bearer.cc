// SPDX-License-Identifier: GPL-2.0-or-later

#include "lte-bearer.h"

#include "ns3/epc-ue-nas.h"
#include "ns3/eps-bearer-tag.h"
#include "ns3/exact-math.h"
#include "ns3/flow-id-tag.h"
#include "ns3/lte-pdcp-header.h"
#include "ns3/lte-pdcp.h"
#include "ns3/lte-radio-bearer-info.h"
#include "ns3/lte-rlc.h"
#include "ns3/object-map.h"

namespace ns3
{

LteBearer::LteBearer(CellNetDevice& device, uint16_t user, Ptr<LteUeNetDevice> ue)
    : m_device(device),
      m_user(user),
      m_ue(ue)
{
    m_ue->GetNas()->SetForwardUpCallback(MakeCallback(&LteBearer::Receive, this));
}

void
LteBearer::Bind(Ptr<LteEnbRrc> rrc, uint16_t rnti, uint8_t lcid)
{
    ObjectMapValue bearers;
    rrc->GetUeManager(rnti)->GetAttribute("DataRadioBearerMap", bearers);
    const auto bearer = DynamicCast<LteDataRadioBearerInfo>(bearers.Begin()->second);
    m_rrc = rrc;
    m_rnti = rnti;
    m_lcid = lcid;
    m_bearerId = bearer->m_epsBearerIdentity;
    m_rlc = bearer->m_rlc->GetLteRlcSapProvider();
    bearer->m_pdcp->SetLteRlcSapProvider(this);
}

void
LteBearer::TransmitPdcpPdu(TransmitPdcpPduParameters params)
{
    if (m_sending)
    {
        m_rlc->TransmitPdcpPdu(params);
        return;
    }
    LtePdcpHeader header;
    params.pdcpPdu->RemoveHeader(header);
    m_device.Offer(params.pdcpPdu, m_user, m_deadline.GetNanoSeconds(), 0);
}

void
LteBearer::SendPiece(const PacketRecord& packet, uint32_t offset, uint32_t bytes)
{
    const Ptr<Packet> piece = packet.packet->CreateFragment(offset, bytes);
    piece->RemoveAllByteTags();
    piece->RemoveAllPacketTags();
    piece->AddByteTag(FlowIdTag(static_cast<uint32_t>(packet.number)));
    piece->AddPacketTag(EpsBearerTag(m_rnti, m_bearerId));
    m_sending = true;
    m_rrc->SendData(piece);
    m_sending = false;
}

void
LteBearer::Await(const PacketRecord& packet)
{
    m_awaited.push_back({packet, m_device.GetNowNs()});
}

void
LteBearer::LoseFirst()
{
    m_device.NotifyLost(m_awaited.front().packet);
    m_awaited.pop_front();
}

void
LteBearer::GiveUpOnOverdue()
{
    // Its own retransmissions, and twice the wait for order, since the timer may already be
    // running.
    const CellTiming& timing = m_device.GetTiming();
    const int64_t longestNs =
        2 * (timing.transmissions * timing.retransmitSlots + timing.reorderSlots) * NS_PER_MS;
    while (!m_awaited.empty() && m_device.GetNowNs() > m_awaited.front().sentNs + longestNs)
    {
        LoseFirst();
    }
}

void
LteBearer::Receive(Ptr<Packet> piece)
{
    FlowIdTag tag;
    if (!piece->FindFirstMatchingByteTag(tag))
    {
        return;
    }
    if (std::exchange(m_receivingNumber, tag.GetFlowId()) != tag.GetFlowId())
    {
        m_receivedBytes = 0;
    }
    m_receivedBytes += piece->GetSize();
    const auto getPlace = [&] {
        return static_cast<int32_t>(static_cast<uint32_t>(m_awaited.front().packet.number) -
                                    m_receivingNumber);
    };
    // Pieces come in order, so an earlier packet that is not yet whole never will be.
    while (!m_awaited.empty() && getPlace() < 0)
    {
        LoseFirst();
    }
    if (!m_awaited.empty() && getPlace() == 0 &&
        m_receivedBytes == m_awaited.front().packet.sizeBytes)
    {
        // The PHY finishes a nanosecond before its slot does.
        const int64_t nowNs = m_device.GetNowNs();
        m_device.GetLinks().Transmit(m_awaited.front().packet,
                                     m_user,
                                     CeilDivide(nowNs, NS_PER_MS) * NS_PER_MS - nowNs);
        m_awaited.pop_front();
    }
}

} // namespace ns3
