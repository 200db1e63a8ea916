// SPDX-License-Identifier: GPL-2.0-or-later

#include "lte-cell-air.h"

#include "ns3/cell-net-device.h"
#include "ns3/component-carrier-enb.h"
#include "ns3/config.h"
#include "ns3/exact-math.h"
#include "ns3/lte-enb-net-device.h"
#include "ns3/string.h"

#include <bitset>
#include <utility>

namespace ns3
{

namespace
{

/// ns-3's schedulers free a HARQ process that has had no feedback for this long.
constexpr int64_t FEEDBACK_TIMEOUT_SLOTS = 11;

int
CountGroups(uint32_t mask)
{
    return static_cast<int>(std::bitset<32>(mask).count());
}

} // namespace

void
LteCellAir::Configure(LteHelper& lte, const CellTiming& timing)
{
    const auto set = [](const std::string& name, const std::string& value) {
        Config::SetDefault("ns3::" + name, StringValue(value));
    };
    set("LteEnbRrc::EpsBearerToRlcMapping", "RlcUmAlways");
    set("LteRlcUm::MaxTxBufferSize", "1000000");
    set("LteRlcUm::ReorderingTimer", std::to_string(timing.reorderSlots) + "ms");
    set("LteAmc::AmcModel", "PiroEW2010");
    set("LteAmc::Ber", "0.001");
    // A report is due once more than this time has passed.
    set("LteUePhy::DownlinkCqiPeriodicity", std::to_string(timing.cqiPeriodSlots - 1) + "ms");
    set("LteUePhy::EnableRlfDetection", "false");
    set("LteSpectrumPhy::CtrlErrorModelEnabled", "false");
    lte.SetAttribute("UsePdschForCqiGeneration", StringValue("false"));
    lte.SetEnbDeviceAttribute("DlBandwidth", StringValue(std::to_string(timing.blocks)));
    lte.SetSchedulerType(CellFfMacScheduler::GetTypeId().GetName());
}

void
LteCellAir::Connect(const Ptr<NetDevice>& device, const NetDeviceContainer& ues)
{
    const auto enb = DynamicCast<LteEnbNetDevice>(device);
    const auto scheduler = DynamicCast<CellFfMacScheduler>(
        DynamicCast<ComponentCarrierEnb>(enb->GetCcMap().at(0))->GetFfMacScheduler());
    NS_ABORT_MSG_IF(!scheduler, "Call LteCellAir::Configure before installing the eNB");
    scheduler->SetDriver(this);
    m_amc = CreateObject<LteAmc>();
    m_rrc = enb->GetRrc();
    m_rrc->TraceConnectWithoutContext("NewUeContext", MakeCallback(&LteCellAir::NotifyNewUe, this));
    m_users = std::vector<User>(ues.GetN());
    for (uint32_t user = 0; user < ues.GetN(); ++user)
    {
        m_users[user].bearer =
            std::make_unique<LteBearer>(GetDevice(),
                                        user,
                                        DynamicCast<LteUeNetDevice>(ues.Get(user)));
    }
}

void
LteCellAir::Disconnect()
{
    m_users.clear();
    m_userByRnti.clear();
    m_rrc = nullptr;
}

void
LteCellAir::DoDispose()
{
    Disconnect();
    CellAir::DoDispose();
}

void
LteCellAir::SetDeadline(uint16_t user, Time deadline)
{
    m_users.at(user).bearer->SetDeadline(deadline);
}

void
LteCellAir::NotifyNewUe(uint16_t /* cellId */, uint16_t rnti)
{
    m_rrc->GetUeManager(rnti)->TraceConnectWithoutContext(
        "DrbCreated",
        MakeCallback(&LteCellAir::NotifyNewBearer, this));
}

void
LteCellAir::NotifyNewBearer(uint64_t imsi, uint16_t /* cellId */, uint16_t rnti, uint8_t lcid)
{
    const auto isTheUe = [&](const User& user) { return user.bearer->GetImsi() == imsi; };
    const auto user = std::find_if(m_users.begin(), m_users.end(), isTheUe);
    NS_ABORT_MSG_IF(user == m_users.end(), "Every UE of the eNB must be a user of the cell");
    NS_ABORT_MSG_IF(m_userByRnti.count(rnti) > 0, "A user of a cell has only one bearer");
    m_userByRnti[rnti] = user - m_users.begin();
    user->bearer->Bind(m_rrc, rnti, lcid);
}

void
LteCellAir::Reset()
{
    m_slot = CellFeedback::LONG_AGO;
}

void
LteCellAir::SetOrigin(int64_t originNs)
{
    m_originNs = originNs;
}

void
LteCellAir::SetTakesGrants(bool takes)
{
    m_takesGrants = takes;
}

int64_t
LteCellAir::FindSlot() const
{
    return Simulator::Now().GetNanoSeconds() / NS_PER_MS - m_originNs / NS_PER_MS;
}

bool
LteCellAir::HasBegun(int64_t slot) const
{
    return m_slot >= slot;
}

bool
LteCellAir::TakesGrants() const
{
    return m_takesGrants;
}

int
LteCellAir::CountResentGroups(int64_t /* slot */) const
{
    return CountGroups(m_resentMask);
}

int
LteCellAir::CountAwaited(const User& user) const
{
    return static_cast<int>(
        std::count_if(user.blocks.begin(), user.blocks.end(), [&](const Block& block) {
            return m_slot - block.slot <= FEEDBACK_TIMEOUT_SLOTS;
        }));
}

bool
LteCellAir::AwaitsFeedback() const
{
    return m_resentMask != 0 || std::any_of(m_users.begin(), m_users.end(), [&](const User& user) {
               return CountAwaited(user) > 0;
           });
}

const CellFeedback&
LteCellAir::Sense(uint16_t index, int64_t slot)
{
    User& user = m_users[index];
    // Where control messages get lost, a user can run out of HARQ processes.
    if (CountAwaited(user) >= static_cast<int>(user.blocks.size()) - 1)
    {
        user.feedback.resendSlot = slot;
    }
    return user.feedback;
}

void
LteCellAir::BeginPiece(const PacketRecord& packet, uint32_t offset, uint32_t bytes)
{
    m_users[packet.link].bearer->SendPiece(packet, offset, bytes);
}

void
LteCellAir::Send(const CellGrant& grant, const std::optional<Fate>& /* fate */)
{
    m_users[grant.user].grant = grant;
}

void
LteCellAir::Carry(const PacketRecord& packet)
{
    m_users[packet.link].bearer->Await(packet);
}

bool
LteCellAir::ReportsBuffer(uint16_t rnti, uint8_t lcid) const
{
    const auto user = m_userByRnti.find(rnti);
    return user != m_userByRnti.end() && m_users[user->second].bearer->GetLcid() == lcid;
}

void
LteCellAir::HearCqis(const Provider::SchedDlCqiInfoReqParameters& reports)
{
    const int64_t slot = FindSlot();
    for (const CqiListElement_s& report : reports.m_cqiList)
    {
        const auto user = m_userByRnti.find(report.m_rnti);
        if (report.m_cqiType == CqiListElement_s::P10 && user != m_userByRnti.end() &&
            slot >= -CellFeedback::EARLY_REPORTS * GetDevice().GetTiming().cqiPeriodSlots)
        {
            m_users[user->second].feedback.Report(slot, report.m_wbCqi.at(0));
        }
    }
}

void
LteCellAir::BeginSlot(const Provider::SchedDlTriggerReqParameters& trigger)
{
    m_slot = FindSlot();
    m_resentMask = 0;
    for (const DlInfoListElement_s& feedback : trigger.m_dlInfoList)
    {
        User& user = m_users[m_userByRnti.at(feedback.m_rnti)];
        Block& block = user.blocks.at(feedback.m_harqProcessId);
        const bool failed = feedback.m_harqStatus.at(0) == DlInfoListElement_s::NACK;
        GetDevice().ReportTransmission(block.grant, block.slot, block.transmissions, failed);
        block.slot = CellFeedback::LONG_AGO;
        if (failed && block.transmissions < GetDevice().GetTiming().transmissions)
        {
            m_resentMask |= block.groupMask;
            user.feedback.resendSlot = m_slot;
        }
    }
    for (User& user : m_users)
    {
        NS_ABORT_MSG_IF(user.grant,
                        "The stack has not made the grant to user " << user.grant->user);
        user.bearer->GiveUpOnOverdue();
    }
    GetDevice().NotifySlotBegun();
}

void
LteCellAir::ReportBacklog(Provider& inner, uint16_t index)
{
    User& user = m_users[index];
    const CellQueue& queue = GetDevice().GetQueue(index);
    Provider::SchedDlRlcBufferReqParameters report{};
    report.m_rnti = user.bearer->GetRnti();
    report.m_logicalChannelIdentity = user.bearer->GetLcid();
    if (user.grant)
    {
        report.m_rlcTransmissionQueueSize = user.grant->bytes;
    }
    else if (!m_takesGrants && queue.GetSize() > 0)
    {
        report.m_rlcTransmissionQueueSize = std::min<int64_t>(queue.GetBacklogBytes(), INT32_MAX);
        report.m_rlcTransmissionQueueHolDelay =
            std::clamp<int64_t>(m_slot - queue[0].arrivalNs / NS_PER_MS, 0, UINT16_MAX);
    }
    if (std::exchange(user.reported, report.m_rlcTransmissionQueueSize > 0) || user.reported ||
        !m_takesGrants)
    {
        inner.SchedDlRlcBufferReq(report);
    }
}

void
LteCellAir::Brief(Provider& inner)
{
    Provider::SchedDlCqiInfoReqParameters usable{};
    int group = 0;
    for (const auto& [rnti, index] : m_userByRnti)
    {
        ReportBacklog(inner, index);
        if (const auto& grant = m_users[index].grant)
        {
            CqiListElement_s& report = usable.m_cqiList.emplace_back();
            report.m_rnti = rnti;
            report.m_cqiType = CqiListElement_s::A30;
            auto& groups = report.m_sbMeasResult.m_higherLayerSelected;
            groups.assign(GetDevice().GetRates().GetGroups(), {0, {0}});
            for (int given = 0; given < grant->groups; ++group)
            {
                if ((m_resentMask >> group & 1) == 0)
                {
                    groups.at(group).m_sbCqi[0] = grant->cqi;
                    ++given;
                }
            }
        }
    }
    if (!usable.m_cqiList.empty())
    {
        inner.SchedDlCqiInfoReq(usable);
    }
}

void
LteCellAir::HearGrants(const CellFfMacScheduler::Grants& grants)
{
    for (const BuildDataListElement_s& data : grants.m_buildDataList)
    {
        // Some of ns-3's schedulers give groups to users with nothing to send.
        if (data.m_rlcPduList.empty())
        {
            continue;
        }
        const auto user = m_userByRnti.find(data.m_rnti);
        NS_ABORT_MSG_IF(user == m_userByRnti.end(), "A cell needs LteHelper's ideal RRC");
        Block& block = m_users[user->second].blocks.at(data.m_dci.m_harqProcess);
        if (data.m_dci.m_ndi.at(0) != 0)
        {
            HearNewGrant(user->second, data);
        }
        block.slot = m_slot;
        block.transmissions = data.m_dci.m_rv.at(0) + 1;
        block.groupMask = data.m_dci.m_rbBitmap;
    }
}

void
LteCellAir::HearNewGrant(uint16_t index, const BuildDataListElement_s& data)
{
    CellGrant made{m_slot, index, 1, CountGroups(data.m_dci.m_rbBitmap), 0};
    while (made.cqi < CellRates::HIGHEST_CQI &&
           m_amc->GetMcsFromCqi(made.cqi) < data.m_dci.m_mcs.at(0))
    {
        ++made.cqi;
    }
    for (const auto& layers : data.m_rlcPduList)
    {
        made.bytes += ReportsBuffer(data.m_rnti, layers.at(0).m_logicalChannelIdentity)
                          ? layers[0].m_size
                          : 0;
    }
    User& user = m_users[index];
    if (!m_takesGrants)
    {
        GetDevice().Grant(made);
        user.grant = user.grant.value_or(made);
    }
    const CellGrant asked = std::exchange(user.grant, std::nullopt).value_or(CellGrant{});
    NS_ABORT_MSG_IF(asked.cqi != made.cqi || asked.groups != made.groups ||
                        asked.bytes != made.bytes,
                    "The stack has made another grant to user " << index << " than was asked for");
    user.blocks.at(data.m_dci.m_harqProcess).grant = asked;
}

} // namespace ns3
