// SPDX-License-Identifier: GPL-2.0-or-later

#include "trained-scheduler.h"

#include "deadline-net-device.h"

#include "ns3/string.h"

#include <algorithm>
#include <iostream>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(TrainedScheduler);

TypeId
TrainedScheduler::GetTypeId()
{
    static const TypeId tid =
        MakeSchedulerTypeId<TrainedScheduler, DeadlineScheduler>("ns3::TrainedScheduler")
            .AddAttribute(
                "Folder",
                "The folder that `ns3sched train` wrote.",
                StringValue(),
                MakeStringAccessor(&TrainedScheduler::SetFolder, &TrainedScheduler::GetFolder),
                MakeStringChecker());
    return tid;
}

void
TrainedScheduler::SetFolder(std::string folder)
{
    m_folder = std::move(folder);
    SetAgent(nullptr);
}

std::string
TrainedScheduler::GetFolder() const
{
    return m_folder;
}

void
TrainedScheduler::SetAgent(std::shared_ptr<const ns3sched::policy::TrainedAgent> agent)
{
    m_agent = std::move(agent);
    m_shared = false;
    m_preparedFor = nullptr;
}

void
TrainedScheduler::Prepare(const DeadlineNetDevice& device)
{
    if (!m_agent)
    {
        if (m_folder.empty())
        {
            throw ns3sched::policy::PolicyError(
                "name a training folder, as in ns3::TrainedScheduler[Folder=DIR]");
        }
        m_agent = ns3sched::policy::TrainedAgent::Load(m_folder);
        if (!m_agent->IsFinished())
        {
            std::cerr << m_folder << " has not finished training: using its checkpoint from step "
                      << m_agent->GetSteps() << std::endl;
        }
    }
    m_observer = m_agent->Shortlists() ? device.CreateWideObserver() : device.CreateObserver();
    const DeadlineObserver::Layout& layout = m_observer->GetLayout();
    m_policy = std::make_unique<ns3sched::policy::TrainedPolicy>(m_agent, layout);
    m_header.resize(layout.headerFields.size());
    m_mask.resize(layout.actions);

    // Measured means move less and less, so they are read less and less often.
    const int64_t offered = device.GetCounts().offered;
    m_preparedUntilOffer = device.GetTraffic().IsMeasuring() ? offered + offered / 8 : INT64_MAX;
    m_preparedFor = &device;
}

bool
TrainedScheduler::PrepareForSharing(const DeadlineNetDevice& device)
{
    Prepare(device);
    m_shared = true;
    return true;
}

uint32_t
TrainedScheduler::Decide(const DeadlineNetDevice& device)
{
    if (!m_shared &&
        (&device != m_preparedFor || device.GetCounts().offered > m_preparedUntilOffer))
    {
        try
        {
            Prepare(device);
        }
        catch (const ns3sched::policy::PolicyError& error)
        {
            NS_FATAL_ERROR(error.what());
        }
    }
    m_rows.clear();
    std::fill(m_mask.begin(), m_mask.end(), 0);
    m_observer->Observe(device, m_header.data(), m_rows, m_mask.data());
    const std::size_t rowSize = std::max<std::size_t>(m_observer->GetLayout().rowFields.size(), 1);
    return m_policy->Act({m_header.data(), m_rows.data(), m_rows.size() / rowSize, m_mask.data()});
}

} // namespace ns3
