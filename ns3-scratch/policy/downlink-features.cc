// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-features.h"

#include "layout-lookup.h"
#include "policy-error.h"

#include <algorithm>

namespace ns3sched::policy
{
namespace
{

/// The scenario's mean arrival rate counts for this many packets against those seen so far.
constexpr double PRIOR_PACKETS = 20;

/// Before squashing, so that the first rank stands well apart from the second.
constexpr float RANK_STEP = 8;

/// Keeps out subnormal floats, which are slow.
constexpr float LEAST_EXPONENT = -20;

/// The exponent of a number that is 1 at a count of 1, and falls towards 0.
float
GetNearness(float count, float scale)
{
    return std::max((1 - count) / scale, LEAST_EXPONENT);
}

// The arguments of asinh and exp are gathered, so that each takes one call for a whole decision.
enum Squashed
{
    CHANCES,
    CHANCES_NOW,
    BUSY,
    BEST_BUSY,
    TIME_LEFT,
    ROOM,
    READY_BEFORE,
    OTHERS_DOOMED,
    SQUASHED_COUNT
};

enum Decayed
{
    LAST_CHANCE,
    FEW_CHANCES,
    LAST_CHANCE_NOW,
    LITTLE_ROOM,
    STAYS_BAD,
    DECAYED_COUNT
};

} // namespace

DownlinkEncoder::Places::Places(const Layout& layout)
    : timeS(FindField(layout.headerFields, "time_s")),
      queued(FindField(layout.headerFields, "queued")),
      progress(FindField(layout.headerFields, "progress")),
      user(FindField(layout.rowFields, "user")),
      feasible(FindField(layout.rowFields, "feasible")),
      good(FindField(layout.rowFields, "good")),
      timeLeft(FindField(layout.rowFields, "time_left")),
      airtime(FindField(layout.rowFields, "airtime")),
      goodAirtime(FindField(layout.rowFields, "good_airtime")),
      bufferFree(FindField(layout.rowFields, "buffer_free")),
      rowSize(layout.rowFields.size())
{
    if (layout.rowFields.back().name == "blocked")
    {
        blocked = rowSize - 1;
    }
}

DownlinkEncoder::DownlinkEncoder(const Layout& layout, bool readsClasses, bool shortlists)
    : m_readsClasses(readsClasses),
      m_shortlists(shortlists),
      m_rowSize(GetRowSize(readsClasses, shortlists)),
      m_at(layout),
      m_slotS(static_cast<double>(layout.slotNs) / 1e9),
      m_packets(static_cast<double>(layout.packets)),
      m_onTimeReward(GetValue(layout, "on_time_reward") != 0)
{
    const auto& ratePps = GetValues(layout, "mean_rate_pps", layout.links);
    const auto& sizeBytes = GetValues(layout, "mean_size_bytes", layout.links);
    const auto& deadlineSlots = GetValues(layout, "mean_deadline_slots", layout.links);
    const auto& goodBps = GetValues(layout, "good_bps", layout.links);
    const auto& badBps = GetValues(layout, "bad_bps", layout.links);
    const auto& toBad = GetValues(layout, "p_good_to_bad", layout.links);
    const auto& toGood = GetValues(layout, "p_bad_to_good", layout.links);

    // While an agent trains to targets, its rewards have other weights than the scenario states.
    const bool reweighed = layout.constants.count("reward_weight") > 0;
    const auto& rewardWeights =
        GetValues(layout, reweighed ? "reward_weight" : "weight", layout.links);

    double rewardWeight = 0;
    double service = 0;
    double deadline = 0;
    m_users.reserve(layout.links);
    for (std::size_t user = 0; user < layout.links; ++user)
    {
        const double arrivals = ratePps[user] * m_slotS;
        const double bestBps = std::max({goodBps[user], badBps[user], 1.0});
        m_arrivalsPerSlot += arrivals;
        // A packet holds the link to the end of its last slot: half a slot more, and at least one.
        service += arrivals * std::max(8 * sizeBytes[user] / bestBps / m_slotS + 0.5, 1.0);
        deadline += arrivals * deadlineSlots[user];
        rewardWeight += arrivals * rewardWeights[user];
        m_users.push_back(
            {static_cast<float>(goodBps[user] / bestBps),
             static_cast<float>(std::log1p(-std::min(toGood[user], 0.999))),
             static_cast<float>(std::sqrt(toBad[user])),
             static_cast<float>(std::sqrt(toGood[user])),
             static_cast<float>(toGood[user] / std::max(toBad[user] + toGood[user], 1e-9)),
             static_cast<float>(arrivals),
             static_cast<float>(rewardWeights[user])});
    }
    if (!(m_slotS > 0 && m_arrivalsPerSlot > 0))
    {
        throw PolicyError("the slot, and some user's mean_rate_pps, must be above 0");
    }
    m_serviceSlots = static_cast<float>(service / m_arrivalsPerSlot);
    m_deadlineSlots = static_cast<float>(std::max(deadline / m_arrivalsPerSlot, 1.0));
    m_meanRewardWeight = static_cast<float>(rewardWeight / m_arrivalsPerSlot);
    if (readsClasses)
    {
        DescribeClasses(layout);
    }
}

void
DownlinkEncoder::DescribeClasses(const Layout& layout)
{
    const auto& weights = GetValues(layout, "weight", layout.links);
    const auto& targets = GetValues(layout, "target", layout.links);
    const auto& deadlineSlots = GetValues(layout, "mean_deadline_slots", layout.links);
    const auto& sizeBytes = GetValues(layout, "mean_size_bytes", layout.links);
    double meanWeight = 0;
    double meanSizeBytes = 0;
    for (std::size_t user = 0; user < layout.links; ++user)
    {
        meanWeight += weights[user] * m_users[user].arrivalsPerSlot / m_arrivalsPerSlot;
        meanSizeBytes += sizeBytes[user] * m_users[user].arrivalsPerSlot / m_arrivalsPerSlot;
    }
    m_meanWeight = static_cast<float>(std::max(meanWeight, 1e-9));
    const auto getOrders = [](double ratio) {
        return static_cast<float>(std::log10(std::clamp(ratio, 1e-4, 1e4)));
    };
    for (std::size_t user = 0; user < layout.links; ++user)
    {
        const double weight = weights[user] / m_meanWeight;
        m_users[user].importance = static_cast<float>(targets[user] > 0 ? 4 * weight : weight);
        m_users[user].traits = {getOrders(weight),
                                -getOrders(1 - targets[user]) / 2,
                                2 * getOrders(deadlineSlots[user] / m_deadlineSlots),
                                getOrders(sizeBytes[user] / std::max(meanSizeBytes, 1.0)) / 2};
    }
}

DownlinkEncoder::Totals
DownlinkEncoder::FindProspects(const Observation& observation, Prospect* prospects) const
{
    Totals totals;
    float leastRoom = 2 * m_deadlineSlots;
    for (std::size_t place = 0; place < observation.rowCount; ++place)
    {
        const float* row = observation.rows + place * m_at.rowSize;
        const float feasible = row[m_at.feasible];
        const float timeLeft = row[m_at.timeLeft];
        const float airtime = row[m_at.airtime];
        Prospect& packet = prospects[place];
        const float index = row[m_at.user];
        packet.user = index >= 0 && index < static_cast<float>(m_users.size())
                          ? static_cast<uint32_t>(index)
                          : 0;
        const User& user = m_users[packet.user];
        float bestAirtime = row[m_at.goodAirtime] * user.bestShare;
        bestAirtime = airtime > 0 ? std::min(airtime, bestAirtime) : bestAirtime;

        packet.chances = std::max(RoundDown(timeLeft - bestAirtime) + 1, feasible);
        packet.chancesNow = std::max(RoundDown(timeLeft - airtime) + 1, 1.F) * feasible;
        packet.alive = static_cast<float>(packet.chances > 0);
        packet.busy = RoundUp(airtime);
        packet.bestBusy = RoundUp(bestAirtime);
        packet.room = packet.chances - totals.work;
        packet.readyBefore = totals.ready;
        packet.good = row[m_at.good];
        packet.dearness = airtime / user.importance;
        packet.price = packet.busy / user.importance;
        packet.freePlaces = row[m_at.bufferFree];
        packet.roomBefore = leastRoom;
        leastRoom = packet.alive > 0 ? std::min(leastRoom, packet.room) : leastRoom;

        totals.work += packet.bestBusy * packet.alive;
        totals.ready += row[m_at.good] * feasible;
        totals.doomed += 1 - packet.alive;
        totals.doomedWeight += (1 - packet.alive) * user.rewardWeight;
        totals.weight += user.rewardWeight;
        totals.longestBusy = std::max(totals.longestBusy, packet.busy);
    }
    return totals;
}

const float*
DownlinkEncoder::CountOthersDoomed(const Prospect* prospects, std::size_t count, float longestBusy)
{
    float* const urgent = m_urgent.Reserve(count);
    float* end = urgent;
    for (std::size_t place = 0; place < count; ++place)
    {
        const float chances = *end = prospects[place].chances;
        end += static_cast<int>(chances > 0) & static_cast<int>(chances <= longestBusy);
    }
    // Counting a few has no branch to guess wrong. Counting many would take quadratic time.
    const bool few = end - urgent <= 32;
    if (!few)
    {
        std::sort(urgent, end);
    }
    float* const others = m_othersDoomed.Reserve(count);
    for (const uint32_t place : m_shown.GetPlaces())
    {
        const Prospect& packet = prospects[place];
        const auto isDoomed = [&](float chances) { return chances <= packet.busy; };
        const auto doomed = few ? std::count_if(urgent, end, isDoomed)
                                : std::partition_point(urgent, end, isDoomed) - urgent;
        const float itself = packet.alive * static_cast<float>(isDoomed(packet.chances));
        others[place] = static_cast<float>(doomed) - itself;
    }
    return others;
}

void
DownlinkEncoder::EncodeClasses(const Observation& observation,
                               const Prospect* prospects,
                               float longestBusy,
                               float* rows)
{
    auto* const sums = m_importanceByChances.Reserve(observation.rowCount + 1);
    sums[0] = {-1, 0};
    std::size_t count = 0;
    for (const Prospect* packet = prospects; packet < prospects + observation.rowCount; ++packet)
    {
        if (packet->alive > 0 && packet->chances <= longestBusy)
        {
            sums[++count] = {packet->chances, m_users[packet->user].importance};
        }
    }
    std::sort(sums + 1, sums + count + 1);
    for (std::size_t place = 0; place < count; ++place)
    {
        sums[place + 1].second += sums[place].second;
    }

    const auto& shown = m_shown.GetPlaces();
    float* const harms = m_squashed.Reserve(2 * shown.size());
    for (std::size_t index = 0; index < shown.size(); ++index)
    {
        const uint32_t place = shown[index];
        const Prospect& packet = prospects[place];
        const auto isDoomed = [&](const auto& sum) { return sum.first <= packet.busy; };
        const float itself =
            packet.chances <= packet.busy ? packet.alive * m_users[packet.user].importance : 0;
        harms[2 * index] =
            std::prev(std::partition_point(sums + 1, sums + count + 1, isDoomed))->second - itself;
        const float blocked =
            m_at.blocked ? observation.rows[place * m_at.rowSize + *m_at.blocked] : 0;
        harms[2 * index + 1] = 4 * blocked / m_meanWeight;
    }
    Squash(harms, 2 * shown.size());
    for (std::size_t index = 0; index < shown.size(); ++index, rows += m_rowSize)
    {
        const auto& traits = m_users[prospects[shown[index]].user].traits;
        std::copy_n(harms + 2 * index, 2, std::copy(traits.begin(), traits.end(), rows + ROW_SIZE));
    }
}

void
DownlinkEncoder::EncodeSurroundings(const Prospect* prospects, std::size_t count, float* rows)
{
    m_livingByUser.resize(m_users.size());
    for (const uint32_t place : m_shown.GetPlaces())
    {
        m_livingByUser[prospects[place].user] = 0;
    }
    for (std::size_t place = 0; place < count; ++place)
    {
        m_livingByUser[prospects[place].user] += prospects[place].alive;
    }
    const std::size_t shown = m_shown.GetPlaces().size();
    float* const squashed = m_squashed.Reserve(shown * SHORTLIST_FEATURES);
    float* next = squashed;
    for (const uint32_t place : m_shown.GetPlaces())
    {
        const Prospect& packet = prospects[place];
        *next++ = packet.chancesNow / m_serviceSlots;
        *next++ = packet.room / m_serviceSlots;
        *next++ = (packet.roomBefore - packet.busy) / m_serviceSlots;
        *next++ = m_livingByUser[packet.user] - packet.alive;
        // Its ranks among the feasible packets shown: by deadline, by price and by its buffer's
        // room.
        std::array<float, 3> ranks{};
        for (const uint32_t other : m_shown.GetPlaces())
        {
            const Prospect& rival = prospects[other];
            const float step = rival.chancesNow > 0 ? RANK_STEP : 0;
            ranks[0] += other < place ? step : 0;
            ranks[1] += rival.dearness < packet.dearness ? step : 0;
            ranks[2] += rival.freePlaces < packet.freePlaces ? step : 0;
        }
        next = std::copy(ranks.begin(), ranks.end(), next);
    }
    Squash(squashed, shown * SHORTLIST_FEATURES);
    for (next = squashed; next < squashed + shown * SHORTLIST_FEATURES; next += SHORTLIST_FEATURES)
    {
        rows += m_rowSize;
        std::transform(next, next + SHORTLIST_FEATURES, rows - SHORTLIST_FEATURES, [](float value) {
            return value / 3;
        });
    }
}

float
DownlinkEncoder::Encode(const Observation& observation, float* summary, float* rows)
{
    const std::size_t visible = observation.rowCount;
    Prospect* const prospects = m_prospects.Reserve(visible);
    const Totals totals = FindProspects(observation, prospects);
    m_shown.Choose(prospects,
                   visible,
                   m_users.size(),
                   m_shortlists ? DownlinkShortlist::MOST : visible);
    const auto& shown = m_shown.GetPlaces();
    const std::size_t count = shown.size();
    if (m_readsClasses)
    {
        EncodeClasses(observation, prospects, totals.longestBusy, rows);
    }
    if (m_shortlists)
    {
        EncodeSurroundings(prospects, visible, rows);
    }
    const float* const othersDoomed = CountOthersDoomed(prospects, visible, totals.longestBusy);

    const std::size_t squashedCount = count * SQUASHED_COUNT + SUMMARY_SIZE - 1;
    const std::size_t decayedCount = count * DECAYED_COUNT + 1;
    float* const allSquashed = m_squashed.Reserve(squashedCount);
    float* const allDecayed = m_decayed.Reserve(decayedCount);
    const float deadline = m_deadlineSlots;
    const float service = m_serviceSlots;
    for (std::size_t index = 0; index < count; ++index)
    {
        const uint32_t place = shown[index];
        const Prospect packet = prospects[place];
        const float timeLeft = observation.rows[place * m_at.rowSize + m_at.timeLeft];
        float* squashed = allSquashed + index * SQUASHED_COUNT;
        squashed[CHANCES] = packet.chances / deadline;
        squashed[CHANCES_NOW] = packet.chancesNow / deadline;
        squashed[BUSY] = packet.busy / service;
        squashed[BEST_BUSY] = packet.bestBusy / service;
        squashed[TIME_LEFT] = std::max(timeLeft, 0.F) / deadline;
        squashed[ROOM] = packet.room / deadline;
        squashed[READY_BEFORE] = packet.readyBefore;
        squashed[OTHERS_DOOMED] = othersDoomed[place];
        float* decayed = allDecayed + index * DECAYED_COUNT;
        decayed[LAST_CHANCE] = GetNearness(packet.chances, 1.5F);
        decayed[FEW_CHANCES] = GetNearness(packet.chances, 3 * service);
        decayed[LAST_CHANCE_NOW] = GetNearness(packet.chancesNow, 1.5F);
        decayed[LITTLE_ROOM] = GetNearness(std::max(packet.room, 1.F), 2 * service);
        decayed[STAYS_BAD] =
            std::max(m_users[packet.user].logStayBad * std::max(packet.chances - 1, 0.F),
                     LEAST_EXPONENT);
    }

    // The load that this episode has shown, and whether its arrivals are about to stop.
    const float queued = observation.header[m_at.queued];
    const double offered = std::rint(observation.header[m_at.progress] * m_packets);
    const auto unoffered = static_cast<float>(m_packets - offered);
    const double slots = observation.header[m_at.timeS] / m_slotS;
    const double rate = (offered + PRIOR_PACKETS) / (slots + PRIOR_PACKETS / m_arrivalsPerSlot);
    float* const sums = allSquashed + count * SQUASHED_COUNT;
    sums[0] = queued - totals.doomed;
    sums[1] = totals.work / deadline;
    sums[2] = totals.ready;
    sums[3] = queued - static_cast<float>(visible);
    sums[4] = static_cast<float>(rate) * service;
    float& ending = allDecayed[count * DECAYED_COUNT];
    ending = GetNearness(unoffered + 1, 1 + 3 * deadline * static_cast<float>(m_arrivalsPerSlot));

    Squash(allSquashed, squashedCount);
    Exponentiate(allDecayed, decayedCount);

    for (std::size_t index = 0; index < count; ++index)
    {
        const uint32_t place = shown[index];
        const float* row = observation.rows + place * m_at.rowSize;
        const User& user = m_users[prospects[place].user];
        const float alive = prospects[place].alive;
        const float good = row[m_at.good];
        const float feasible = row[m_at.feasible];
        const float places = 1 + row[m_at.bufferFree];
        const float coming = user.arrivalsPerSlot * std::max(row[m_at.timeLeft], 1.F);
        const float* squashed = allSquashed + index * SQUASHED_COUNT;
        const float* decayed = allDecayed + index * DECAYED_COUNT;
        *rows++ = good;
        *rows++ = feasible;
        *rows++ = alive;
        *rows++ = squashed[CHANCES];
        *rows++ = decayed[LAST_CHANCE] * alive;
        *rows++ = decayed[FEW_CHANCES] * alive;
        *rows++ = decayed[LAST_CHANCE_NOW] * feasible;
        *rows++ = squashed[CHANCES_NOW];
        *rows++ = squashed[BUSY] - 1;
        *rows++ = squashed[BEST_BUSY] - 1;
        *rows++ = squashed[TIME_LEFT];
        *rows++ = squashed[ROOM];
        *rows++ = decayed[LITTLE_ROOM] * alive;
        *rows++ = squashed[READY_BEFORE];
        *rows++ = squashed[OTHERS_DOOMED];
        *rows++ = decayed[STAYS_BAD] * (1 - good);
        *rows++ = user.rootOfToBad * good + user.rootOfToGood * (1 - good);
        *rows++ = user.goodShare;
        *rows++ = 1 / places;
        *rows++ = std::min(coming / (places * places), 1.F);
        rows += m_rowSize - ROW_SIZE;
    }
    summary[0] = sums[0] - 1;
    std::copy_n(sums + 1, 3, summary + 1);
    summary[4] = 2 * sums[4] - 1;
    summary[5] = ending;
    const float unseen = queued - static_cast<float>(visible) + unoffered;
    return (m_onTimeReward ? totals.weight + unseen * m_meanRewardWeight : 0) - totals.doomedWeight;
}

} // namespace ns3sched::policy
