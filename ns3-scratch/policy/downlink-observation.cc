// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-observation.h"

#include "episode-progress.h"
#include "policy-error.h"

#include <algorithm>
#include <cmath>

namespace ns3sched::policy
{

namespace
{

bool
HasWeightsOrTargets(const DownlinkSetup& setup)
{
    return std::any_of(setup.users.begin(), setup.users.end(), [](const DownlinkUser& user) {
        return user.weight != 1 || user.target > 0;
    });
}

/// How many of a user's packets can be expected within some time from now.
double
ExpectArrivals(const DownlinkUser& user, double sinceLastNs, double withinNs)
{
    const double meanGapNs = 1e9 / user.meanRatePps;
    // Gaps are taken to spread evenly from their least value to as far above their mean.
    const double soonestNs = std::max(user.leastGapNs - sinceLastNs, 0.0);
    const double latestNs = 2 * meanGapNs - user.leastGapNs - sinceLastNs;
    if (user.leastGapNs == 0 || sinceLastNs < 0 || latestNs < 0)
    {
        return withinNs / meanGapNs;
    }
    if (withinNs >= latestNs)
    {
        return 1 + std::floor((withinNs - latestNs) / meanGapNs);
    }
    return withinNs > soonestNs ? (withinNs - soonestNs) / (latestNs - soonestNs) : 0;
}

} // namespace

Layout
DescribeDownlink(const DownlinkSetup& setup)
{
    Layout layout;
    layout.model = "downlink";
    layout.slotNs = setup.slotNs;
    layout.packets = setup.packets;
    layout.links = static_cast<uint32_t>(setup.users.size());
    layout.actions = setup.visiblePackets + 1;
    layout.rows = setup.visiblePackets;
    layout.headerFields = {{"time_s", "s", "since the episode began"},
                           {"queued", "packets", "in all buffers, visible or not"},
                           DescribeProgress()};
    layout.rowFields = {
        {"present", "flag", "whether this place holds a packet", 1},
        {"user", "index", "whose packet it is, from 0"},
        {"feasible", "flag", "whether sending it now would be on time", 1},
        {"good", "flag", "whether its channel is good", 1},
        {"time_left", "slots", "to its deadline; 0 or less once reached", UNBOUNDED, -UNBOUNDED},
        {"airtime", "slots", "at the present rate; 0 if that is 0"},
        {"good_airtime", "slots", "at its user's good rate"},
        {"age", "slots", "since its arrival"},
        {"size_kb", "1,000 bytes", "its size"},
        {"buffer_free", "packets", "places left in its user's buffer"}};

    if (HasWeightsOrTargets(setup))
    {
        layout.rowFields.insert(
            layout.rowFields.end(),
            {{"class", "index", "its traffic class, from 0"},
             {"weight", "cost", "of its miss"},
             {"target", "share", "of its class that should be on time; 0 for none", 1},
             {"blocked",
              "cost",
              "expected of the packets yet to arrive that sending it now would make miss"}});
    }

    const auto addForUsers = [&](const char* name, auto member, double unit = 1) {
        Constant& constant = layout.constants[name] = {{}, {setup.users.size()}};
        for (const DownlinkUser& user : setup.users)
        {
            constant.values.push_back(user.*member / unit);
        }
    };
    addForUsers("buffer_packets", &DownlinkUser::bufferPackets);
    addForUsers("good_bps", &DownlinkUser::goodBps);
    addForUsers("bad_bps", &DownlinkUser::badBps);
    addForUsers("p_good_to_bad", &DownlinkUser::goodToBad);
    addForUsers("p_bad_to_good", &DownlinkUser::badToGood);
    addForUsers("mean_rate_pps", &DownlinkUser::meanRatePps);
    addForUsers("mean_size_bytes", &DownlinkUser::meanSizeBytes);
    addForUsers("mean_deadline_slots",
                &DownlinkUser::meanDeadlineNs,
                static_cast<double>(setup.slotNs));
    addForUsers("weight", &DownlinkUser::weight);
    addForUsers("target", &DownlinkUser::target);
    layout.constants["send_late"] = {{setup.sendLate ? 1.0 : 0.0}};
    layout.constants["on_time_reward"] = {{setup.onTimeReward ? 1.0 : 0.0}};
    return layout;
}

DownlinkWriter::DownlinkWriter(const DownlinkSetup& setup)
    : m_slotNs(static_cast<double>(setup.slotNs)),
      m_packets(setup.packets),
      m_sendLate(setup.sendLate),
      m_showsClasses(HasWeightsOrTargets(setup)),
      m_users(setup.users)
{
    for (const DownlinkUser& user : setup.users)
    {
        m_goodSlotsPerBit.push_back(1e9 / user.goodBps / m_slotNs);
        const double airtimeNs = 8 * user.meanSizeBytes * m_goodSlotsPerBit.back() * m_slotNs;
        m_patienceNs.emplace_back(std::max(user.meanDeadlineNs - airtimeNs, 0.0),
                                  m_patienceNs.size());
    }
    std::sort(m_patienceNs.begin(), m_patienceNs.end());
}

void
DownlinkWriter::WriteHeader(int64_t nowNs, std::size_t queued, int64_t offered, float* header) const
{
    header[0] = static_cast<float>(static_cast<double>(nowNs) / 1e9);
    header[1] = static_cast<float>(queued);
    header[2] = GetProgress(offered, m_packets);
}

double
DownlinkWriter::GetBlockedCost(int64_t nowNs,
                               double busyNs,
                               const std::vector<int64_t>& lastArrivalsNs) const
{
    double cost = 0;
    for (const auto& [patienceNs, index] : m_patienceNs)
    {
        const DownlinkUser& user = m_users[index];
        const double withinNs = busyNs - patienceNs;
        if (withinNs <= 0)
        {
            break;
        }
        if (user.meanRatePps > 0)
        {
            const bool known = index < lastArrivalsNs.size() && lastArrivalsNs[index] >= 0;
            const auto sinceLastNs =
                static_cast<double>(known ? nowNs - lastArrivalsNs[index] : -1);
            cost += user.weight * ExpectArrivals(user, sinceLastNs, withinNs);
        }
    }
    return cost;
}

bool
DownlinkWriter::WriteRow(int64_t nowNs,
                         const WaitingPacket& packet,
                         const std::vector<int64_t>& lastArrivalsNs,
                         float* row) const
{
    const auto toSlots = [&](int64_t ns) {
        return static_cast<float>(static_cast<double>(ns) / m_slotNs);
    };
    const double bits = 8 * static_cast<double>(packet.sizeBytes);
    const bool sendable = packet.airtimeNs != WaitingPacket::UNSENDABLE;
    const bool feasible = packet.airtimeNs <= packet.deadlineNs - nowNs;
    *row++ = 1;
    *row++ = static_cast<float>(packet.user);
    *row++ = static_cast<float>(feasible);
    *row++ = static_cast<float>(packet.good);
    *row++ = toSlots(packet.deadlineNs - nowNs);
    *row++ = sendable ? toSlots(packet.airtimeNs) : 0;
    *row++ = static_cast<float>(bits * m_goodSlotsPerBit.at(packet.user));
    *row++ = toSlots(nowNs - packet.arrivalNs);
    *row++ = static_cast<float>(packet.sizeBytes) / 1000;
    *row++ = static_cast<float>(packet.freePlaces);
    if (m_showsClasses)
    {
        const DownlinkUser& user = m_users[packet.user];
        const double busyNs =
            std::ceil(static_cast<double>(packet.airtimeNs) / m_slotNs) * m_slotNs;
        *row++ = static_cast<float>(user.trafficClass);
        *row++ = static_cast<float>(user.weight);
        *row++ = static_cast<float>(user.target);
        *row = sendable ? static_cast<float>(GetBlockedCost(nowNs, busyNs, lastArrivalsNs)) : 0;
    }
    return m_sendLate ? sendable : feasible;
}

DownlinkQueueObserver::DownlinkQueueObserver(const DownlinkSetup& setup)
    : m_writer(setup),
      m_rowSize(DescribeDownlink(setup).rowFields.size()),
      m_rows(setup.visiblePackets * m_rowSize),
      m_mask(std::size_t{setup.visiblePackets} + 1)
{
}

Observation
DownlinkQueueObserver::Observe(int64_t nowNs,
                               int64_t offered,
                               const std::vector<WaitingPacket>& queue,
                               const std::vector<int64_t>& lastArrivalsNs)
{
    const std::size_t visible = std::min(queue.size(), m_mask.size() - 1);
    m_writer.WriteHeader(nowNs, queue.size(), offered, m_header.data());
    std::fill(m_mask.begin(), m_mask.end(), 0);
    m_mask[0] = 1;
    for (std::size_t place = 0; place < visible; ++place)
    {
        if (place + 1 < queue.size() && queue[place + 1].deadlineNs < queue[place].deadlineNs)
        {
            throw PolicyError("the queue must be in the order of its deadlines");
        }
        float* row = &m_rows[place * m_rowSize];
        m_mask[place + 1] = m_writer.WriteRow(nowNs, queue[place], lastArrivalsNs, row) ? 1 : 0;
    }
    return {m_header.data(), m_rows.data(), visible, m_mask.data()};
}

} // namespace ns3sched::policy
