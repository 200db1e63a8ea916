// SPDX-License-Identifier: GPL-2.0-or-later

#include "episode-lte-air.h"

#include "ns3/config.h"
#include "ns3/constant-position-mobility-model.h"
#include "ns3/deadline-traffic-application.h"
#include "ns3/lte-enb-net-device.h"
#include "ns3/lte-enb-phy.h"
#include "ns3/lte-ue-phy.h"
#include "ns3/lte-ue-rrc.h"
#include "ns3/pointer.h"
#include "ns3/propagation-loss-model.h"
#include "ns3/scenario-settings.h"
#include "ns3/spectrum-channel.h"
#include "ns3/string.h"

namespace ns3::sched
{

namespace
{

/// Both ways, before the downlink's is set anew. It keeps the uplink free of errors.
constexpr double PATH_LOSS_DB = 70;

/// Gives each user, whose number is its x coordinate, the SNR of its link.
class LinkLossModel : public PropagationLossModel
{
  public:
    /// \param unlostSnrDb the SNR that a user would have without any loss
    LinkLossModel(const EpisodeLteAir* air, double unlostSnrDb)
        : m_air(air),
          m_unlostSnrDb(unlostSnrDb)
    {
    }

  private:
    double DoCalcRxPower(double powerDbm,
                         Ptr<MobilityModel> /* enb */,
                         Ptr<MobilityModel> ue) const override
    {
        return powerDbm + PATH_LOSS_DB - m_unlostSnrDb +
               m_air->GetSnrDb(static_cast<std::size_t>(ue->GetPosition().x));
    }

    int64_t DoAssignStreams(int64_t /* stream */) override
    {
        return 0;
    }

