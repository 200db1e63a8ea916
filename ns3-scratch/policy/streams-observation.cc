// SPDX-License-Identifier: GPL-2.0-or-later

#include "streams-observation.h"

#include "episode-progress.h"

namespace ns3sched::policy
{

Layout
DescribeStreams(const StreamsSetup& setup)
{
    Layout layout;
    layout.model = "streams";
    layout.slotNs = setup.slotNs;
    layout.packets = setup.packets;
    layout.links = layout.rows = setup.streams;
    layout.actions = static_cast<uint32_t>(setup.shares.size());
    layout.headerFields = {{"arrivals", "packets", "that this decision routes"},
                           {"arrival_kibit", "1,024 bits", "their size together"},
                           DescribeProgress()};
    layout.rowFields = {
        {"gain", "ratio", "this slot's power gain"},
        {"max_rate", "bit/s/Hz", "the highest rate of any split that is not in outage"},
        {"backlog_kibit", "1,024 bits", "queued"},
        {"backlog_packets", "packets", "queued"},
        {"needed_rate",
         "bit/s/Hz",
         "the least steady rate that would serve the whole queue on time"}};
    for (std::size_t place = 0; place < SHOWN_STREAM_PACKETS; ++place)
    {
        const std::string index = std::to_string(place);
        layout.rowFields.push_back(
            {"kibit_" + index, "1,024 bits", "left of packet " + index + " from the head"});
        layout.rowFields.push_back(
            {"life_" + index, "share", "of its slots that are left, this one included", 1});
    }

    const auto addForShares = [&](const char* name, auto member) {
        const uint64_t splits = setup.shares.size() / std::max(setup.streams, 1U);
        Constant& constant = layout.constants[name] = {{}, {splits, setup.streams}};
        for (const StreamShare& share : setup.shares)
        {
            constant.values.push_back(static_cast<double>(share.*member));
        }
    };
    addForShares("split_rates", &StreamShare::rate);
    addForShares("split_bits", &StreamShare::bits);
    addForShares("split_min_gain", &StreamShare::minGain);
    layout.constants["spt_split"] = {{static_cast<double>(setup.sptSplit)}};
    layout.constants["deadline_slots"] = {{static_cast<double>(setup.deadlineSlots)}};
    layout.constants["bits_per_rate"] = {{setup.bitsPerRate}};
    layout.constants["mean_rate_pps"] = {{setup.meanRatePps}};
    layout.constants["mean_size_bytes"] = {{setup.meanSizeBytes}};
    return layout;
}

StreamsWriter::StreamsWriter(const StreamsSetup& setup)
    : m_deadlineSlots(static_cast<double>(setup.deadlineSlots)),
      m_bitsPerRate(setup.bitsPerRate),
      m_packets(setup.packets)
{
    std::map<double, StreamShare> byRate;
    for (const StreamShare& share : setup.shares)
    {
        byRate.try_emplace(share.rate, share);
    }
    for (const auto& level : byRate)
    {
        m_levels.push_back(level.second);
    }
}

void
StreamsWriter::WriteHeader(std::size_t arrivals,
                           int64_t arrivalBits,
                           int64_t offered,
                           float* header) const
{
    header[0] = static_cast<float>(arrivals);
    header[1] = ToKibit(arrivalBits);
    header[2] = GetProgress(offered, m_packets);
}

float
StreamsWriter::GetMaxRate(double gain) const
{
    const auto isUsable = [&](const StreamShare& level) { return gain >= level.minGain; };
    const auto outage = std::partition_point(m_levels.begin(), m_levels.end(), isUsable);
    return outage == m_levels.begin() ? 0 : static_cast<float>(std::prev(outage)->rate);
}

} // namespace ns3sched::policy
