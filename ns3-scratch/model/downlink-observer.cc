// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-observer.h"

#include "deadline-traffic-application.h"

#include <algorithm>

namespace ns3
{

namespace
{

DeadlineObserver::Layout
Describe(const DownlinkNetDevice& device)
{
    using ns3sched::policy::UNBOUNDED;
    DeadlineObserver::Layout layout{
        "downlink",
        device.GetSlotNs(),
        device.GetExpectedPackets(),
        static_cast<uint32_t>(device.GetLinks().GetNLinks()),
        device.GetVisiblePackets() + 1,
        device.GetVisiblePackets(),
        {{"time_s", "s", "since the episode began"},
         {"queued", "packets", "in all buffers, visible or not"},
         {"progress", "share", "of the episode's packets, offered so far", 1}},
        {{"present", "flag", "whether this place holds a packet", 1},
         {"user", "index", "whose packet it is, from 0"},
         {"feasible", "flag", "whether sending it now would be on time", 1},
         {"good", "flag", "whether its channel is good", 1},
         {"time_left", "slots", "to its deadline; 0 or less once reached", UNBOUNDED, -UNBOUNDED},
         {"airtime", "slots", "at the present rate; 0 if that is 0"},
         {"good_airtime", "slots", "at its user's good rate"},
         {"age", "slots", "since its arrival"},
         {"size_kb", "1,000 bytes", "its size"},
         {"buffer_free", "packets", "places left in its user's buffer"}},
        {}};
    for (uint32_t user = 0; user < layout.links; ++user)
    {
        const LinkProfile link = device.GetLinks().GetLink(user).GetProfile(device.GetSlotNs());
        const TrafficProfile traffic = device.GetTraffic().GetProfile(user, device.GetDecisionNs());
        const std::map<std::string, double> constants{
            {"buffer_packets", device.GetBufferPackets(user)},
            {"good_bps", link.goodBps},
            {"bad_bps", link.badBps},
            {"p_good_to_bad", link.goodToBad},
            {"p_bad_to_good", link.badToGood},
            {"mean_rate_pps", traffic.ratePps},
            {"mean_size_bytes", traffic.sizeBytes},
            {"mean_deadline_slots", traffic.deadlineNs / static_cast<double>(device.GetSlotNs())}};
        for (const auto& [name, value] : constants)
        {
            layout.constants[name].values.push_back(value);
            layout.constants[name].shape = {layout.links};
        }
    }
    layout.constants["send_late"] = {{device.SendsLatePackets() ? 1.0 : 0.0}};
    layout.constants["on_time_reward"] = {{device.RewardsOnTime() ? 1.0 : 0.0}};
    return layout;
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
    : DeadlineObserver(Describe(device))
{
    for (const double goodBps : GetLayout().constants.at("good_bps").values)
    {
        m_goodSlotsPerBit.push_back(NS_PER_S / goodBps / static_cast<double>(device.GetSlotNs()));
    }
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
    const auto slotNs = static_cast<double>(device.GetSlotNs());
    const auto toSlots = [&](int64_t ns) {
        return static_cast<float>(static_cast<double>(ns) / slotNs);
    };

    header[0] = static_cast<float>(static_cast<double>(nowNs - device.GetTraffic().GetOriginNs()) /
                                   NS_PER_S);
    header[1] = static_cast<float>(device.GetNQueued());
    header[2] =
        static_cast<float>(device.GetCounts().offered) / static_cast<float>(GetLayout().packets);
    mask[0] = 1;
    for (std::size_t place = 0; place < visible; ++place)
    {
        const DownlinkPacket& packet = queue[place];
        mask[place + 1] = device.IsAllowed(packet) ? 1 : 0;
        rows.insert(rows.end(),
                    {1,
                     static_cast<float>(packet.link),
                     static_cast<float>(packet.feasible),
                     static_cast<float>(packet.good),
                     toSlots(packet.deadlineNs - nowNs),
                     packet.IsSendable() ? toSlots(packet.airtimeNs) : 0,
                     static_cast<float>(static_cast<double>(packet.GetBits()) *
                                        m_goodSlotsPerBit[packet.link]),
                     toSlots(nowNs - packet.arrivalNs),
                     static_cast<float>(packet.sizeBytes) / 1000,
                     static_cast<float>(device.GetFreePlaces(packet.link))});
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