    const EpisodeLteAir* m_air;
    double m_unlostSnrDb;
};

void
RunFor(int64_t slots)
{
    Simulator::Stop(MilliSeconds(slots));
    Simulator::Run();
}

} // namespace

void
EpisodeLteAir::UseStockScheduler(Ptr<FfMacScheduler> scheduler)
{
    m_stock = scheduler;
}

void
EpisodeLteAir::DoDispose()
{
    TearDown();
    LteCellAir::DoDispose();
}

void
EpisodeLteAir::TearDown()
{
    // ns-3 never forgets a node or a channel, but disposing of them frees nearly all that they
    // hold.
    for (auto node = m_nodes.Begin(); node != m_nodes.End(); ++node)
    {
        (*node)->Dispose();
    }
    if (m_lte)
    {
        m_lte->GetDownlinkSpectrumChannel()->Dispose();
        m_lte->GetUplinkSpectrumChannel()->Dispose();
        m_lte->Dispose();
    }
    Disconnect();
    m_lte = nullptr;
    m_nodes = {};
    m_enb = nullptr;
    m_ues = {};
}

void
EpisodeLteAir::WarmUp()
{
    TearDown();
    m_fades = m_playing = false;
    SetOrigin(CLOCK_LIMIT_NS);
    Install();
    Attach();

    const CellTiming& timing = GetDevice().GetTiming();
    const int64_t earlySlots =
        (CellFeedback::EARLY_REPORTS + 1) * timing.cqiPeriodSlots + timing.cqiDelaySlots;
    SetOrigin((Simulator::Now() + MilliSeconds(earlySlots)).GetNanoSeconds());
    m_fades = true;
    RunFor(earlySlots);
    m_playing = true;
}

void
EpisodeLteAir::Install()
{
    const CellTiming& timing = GetDevice().GetTiming();
    // The longest period, since each user needs a place in it.
    Config::SetDefault("ns3::LteEnbRrc::SrsPeriodicity", StringValue("320"));
    Config::SetDefault("ns3::LteUePhy::EnableUplinkPowerControl", StringValue("false"));
    m_lte = CreateObject<LteHelper>();
    Configure(*m_lte, timing);
    m_lte->SetAttribute("AnrEnabled", StringValue("false"));
    m_lte->SetAttribute("PathlossModel", StringValue("ns3::MatrixPropagationLossModel"));
    m_lte->SetPathlossModelAttribute("DefaultLoss", StringValue(FormatNumber(PATH_LOSS_DB)));
    SetTakesGrants(!m_stock);
    m_lte->SetSchedulerAttribute("Inner", PointerValue(std::exchange(m_stock, nullptr)));

    const NodeContainer ueNodes(GetDevice().GetLinks().GetNUsers());
    const NodeContainer enbNode(1);
    m_nodes = {ueNodes, enbNode};
    for (uint32_t node = 0; node < m_nodes.GetN(); ++node)
    {
        const auto place = CreateObject<ConstantPositionMobilityModel>();
        place->SetPosition({static_cast<double>(node), 0, 0});
        m_nodes.Get(node)->AggregateObject(place);
    }
    m_enb = m_lte->InstallEnbDevice(enbNode).Get(0);
    m_ues = m_lte->InstallUeDevice(ueNodes);
    m_lte->AssignStreams({m_enb, m_ues}, GetDevice().GetLinks().GetSpareStreams());
    Connect(m_enb, m_ues);

    constexpr double BLOCK_HZ = 180e3;
    constexpr double NOISE_DBM_PER_HZ = -174;
    const double noiseDbm = NOISE_DBM_PER_HZ + 10 * std::log10(timing.blocks * BLOCK_HZ) +
                            DynamicCast<LteUeNetDevice>(m_ues.Get(0))->GetPhy()->GetNoiseFigure();
    const double powerDbm = DynamicCast<LteEnbNetDevice>(m_enb)->GetPhy()->GetTxPower();
    m_lte->GetDownlinkSpectrumChannel()->AddPropagationLossModel(
        CreateObject<LinkLossModel>(this, powerDbm - noiseDbm));
}

void
EpisodeLteAir::Attach()
{
    constexpr int64_t STEP_SLOTS = 10;
    constexpr int64_t MOST_SLOTS = 10'000;
    const auto isConnected = [](const Ptr<NetDevice>& ue) {
        return DynamicCast<LteUeNetDevice>(ue)->GetRrc()->GetState() ==
               LteUeRrc::CONNECTED_NORMALLY;
    };
    m_lte->Attach(m_ues, m_enb);
    for (int64_t slots = 0; !std::all_of(m_ues.Begin(), m_ues.End(), isConnected);
         slots += STEP_SLOTS)
    {
        if (slots > MOST_SLOTS)
        {
            throw UserMistake("users: ns-3's LTE could not attach so many");
        }
        RunFor(STEP_SLOTS);
    }
    for (uint32_t user = 0; user < m_ues.GetN(); ++user)
    {
        SetUpBearer(user);
    }
    RunFor(STEP_SLOTS);
}

void
EpisodeLteAir::SetUpBearer(uint16_t user)
{
    const auto rrc = DynamicCast<LteUeNetDevice>(m_ues.Get(user))->GetRrc();
    // Without an EPC, the UE would take its bearer for a saturated dummy.
    rrc->SetUseRlcSm(false);
    EpcEnbS1SapUser::DataRadioBearerSetupRequestParameters request{};
    request.rnti = rrc->GetRnti();
    request.bearer = EpsBearer(EpsBearer::NGBR_VIDEO_TCP_DEFAULT);
    // The stock schedulers that know of guaranteed rates do best with one for small packets only.
    if (const TrafficProfile traffic = GetDevice().GetTraffic().GetProfile(user, 0);
        traffic.sizeBytes <= CellQueue::PIECE_BYTES)
    {
        GbrQosInformation rates;
        rates.gbrDl = rates.mbrDl =
            static_cast<uint64_t>(8 * traffic.sizeBytes * traffic.ratePps) + 1;
        request.bearer = EpsBearer(EpsBearer::GBR_GAMING, rates);
    }
    DynamicCast<LteEnbNetDevice>(m_enb)->GetRrc()->GetS1SapUser()->DataRadioBearerSetupRequest(
        request);
}

double
EpisodeLteAir::GetSnrDb(std::size_t user) const
{
    constexpr double ATTACHING_DB = 30;
    return m_fades
               ? 10 * std::log10(double{GetDevice().GetLinks().GetLink(user).GetSnr(FindSlot())})
               : ATTACHING_DB;
}

void
EpisodeLteAir::BeginSlot(const CellFfMacScheduler::Provider::SchedDlTriggerReqParameters& trigger)
{
    LteCellAir::BeginSlot(trigger);
    // LTE never runs out of events.
    const OutcomeCounts& counts = GetDevice().GetCounts();
    if (m_playing && GetDevice().GetSoleSource()->GetNextOfferNs() == NEVER_NS &&
        counts.Get(Outcome::ON_TIME) + counts.GetMisses() == counts.offered && !AwaitsFeedback())
    {
        Simulator::Stop();
    }
}

} // namespace ns3::sched
