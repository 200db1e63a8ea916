// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-observer.h"

#include "deadline-traffic-application.h"

#include <algorithm>

namespace ns3
{

namespace
{

uint32_t
CountWideRows(const DownlinkNetDevice& device,
              const std::vector<ns3sched::policy::DownlinkUser>& users)
{
    constexpr double MOST_ROWS = 1024;
    int64_t places = 0;
    double queued = 0;
    for (const auto& user : users)
    {
        places += user.bufferPackets;
        // Little's law for packets that wait until their deadlines, with room for bursts.
        const double most = device.SendsLatePackets()
                                ? MOST_ROWS
                                : 3 * user.meanRatePps * user.meanDeadlineNs / NS_PER_S;
        queued += std::min<double>(most, user.bufferPackets);
    }
    const uint32_t visible = device.GetVisiblePackets();
    const bool limited = visible < DownlinkNetDevice::GetDefaultVisiblePackets(places);
    return limited ? visible
                   : std::max(visible, static_cast<uint32_t>(std::min(queued, MOST_ROWS)));
}

ns3sched::policy::DownlinkSetup
GetSetup(const DownlinkNetDevice& device, bool wide)
{
    std::vector<ns3sched::policy::DownlinkUser> users(device.GetLinks().GetNLinks());
    for (std::size_t user = 0; user < users.size(); ++user)
    {
        const LinkProfile link = device.GetLinks().GetLink(user).GetProfile(device.GetSlotNs());
        const TrafficProfile traffic = device.GetTraffic().GetProfile(user, device.GetDecisionNs());
        const TrafficClass& trafficClass = device.GetLedger().GetClassOf(user);
        users[user] = {device.GetBufferPackets(user),
                       link.goodBps,
                       link.badBps,
                       link.goodToBad,
                       link.badToGood,
                       traffic.ratePps,
                       traffic.sizeBytes,
                       traffic.deadlineNs,
                       device.GetLedger().GetLink(user).classIndex,
                       trafficClass.weight,
                       trafficClass.target,
                       traffic.leastGapNs};
    }
    return {device.GetSlotNs(),
            users,
            wide ? CountWideRows(device, users) : device.GetVisiblePackets(),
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

DownlinkObserver::DownlinkObserver(const DownlinkNetDevice& device, bool wide)
    : DownlinkObserver(GetSetup(device, wide))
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
    const std::size_t rowSize = GetLayout().rowFields.size();
    rows.resize(rows.size() + visible * rowSize);
    float* row = rows.data() + rows.size() - visible * rowSize;
    m_lastArrivalsNs.resize(m_writer.ShowsClasses() ? GetLayout().links : 0);
    for (std::size_t user = 0; user < m_lastArrivalsNs.size(); ++user)
    {
        m_lastArrivalsNs[user] = device.GetLedger().GetLink(user).lastArrivalNs;
    }

    mask[0] = 1;
    for (std::size_t place = 0; place < visible; ++place, row += rowSize)
    {
        const DownlinkPacket& packet = queue[place];
        const ns3sched::policy::WaitingPacket waiting{packet.link,
                                                      packet.sizeBytes,
                                                      packet.arrivalNs,
                                                      packet.deadlineNs,
                                                      packet.airtimeNs,
                                                      packet.good,
                                                      device.GetFreePlaces(packet.link)};
        mask[place + 1] = m_writer.WriteRow(nowNs, waiting, m_lastArrivalsNs, row) ? 1 : 0;
    }
}

void
DownlinkObserver::Imagine(const DeadlineNetDevice& transmitter, float* rewards) const
{
    const auto& device = static_cast<const DownlinkNetDevice&>(transmitter);
    const TrafficLedger& ledger = device.GetLedger();
    const std::size_t visible = std::min<std::size_t>(device.GetNQueued(), GetLayout().rows);

    // The packets that expire are the first of the queue, so running sums of weights serve all
    // actions.
    m_weightsBefore.assign(1, 0);
    if (!ledger.IsUnweighted())
    {
        int64_t longest = 1;
        for (const DownlinkPacket& packet : device.GetPlaces(0, visible))
        {
            longest = packet.IsSendable() ? std::max(longest, device.CountSlots(packet)) : longest;
        }
        for (const DownlinkPacket& packet : device.GetPlaces(0, CountExpiries(device, longest)))
        {
            m_weightsBefore.push_back(m_weightsBefore.back() +
                                      ledger.GetLink(packet.link).rewardWeight);
        }
    }
    const auto weighFirst = [&](std::size_t count) {
        return ledger.IsUnweighted() ? static_cast<double>(count) : m_weightsBefore[count];
    };

    const auto& queue = device.GetPlaces(0, visible);
    std::fill_n(rewards,
                GetLayout().actions,
                static_cast<float>(device.GetReward({0, weighFirst(CountExpiries(device, 1))})));
    for (std::size_t place = 0; place < visible; ++place)
    {
        const DownlinkPacket& packet = queue[place];
        if (packet.IsSendable())
        {
            const std::size_t expiries = CountExpiries(device, device.CountSlots(packet));
            const double own = ledger.GetLink(packet.link).rewardWeight;
            const double others = weighFirst(expiries) - (place < expiries ? own : 0);
            rewards[place + 1] = static_cast<float>(
                device.GetReward(packet.feasible ? TrafficLedger::Worth{own, others}
                                                 : TrafficLedger::Worth{0, others + own}));
        }
    }
}

} // namespace ns3
