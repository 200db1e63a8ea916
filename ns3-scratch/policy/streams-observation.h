// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_STREAMS_OBSERVATION_H
#define NS3SCHED_STREAMS_OBSERVATION_H

#include "observation-layout.h"

#include <algorithm>

namespace ns3sched::policy
{

/// The packets at the front of each queue that its row describes.
constexpr std::size_t SHOWN_STREAM_PACKETS = 6;

/// What a split gives one stream.
struct StreamShare
{
    double rate;    ///< bit/s/Hz
    int64_t bits;   ///< served in a slot out of outage
    double minGain; ///< below which the stream is in outage
};

struct StreamsSetup
{
    int64_t slotNs;
    uint32_t streams;
    std::vector<StreamShare> shares; ///< for each split, and then each stream
    std::size_t sptSplit;            ///< that of the baseline spt
    int64_t deadlineSlots;
    double bitsPerRate; ///< served in a slot at 1 bit/s/Hz
    double meanRatePps;
    double meanSizeBytes;
    int64_t packets{Layout::ENDLESS}; ///< offered in an episode
};

/// A row for each stream. Action stream * splits + split routes the arrivals to that stream.
Layout DescribeStreams(const StreamsSetup& setup);

/// Writes the fields that DescribeStreams names, into the caller's memory.
class StreamsWriter
{
  public:
    static constexpr std::size_t HEADER_SIZE = 3;
    static constexpr std::size_t ROW_SIZE = 5 + 2 * SHOWN_STREAM_PACKETS;

    explicit StreamsWriter(const StreamsSetup& setup);

    /// \param arrivals the packets that this decision routes
    void WriteHeader(std::size_t arrivals,
                     int64_t arrivalBits,
                     int64_t offered,
                     float* header) const;

    /// \param packets a stream's queue before the arrivals; each has a bitsLeft and a lastSlot
    template <typename Packets>
    void WriteRow(int64_t slot, double gain, const Packets& packets, float* row) const
    {
        float* shown = row + ROW_SIZE - 2 * SHOWN_STREAM_PACKETS;
        std::fill(shown, row + ROW_SIZE, 0.F);
        double neededBits = 0;
        int64_t bitsAhead = 0;
        for (const auto& packet : packets)
        {
            const auto slotsLeft = static_cast<double>(packet.lastSlot - slot + 1);
            bitsAhead += packet.bitsLeft;
            neededBits = std::max(neededBits, static_cast<double>(bitsAhead) / slotsLeft);
            if (shown < row + ROW_SIZE)
            {
                *shown++ = ToKibit(packet.bitsLeft);
                *shown++ = static_cast<float>(slotsLeft / m_deadlineSlots);
            }
        }
        row[0] = static_cast<float>(gain);
        row[1] = GetMaxRate(gain);
        row[2] = ToKibit(bitsAhead);
        row[3] = static_cast<float>(packets.size());
        row[4] = static_cast<float>(neededBits / m_bitsPerRate);
    }

  private:
    /// A power of two keeps the bits exact in a float, and the number small enough for a network.
    static float ToKibit(int64_t bits)
    {
        return static_cast<float>(bits) / 1024;
    }

    float GetMaxRate(double gain) const;

    double m_deadlineSlots;
    double m_bitsPerRate;
    int64_t m_packets;
    std::vector<StreamShare> m_levels; ///< the distinct shares, by ascending rate
};

} // namespace ns3sched::policy

#endif // NS3SCHED_STREAMS_OBSERVATION_H
