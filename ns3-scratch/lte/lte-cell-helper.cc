// SPDX-License-Identifier: GPL-2.0-or-later

#include "lte-cell-helper.h"

#include "ns3/lte-enb-net-device.h"
#include "ns3/node.h"

namespace ns3
{

LteCellHelper::LteCellHelper(const Ptr<NetDevice>& enb,
                             const NetDeviceContainer& ues,
                             Time deadline)
    : m_cell(enb->GetNode()),
      m_air(CreateObject<LteCellAir>())
{
    CellTiming timing;
    timing.blocks = DynamicCast<LteEnbNetDevice>(enb)->GetDlBandwidth();
    GetTransmitter()->SetTiming(timing);
    GetTransmitter()->SetAir(m_air);
    m_air->Connect(enb, ues);
    for (uint32_t user = 0; user < ues.GetN(); ++user)
    {
        SetDeadline(user, deadline);
        const auto ue = DynamicCast<LteUeNetDevice>(ues.Get(user));
        m_cell.AddUser(ue->GetNode(), nullptr)
            ->SetReceiveCallback(NetDevice::ReceiveCallback(
                [ue](Ptr<NetDevice>, Ptr<const Packet> packet, uint16_t, const Address&) {
                    ue->Receive(packet->Copy());
                    return true;
                }));
    }
}

void
LteCellHelper::SetDeadline(uint16_t user, Time deadline)
{
    m_air->SetDeadline(user, deadline);
}

Ptr<CellNetDevice>
LteCellHelper::GetTransmitter() const
{
    return m_cell.GetTransmitter();
}

} // namespace ns3
