// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-observer.h"

#include "deadline-traffic-application.h"

#include <algorithm>

namespace ns3
{

namespace
{

ns3sched::policy::DownlinkSetup
GetSetup(const DownlinkNetDevice& device)
{
    std::vector<ns3sched::policy::DownlinkUser> users(device.GetLinks().GetNLinks());
    for (std::size_t user = 0; user < users.size(); ++user)
    {
        const LinkProfile link = device.GetLinks().GetLink(user).GetProfile(device.GetSlotNs());
        const TrafficProfile traffic = device.GetTraffic().GetProfile(user, device.GetDecisionNs());
        users[user] = {device.GetBufferPackets(user),
                       link.goodBps,
                       link.badBps,
                       link.goodToBad,
                       link.badToGood,
                       traffic.ratePps,
                       traffic.sizeBytes,
                       traffic.deadlineNs};
    }
    return {device.GetSlotNs(),
            users,
            device.GetVisiblePackets(),
            device.SendsLatePackets(),
            device.RewardsOnTime(),
            device.GetExpectedPackets()};
}

/// How many of the queued packets would expire in so many slots.
std::size_t
CountExpiries(const DownlinkNetDevice& device, int64_t slots)
{
    const int64_t freeNs = device.GetDecisionNs() + slots * device.GetSlotNs();
    const std::size_t due = device.CountDue(freeNs);
    if (!device.SendsLatePackets())
    {
        return due;
    }
    // Late packets are kept until the episode's latest deadline, when all of them go at once.
    DeadlineTrafficApplication* source = device.GetSoleSource();
    const bool ends = due == device.GetNQueued() && source != nullptr &&
                      source->PeekLatestDeadlineNs(freeNs) <= freeNs;
    return ends ? due : 0;
}

} // namespace

DownlinkObserver::DownlinkObserver(const DownlinkNetDevice& device)
    : DownlinkObserver(GetSetup(device))
{
}

DownlinkObserver::DownlinkObserver(const ns3sched::policy::DownlinkSetup& setup)
    : DeadlineObserver(DescribeDownlink(setup)),
      m_writer(setup)
{
}

void
DownlinkObserver::Observe(const DeadlineNetDevice& transmitter,
                          float* header,
                          std::vector<float>& rows,
                          uint8_t* mask) const
{
    const auto& device = static_cast<const DownlinkNetDevice&>(transmitter);
    const std::size_t visible = std::min<std::size_t>(device.GetNQueued(), GetLayout().rows);
    const auto& queue = device.GetPlaces(0, visible);
    const int64_t nowNs = device.GetDecisionNs();
    m_writer.WriteHeader(nowNs - device.GetTraffic().GetOriginNs(),
                         device.GetNQueued(),
                         device.GetCounts().offered,
                         header);
    mask[0] = 1;
    for (std::size_t place = 0; place < visible; ++place)
    {
        const DownlinkPacket& packet = queue[place];
        const ns3sched::policy::WaitingPacket waiting{packet.link,
                                                      packet.sizeBytes,
                                                      packet.arrivalNs,
                                                      packet.deadlineNs,
                                                      packet.airtimeNs,
                                                      packet.good,
                                                      device.GetFreePlaces(packet.link)};
        std::array<float, ns3sched::policy::DownlinkWriter::ROW_SIZE> row;
        mask[place + 1] = m_writer.WriteRow(nowNs, waiting, row.data()) ? 1 : 0;
        rows.insert(rows.end(), row.begin(), row.end());
    }
}

void
DownlinkObserver::Imagine(const DeadlineNetDevice& transmitter, float* rewards) const
{
    const auto& device = static_cast<const DownlinkNetDevice&>(transmitter);
    const std::size_t visible = std::min<std::size_t>(device.GetNQueued(), GetLayout().rows);
    const auto& queue = device.GetPlaces(0, visible);
    std::fill_n(rewards, GetLayout().actions, device.GetReward(0, CountExpiries(device, 1)));
    for (std::size_t place = 0; place < visible; ++place)
    {
        const DownlinkPacket& packet = queue[place];
        if (packet.IsSendable())
        {
            const std::size_t expiries =
                CountExpiries(device, CeilDivide(packet.airtimeNs, device.GetSlotNs()));
            const auto others = static_cast<int64_t>(expiries - (place < expiries ? 1 : 0));
            rewards[place + 1] =
                device.GetReward(packet.feasible ? 1 : 0, others + (packet.feasible ? 0 : 1));
        }
    }
}

} // namespace ns3
