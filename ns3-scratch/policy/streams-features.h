// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_STREAMS_FEATURES_H
#define NS3SCHED_STREAMS_FEATURES_H

#include "policy-math.h"
#include "streams-observation.h"

#include <array>

namespace ns3sched::policy
{

/**
 * What the streams' network is told about each stream, scaled by the scenario.
 *
 * Bits are counted in shares: what one stream serves in a slot when the rates are split evenly.
 * The features name no stream. Stored weights depend on their order and meaning.
 */
class StreamsEncoder
{
  public:
    /// A stream's features begin with these. They say what a split would carry, and no layer reads
    /// them.
    enum Raw
    {
        BACKLOG,
        ARRIVING,
        MOST_SERVED,
        RAW_SIZE
    };

    /// The features of each stream.
    static constexpr std::size_t STREAM_SIZE = 42;

    explicit StreamsEncoder(const Layout& layout);

    /// The shares that a stream serves at each rate that any split gives it, in ascending order.
    const std::vector<float>& GetServed() const
    {
        return m_served;
    }

    /// For each stream, and then each split, an index of GetServed().
    const std::vector<uint32_t>& GetLevels() const
    {
        return m_levels;
    }

    /// Streams that the observation has no row for count as zeros.
    void Encode(const Observation& observation, float* summary);

  private:
    /// The packets at the front of each queue that are described, and of those the ones that are
    /// compared with the other queues'.
    static constexpr std::size_t SHOWN = SHOWN_STREAM_PACKETS;
    static constexpr std::size_t COMPARED = 3;

    /// Where each field of an observation is.
    struct Places
    {
        explicit Places(const Layout& layout);

        std::size_t arrivals, arrivalKibit;
        std::size_t gain, maxRate, backlogKibit, backlogPackets, neededRate, rowSize;
        std::array<std::size_t, SHOWN> kibit{}, life{};
    };

    struct Queue
    {
        const float* row;
        float backlog;
        std::array<float, SHOWN> sizes;
        std::array<float, SHOWN> lives;
        std::array<float, SHOWN> slotsLeft;
        std::array<float, SHOWN> ahead;     ///< the sizes up to each packet, itself included
        std::array<float, COMPARED> demand; ///< the part of the link that those due by then need
    };

    void ReadQueue(const float* row, Queue& queue) const;

    /// The sizes of all compared packets that are due no later than each of this queue's.
    std::array<float, COMPARED> SumCompeting(const Queue* queues, const Queue& queue) const;

    Places m_at;
    std::size_t m_streams;
    float m_deadlineSlots;
    float m_shareRate;
    float m_shareKibit;
    float m_packetShares;   ///< a mean packet
    float m_meanAlone;      ///< what a stream serves in a slot with the whole link to itself
    float m_deviationAlone; ///< of the same
    std::vector<float> m_served;
    std::vector<uint32_t> m_levels;
    std::vector<float> m_emptyRow;

    Scratch<Queue> m_queues;
    Scratch<float> m_squashed;
    Scratch<float> m_exponentials;
};

} // namespace ns3sched::policy

#endif // NS3SCHED_STREAMS_FEATURES_H
