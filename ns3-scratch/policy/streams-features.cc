// SPDX-License-Identifier: GPL-2.0-or-later

#include "streams-features.h"

#include "layout-lookup.h"
#include "policy-error.h"

#include <algorithm>
#include <numeric>

namespace ns3sched::policy
{
namespace
{

constexpr double BITS_PER_KIBIT = 1024;

/// 1 - 1 / (1 + exp(STEEPNESS * deviations)) is close to the normal distribution function.
constexpr float STEEPNESS = 1.6F;

float
ToStep(float exponential)
{
    return 1 - 1 / (1 + exponential);
}

} // namespace

StreamsEncoder::Places::Places(const Layout& layout)
    : arrivals(FindField(layout.headerFields, "arrivals")),
      arrivalKibit(FindField(layout.headerFields, "arrival_kibit")),
      gain(FindField(layout.rowFields, "gain")),
      maxRate(FindField(layout.rowFields, "max_rate")),
      backlogKibit(FindField(layout.rowFields, "backlog_kibit")),
      backlogPackets(FindField(layout.rowFields, "backlog_packets")),
      neededRate(FindField(layout.rowFields, "needed_rate")),
      rowSize(layout.rowFields.size())
{
    for (std::size_t place = 0; place < SHOWN; ++place)
    {
        kibit[place] = FindField(layout.rowFields, "kibit_" + std::to_string(place));
        life[place] = FindField(layout.rowFields, "life_" + std::to_string(place));
    }
}

StreamsEncoder::StreamsEncoder(const Layout& layout)
    : m_at(layout),
      m_streams(layout.rows),
      m_deadlineSlots(static_cast<float>(GetValue(layout, "deadline_slots"))),
      m_emptyRow(m_at.rowSize)
{
    if (m_streams == 0 || layout.actions % m_streams != 0)
    {
        throw PolicyError("streams have an action for each pair of a stream and a split");
    }
    const auto& rates = GetValues(layout, "split_rates", layout.actions);
    const auto& minGains = GetValues(layout, "split_min_gain", layout.actions);
    const double shareRate = std::accumulate(rates.data(), rates.data() + m_streams, 0.0) /
                             static_cast<double>(m_streams);
    const double shareKibit = shareRate * GetValue(layout, "bits_per_rate") / BITS_PER_KIBIT;
    if (!(shareKibit > 0))
    {
        throw PolicyError("the layout's split_rates and bits_per_rate must serve some bits");
    }
    m_shareRate = static_cast<float>(shareRate);
    m_shareKibit = static_cast<float>(shareKibit);
    m_packetShares =
        static_cast<float>(8 * GetValue(layout, "mean_size_bytes") / BITS_PER_KIBIT / shareKibit);

    // A stream can be given only a few different rates, however many splits there are.
    std::map<float, double> minGainOfRate;
    for (std::size_t index = 0; index < rates.size(); ++index)
    {
        minGainOfRate[static_cast<float>(rates[index])] = minGains[index];
    }
    std::vector<float> levelRates;
    std::vector<double> usable; // the chance of no outage; both kinds of fading are Rayleigh
    for (const auto& [rate, minGain] : minGainOfRate)
    {
        levelRates.push_back(rate);
        m_served.push_back(rate / m_shareRate);
        usable.push_back(std::exp(-minGain));
    }
    usable.push_back(0);

    const std::size_t splits = rates.size() / m_streams;
    m_levels.resize(rates.size());
    for (std::size_t index = 0; index < rates.size(); ++index)
    {
        const auto rate = static_cast<float>(rates[index]);
        const auto level = std::lower_bound(levelRates.begin(), levelRates.end(), rate);
        m_levels[index % m_streams * splits + index / m_streams] = level - levelRates.begin();
    }

    double mean = 0;
    double variance = 0;
    for (std::size_t level = 0; level < m_served.size(); ++level)
    {
        mean += (usable[level] - usable[level + 1]) * m_served[level];
    }
    for (std::size_t level = 0; level < m_served.size(); ++level)
    {
        const double excess = m_served[level] - mean;
        variance += (usable[level] - usable[level + 1]) * excess * excess;
    }
    m_meanAlone = static_cast<float>(mean);
    m_deviationAlone = static_cast<float>(std::max(std::sqrt(variance), 0.1));
}

void
StreamsEncoder::ReadQueue(const float* row, Queue& queue) const
{
    queue.row = row;
    queue.backlog = row[m_at.backlogKibit] / m_shareKibit;
    float ahead = 0;
    for (std::size_t place = 0; place < SHOWN; ++place)
    {
        ahead += queue.sizes[place] = row[m_at.kibit[place]] / m_shareKibit;
        queue.ahead[place] = ahead;
        queue.lives[place] = row[m_at.life[place]];
        queue.slotsLeft[place] = std::max(queue.lives[place] * m_deadlineSlots, 1.F);
    }
}

std::array<float, StreamsEncoder::COMPARED>
StreamsEncoder::SumCompeting(const Queue* queues, const Queue& queue) const
{
    std::array<float, COMPARED> competing{};
    for (std::size_t place = 0; place < COMPARED; ++place)
    {
        for (const Queue* other = queues; other < queues + m_streams; ++other)
        {
            for (std::size_t own = 0; own < COMPARED; ++own)
            {
                const bool competes = other->lives[place] <= queue.lives[own];
                competing[own] += other->sizes[place] * static_cast<float>(competes);
            }
        }
    }
    return competing;
}

void
StreamsEncoder::Encode(const Observation& observation, float* summary)
{
    // The arguments of asinh and exp are gathered, so that each takes one call for a decision.
    enum Squashed : std::size_t
    {
        BACKLOG_NOW,
        BACKLOG_IF_JOINED,
        BACKLOG_PACKETS,
        NEEDED_RATE,
        SIZES,
        SQUASHED_COUNT = SIZES + SHOWN
    };

    enum Exponential : std::size_t
    {
        SMALL_HEAD,
        LOST_ALONE,
        LOST_IN_TURN = LOST_ALONE + COMPARED,
        EXPONENTIAL_COUNT = LOST_IN_TURN + COMPARED
    };

    const auto streams = static_cast<float>(m_streams);
    const float deadline = m_deadlineSlots;
    const float arrivals = observation.header[m_at.arrivals];
    const float arriving = observation.header[m_at.arrivalKibit] / m_shareKibit;
    Queue* const queues = m_queues.Reserve(m_streams);
    float backlog = 0;
    for (std::size_t stream = 0; stream < m_streams; ++stream)
    {
        const bool shown = stream < observation.rowCount;
        ReadQueue(shown ? observation.rows + stream * m_at.rowSize : m_emptyRow.data(),
                  queues[stream]);
        backlog += queues[stream].backlog;
    }

    const std::size_t squashedCount = m_streams * SQUASHED_COUNT + 3;
    float* const allSquashed = m_squashed.Reserve(squashedCount);
    float* const allExponentials = m_exponentials.Reserve(m_streams * EXPONENTIAL_COUNT);
    float* const common = allSquashed + m_streams * SQUASHED_COUNT;
    common[0] = 2 * arriving / m_packetShares;
    common[1] = arrivals;
    common[2] = 2 * ((backlog + arriving) / (streams * deadline));
    const float pooled = std::min(streams * m_meanAlone, streams);
    float mostDemand = 0;
    for (std::size_t stream = 0; stream < m_streams; ++stream)
    {
        Queue& queue = queues[stream];
        float* squashed = allSquashed + stream * SQUASHED_COUNT;
        squashed[BACKLOG_NOW] = 3 * queue.backlog / deadline;
        squashed[BACKLOG_IF_JOINED] = 3 * (queue.backlog + arriving) / deadline;
        squashed[BACKLOG_PACKETS] = queue.row[m_at.backlogPackets];
        squashed[NEEDED_RATE] = 2 * queue.row[m_at.neededRate] / m_shareRate;
        for (std::size_t place = 0; place < SHOWN; ++place)
        {
            squashed[SIZES + place] = 2 * queue.sizes[place] / m_packetShares;
        }
        float* exponents = allExponentials + stream * EXPONENTIAL_COUNT;
        exponents[SMALL_HEAD] = -std::min(queue.sizes[0], 20.F) / 2;
        const auto competing = SumCompeting(queues, queue);
        for (std::size_t place = 0; place < COMPARED; ++place)
        {
            const float slots = queue.slotsLeft[place];
            queue.demand[place] = std::min(competing[place] / (streams * slots), 1.5F);
            mostDemand = std::max(mostDemand, queue.demand[place]);
            // Too late even with the whole link: alone, and after those that are due earlier.
            const float scale = STEEPNESS / (m_deviationAlone * std::sqrt(slots));
            exponents[LOST_ALONE + place] = (queue.ahead[place] - m_meanAlone * slots) * scale;
            exponents[LOST_IN_TURN + place] = (competing[place] - pooled * slots) * scale;
        }
    }

    Squash(allSquashed, squashedCount);
    Exponentiate(allExponentials, m_streams * EXPONENTIAL_COUNT);

    for (std::size_t stream = 0; stream < m_streams; ++stream)
    {
        const Queue queue = queues[stream];
        const float* squashed = allSquashed + stream * SQUASHED_COUNT;
        const float* exponentials = allExponentials + stream * EXPONENTIAL_COUNT;
        const float mostServed = queue.row[m_at.maxRate] / m_shareRate;
        std::array<float, SHOWN> present{};
        for (std::size_t place = 0; place < SHOWN; ++place)
        {
            present[place] = static_cast<float>(queue.sizes[place] > 0);
        }
        *summary++ = queue.backlog;
        *summary++ = arriving;
        *summary++ = mostServed;
        *summary++ = squashed[BACKLOG_NOW] - 0.5F;
        *summary++ = common[0];
        *summary++ = squashed[BACKLOG_IF_JOINED] * static_cast<float>(arrivals > 0);
        *summary++ = common[1];
        *summary++ = squashed[BACKLOG_PACKETS] - 0.5F;
        *summary++ = squashed[NEEDED_RATE] - 0.5F;
        *summary++ = 2 * common[2] - 1;
        *summary++ = 2 * mostServed / streams - 1;
        *summary++ = std::sqrt(queue.row[m_at.gain]) - 1;
        *summary++ = exponentials[SMALL_HEAD] * present[0];
        *summary++ = present[0] / std::sqrt(queue.slotsLeft[0]);
        *summary++ = 3 * mostDemand - 1;
        for (std::size_t place = 0; place < COMPARED; ++place)
        {
            const float weight = 2 * present[place];
            summary[place] = 3 * queue.demand[place] - present[place];
            summary[COMPARED + place] = ToStep(exponentials[LOST_ALONE + place]) * weight;
            summary[2 * COMPARED + place] = ToStep(exponentials[LOST_IN_TURN + place]) * weight;
        }
        summary += 3 * COMPARED;
        for (std::size_t place = 0; place < SHOWN; ++place)
        {
            const float need = 3 * queue.ahead[place] / (streams * queue.slotsLeft[place]);
            summary[place] = squashed[SIZES + place];
            summary[SHOWN + place] = 2 * queue.lives[place] - present[place];
            summary[2 * SHOWN + place] = std::min(need, 4.5F) * present[place];
        }
        summary += 3 * SHOWN;
    }
}

} // namespace ns3sched::policy
