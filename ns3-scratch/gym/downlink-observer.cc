// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-observer.h"

#include <algorithm>
#include <map>

namespace ns3
{
namespace
{

const DownlinkNetDevice&
GetDownlink(const Network& network)
{
    return static_cast<const DownlinkNetDevice&>(*network.transmitter);
}

} // namespace

DownlinkObserver::DownlinkObserver(const DownlinkScenario& scenario)
    : Observer(
          scenario,
          scenario.GetVisiblePackets() + 1,
          scenario.GetVisiblePackets(),
          {{"time_s", "s", "since the episode began"},
           {"queued", "packets", "in all buffers, visible or not"}},
          {{"present", "flag", "whether this place holds a packet", 1},
           {"user", "index", "whose packet it is, from 0"},
           {"feasible", "flag", "whether sending it now would be on time", 1},
           {"good", "flag", "whether its channel is good", 1},
           {"time_left", "slots", "to its deadline; 0 or less once reached", UNBOUNDED, -UNBOUNDED},
           {"airtime", "slots", "at the present rate; 0 if that is 0"},
           {"good_airtime", "slots", "at its user's good rate"},
           {"age", "slots", "since its arrival"},
           {"size_kb", "1,000 bytes", "its size"},
           {"buffer_free", "packets", "places left in its user's buffer"}}),
      m_visible(scenario.GetVisiblePackets()),
      m_rewardOnTime(scenario.RewardsOnTime())
{
    const auto slotNs = static_cast<double>(scenario.GetSlotNs());
    std::map<std::string, std::vector<double>> byUser;
    for (const UserKind& kind : scenario.GetUserKinds())
    {
        const LinkProfile link = kind.MakeLink()->GetProfile(scenario.GetSlotNs());
        const std::map<std::string, double> constants{
            {"buffer_packets", kind.bufferPackets},
            {"good_bps", link.goodBps},
            {"bad_bps", link.badBps},
            {"p_good_to_bad", link.goodToBad},
            {"p_bad_to_good", link.badToGood},
            {"mean_rate_pps", kind.traffic.GetMeanRatePps()},
            {"mean_size_bytes", kind.traffic.GetMeanSizeBytes()},
            {"mean_deadline_slots", kind.traffic.GetMeanDeadlineNs() / slotNs}};
        for (const auto& [name, value] : constants)
        {
            byUser[name].insert(byUser[name].end(), kind.count, value);
        }
        m_goodSlotsPerBit.insert(m_goodSlotsPerBit.end(),
                                 kind.count,
                                 NS_PER_S / link.goodBps / slotNs);
    }
    for (const auto& [name, values] : byUser)
    {
        AddConstant(name, values, {values.size()});
    }
    AddConstant("send_late", scenario.SendsLatePackets() ? 1 : 0);
    AddConstant("on_time_reward", m_rewardOnTime ? 1 : 0);
}

void
DownlinkObserver::Observe(const Network& network,
                          float* header,
                          std::vector<float>& rows,
                          uint8_t* mask)
{
    const DownlinkNetDevice& device = GetDownlink(network);
    const auto& queue = device.GetQueue();
    const int64_t nowNs = device.GetDecisionNs();
    const auto slotNs = static_cast<double>(device.GetSlotNs());
    const auto toSlots = [&](int64_t ns) {
        return static_cast<float>(static_cast<double>(ns) / slotNs);
    };

    header[0] = static_cast<float>(static_cast<double>(nowNs) / NS_PER_S);
    header[1] = static_cast<float>(queue.size());
    header[2] = GetProgress(network);
    mask[0] = 1;
    for (std::size_t place = 0; place < std::min(queue.size(), m_visible); ++place)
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
DownlinkObserver::Imagine(const Network& network, float* rewards)
{
    const auto& queue = GetDownlink(network).GetQueue();
    if (!m_rewardOnTime)
    {
        std::fill_n(rewards, m_visible + 1, ImagineLosses(network, nullptr));
    }
    for (std::size_t place = 0; place < std::min(queue.size(), m_visible); ++place)
    {
        const DownlinkPacket& packet = queue[place];
        if (packet.IsSendable())
        {
            rewards[place + 1] = m_rewardOnTime ? static_cast<float>(packet.feasible)
                                                : ImagineLosses(network, &packet);
        }
    }
}

float
DownlinkObserver::ImagineLosses(const Network& network, const DownlinkPacket* sent)
{
    const DownlinkNetDevice& device = GetDownlink(network);
    const auto& queue = device.GetQueue();
    const int64_t slots = sent != nullptr ? CeilDivide(sent->airtimeNs, device.GetSlotNs()) : 1;
    const int64_t freeNs = device.GetDecisionNs() + slots * device.GetSlotNs();

    auto firstKept =
        std::partition_point(queue.begin(), queue.end(), [&](const DownlinkPacket& packet) {
            return packet.deadlineNs <= freeNs;
        });
    // Late packets are kept until the episode's latest deadline, when all of them go at once.
    if (device.SendsLatePackets() &&
        (firstKept != queue.end() || network.traffic->PeekLatestDeadlineNs(freeNs) > freeNs))
    {
        firstKept = queue.begin();
    }
    int64_t misses = firstKept - queue.begin();
    if (sent != nullptr)
    {
        misses += (sent->feasible ? 0 : 1) - (sent - queue.data() < misses ? 1 : 0);
    }
    return static_cast<float>(-misses);
}

} // namespace ns3
