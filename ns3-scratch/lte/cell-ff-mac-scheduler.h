// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_FF_MAC_SCHEDULER_H
#define NS3SCHED_CELL_FF_MAC_SCHEDULER_H

#include "ns3/ff-mac-sched-sap.h"
#include "ns3/ff-mac-scheduler.h"

namespace ns3
{

/// Wraps one of ns-3's LTE schedulers, which keeps HARQ, random access and the uplink, and lets a
/// driver step in.
class CellFfMacScheduler : public FfMacScheduler,
                           private FfMacSchedSapProvider,
                           private FfMacSchedSapUser
{
  public:
    using Provider = FfMacSchedSapProvider;
    using Grants = FfMacSchedSapUser::SchedDlConfigIndParameters;

    class Driver
    {
      public:
        virtual ~Driver() = default;

        /// Whether it writes this channel's buffer reports, in place of the RLC.
        virtual bool ReportsBuffer(uint16_t rnti, uint8_t lcid) const = 0;

        virtual void HearCqis(const Provider::SchedDlCqiInfoReqParameters& reports) = 0;

        /// The driver then has the rest of this instant to decide.
        virtual void BeginSlot(const Provider::SchedDlTriggerReqParameters& trigger) = 0;

        /// Tells the inner scheduler what it is to know when it makes the slot's grants.
        virtual void Brief(Provider& inner) = 0;

        /// Called before the MAC asks the RLC to fill them.
        virtual void HearGrants(const Grants& grants) = 0;
    };

    static TypeId GetTypeId();

    /// \param driver null for none; it must outlive its use
    void SetDriver(Driver* driver);

    void SetFfMacCschedSapUser(FfMacCschedSapUser* user) override;
    void SetFfMacSchedSapUser(FfMacSchedSapUser* user) override;
    FfMacCschedSapProvider* GetFfMacCschedSapProvider() override;
    Provider* GetFfMacSchedSapProvider() override;
    void SetLteFfrSapProvider(LteFfrSapProvider* provider) override;
    LteFfrSapUser* GetLteFfrSapUser() override;

  private:
    void DoDispose() override;

    void SchedDlRlcBufferReq(const SchedDlRlcBufferReqParameters& params) override;
    void SchedDlCqiInfoReq(const SchedDlCqiInfoReqParameters& params) override;
    void SchedDlTriggerReq(const SchedDlTriggerReqParameters& params) override;
    void SchedUlTriggerReq(const SchedUlTriggerReqParameters& params) override;
    void SchedDlConfigInd(const Grants& params) override;

    void SchedDlPagingBufferReq(const SchedDlPagingBufferReqParameters& params) override
    {
        GetInner().GetFfMacSchedSapProvider()->SchedDlPagingBufferReq(params);
    }

    void SchedDlMacBufferReq(const SchedDlMacBufferReqParameters& params) override
    {
        GetInner().GetFfMacSchedSapProvider()->SchedDlMacBufferReq(params);
    }

    void SchedDlRachInfoReq(const SchedDlRachInfoReqParameters& params) override
    {
        GetInner().GetFfMacSchedSapProvider()->SchedDlRachInfoReq(params);
    }

    void SchedUlNoiseInterferenceReq(const SchedUlNoiseInterferenceReqParameters& params) override
    {
        GetInner().GetFfMacSchedSapProvider()->SchedUlNoiseInterferenceReq(params);
    }

    void SchedUlSrInfoReq(const SchedUlSrInfoReqParameters& params) override
    {
        GetInner().GetFfMacSchedSapProvider()->SchedUlSrInfoReq(params);
    }

    void SchedUlMacCtrlInfoReq(const SchedUlMacCtrlInfoReqParameters& params) override
    {
        GetInner().GetFfMacSchedSapProvider()->SchedUlMacCtrlInfoReq(params);
    }

    void SchedUlCqiInfoReq(const SchedUlCqiInfoReqParameters& params) override
    {
        GetInner().GetFfMacSchedSapProvider()->SchedUlCqiInfoReq(params);
    }

    void SchedUlConfigInd(const SchedUlConfigIndParameters& params) override
    {
        m_mac->SchedUlConfigInd(params);
    }

    FfMacScheduler& GetInner();
    void TriggerInner();

    Ptr<FfMacScheduler> m_inner;
    FfMacSchedSapUser* m_mac{nullptr};
    Driver* m_driver{nullptr};
    SchedDlTriggerReqParameters m_downlinkTrigger;
    SchedUlTriggerReqParameters m_uplinkTrigger;
};

} // namespace ns3

#endif // NS3SCHED_CELL_FF_MAC_SCHEDULER_H
