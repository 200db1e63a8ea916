// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-ff-mac-scheduler.h"

#include "ns3/object-factory.h"
#include "ns3/pointer.h"
#include "ns3/simulator.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(CellFfMacScheduler);

TypeId
CellFfMacScheduler::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::CellFfMacScheduler")
            .SetParent<FfMacScheduler>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<CellFfMacScheduler>()
            .AddAttribute("Inner",
                          "The scheduler that it wraps; by default a PfFfMacScheduler.",
                          PointerValue(),
                          MakePointerAccessor(&CellFfMacScheduler::m_inner),
                          MakePointerChecker<FfMacScheduler>());
    return tid;
}

void
CellFfMacScheduler::DoDispose()
{
    GetInner().Dispose();
    m_inner = nullptr;
    FfMacScheduler::DoDispose();
}

FfMacScheduler&
CellFfMacScheduler::GetInner()
{
    if (!m_inner)
    {
        m_inner = ObjectFactory("ns3::PfFfMacScheduler").Create<FfMacScheduler>();
    }
    return *m_inner;
}

void
CellFfMacScheduler::SetDriver(Driver* driver)
{
    m_driver = driver;
}

void
CellFfMacScheduler::SetFfMacCschedSapUser(FfMacCschedSapUser* user)
{
    GetInner().SetFfMacCschedSapUser(user);
}

void
CellFfMacScheduler::SetFfMacSchedSapUser(FfMacSchedSapUser* user)
{
    m_mac = user;
    GetInner().SetFfMacSchedSapUser(this);
}

FfMacCschedSapProvider*
CellFfMacScheduler::GetFfMacCschedSapProvider()
{
    return GetInner().GetFfMacCschedSapProvider();
}

FfMacSchedSapProvider*
CellFfMacScheduler::GetFfMacSchedSapProvider()
{
    return this;
}

void
CellFfMacScheduler::SetLteFfrSapProvider(LteFfrSapProvider* provider)
{
    GetInner().SetLteFfrSapProvider(provider);
}

LteFfrSapUser*
CellFfMacScheduler::GetLteFfrSapUser()
{
    return GetInner().GetLteFfrSapUser();
}

void
CellFfMacScheduler::SchedDlRlcBufferReq(const SchedDlRlcBufferReqParameters& params)
{
    if (m_driver == nullptr ||
        !m_driver->ReportsBuffer(params.m_rnti, params.m_logicalChannelIdentity))
    {
        GetInner().GetFfMacSchedSapProvider()->SchedDlRlcBufferReq(params);
    }
}

void
CellFfMacScheduler::SchedDlCqiInfoReq(const SchedDlCqiInfoReqParameters& params)
{
    if (m_driver != nullptr)
    {
        m_driver->HearCqis(params);
    }
    GetInner().GetFfMacSchedSapProvider()->SchedDlCqiInfoReq(params);
}

void
CellFfMacScheduler::SchedDlTriggerReq(const SchedDlTriggerReqParameters& params)
{
    // A decision may have to wait for an agent, which it can do only between events. The PHY sends
    // what it is given two slots later, so a nanosecond more changes nothing.
    m_downlinkTrigger = params;
    Simulator::Schedule(NanoSeconds(1), &CellFfMacScheduler::TriggerInner, this);
    if (m_driver != nullptr)
    {
        m_driver->BeginSlot(params);
    }
}

void
CellFfMacScheduler::SchedUlTriggerReq(const SchedUlTriggerReqParameters& params)
{
    m_uplinkTrigger = params;
}

void
CellFfMacScheduler::TriggerInner()
{
    Provider& inner = *GetInner().GetFfMacSchedSapProvider();
    if (m_driver != nullptr)
    {
        m_driver->Brief(inner);
    }
    inner.SchedDlTriggerReq(m_downlinkTrigger);
    inner.SchedUlTriggerReq(m_uplinkTrigger);
}

void
CellFfMacScheduler::SchedDlConfigInd(const Grants& params)
{
    if (m_driver != nullptr)
    {
        m_driver->HearGrants(params);
    }
    m_mac->SchedDlConfigInd(params);
}

} // namespace ns3
