// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-observation.h"

#include "episode-progress.h"
#include "policy-error.h"

#include <algorithm>

namespace ns3sched::policy
{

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
    layout.constants["send_late"] = {{setup.sendLate ? 1.0 : 0.0}};
    layout.constants["on_time_reward"] = {{setup.onTimeReward ? 1.0 : 0.0}};
    return layout;
}

DownlinkWriter::DownlinkWriter(const DownlinkSetup& setup)
    : m_slotNs(static_cast<double>(setup.slotNs)),
      m_packets(setup.packets),
      m_sendLate(setup.sendLate)
{
    for (const DownlinkUser& user : setup.users)
    {
        m_goodSlotsPerBit.push_back(1e9 / user.goodBps / m_slotNs);
    }
}

void
DownlinkWriter::WriteHeader(int64_t nowNs, std::size_t queued, int64_t offered, float* header) const
{
    header[0] = static_cast<float>(static_cast<double>(nowNs) / 1e9);
    header[1] = static_cast<float>(queued);
    header[2] = GetProgress(offered, m_packets);
}

bool
DownlinkWriter::WriteRow(int64_t nowNs, const WaitingPacket& packet, float* row) const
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
    *row = static_cast<float>(packet.freePlaces);
    return m_sendLate ? sendable : feasible;
}

DownlinkQueueObserver::DownlinkQueueObserver(const DownlinkSetup& setup)
    : m_writer(setup),
      m_rows(setup.visiblePackets * DownlinkWriter::ROW_SIZE),
      m_mask(std::size_t{setup.visiblePackets} + 1)
{
}

Observation
DownlinkQueueObserver::Observe(int64_t nowNs,
                               int64_t offered,
                               const std::vector<WaitingPacket>& queue)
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
        float* row = &m_rows[place * DownlinkWriter::ROW_SIZE];
        m_mask[place + 1] = m_writer.WriteRow(nowNs, queue[place], row) ? 1 : 0;
    }
    return {m_header.data(), m_rows.data(), visible, m_mask.data()};
}

} // namespace ns3sched::policy
