// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-observer.h"

#include "exact-math.h"

namespace ns3
{

namespace
{

using ns3sched::policy::CELL_CQI_LAGS;

constexpr int64_t LONGEST_SINCE_RESEND = 1000;

DeadlineObserver::Layout
DescribeCell(const CellNetDevice& device)
{
    constexpr std::size_t MOST_ROWS = 64;
    constexpr float CQI = CellRates::HIGHEST_CQI;
    const CellRates& rates = device.GetRates();
    const auto groups = static_cast<float>(rates.GetGroups());
    const std::size_t users = device.GetLinks().GetNUsers();

    DeadlineObserver::Layout layout;
    layout.model = "cell";
    layout.slotNs = device.GetSlotNs();
    layout.packets = device.GetExpectedPackets();
    layout.links = users;
    layout.rows = std::min(users, MOST_ROWS);
    layout.actions = 1 + layout.rows * CellNetDevice::ACTIONS_A_USER;
    layout.headerFields = {{"time_s", "s", "since the episode began"},
                           {"queued", "packets", "of all users"},
                           {"progress", "share", "of the episode's packets, offered so far", 1},
                           {"free_groups", "groups", "left to grant in this slot", groups},
                           {"waiting_users", "users", "with packets, servable or not"}};
    layout.rowFields = {
        {"present", "flag", "whether this place holds a user", 1},
        {"user", "index", "from 0"},
        {"class", "index", "of its traffic class"},
        {"weight", "misses", "what one of its misses costs"},
        {"target", "share", "of its packets that should be on time; 0 for none", 1},
        {"slack",
         "slots",
         "after this one, in which a grant could still bring its first packet on time"},
        {"age", "slots", "of its first packet"},
        {"size_kb", "1,000 bytes", "of its first packet"},
        {"first_kb", "1,000 bytes", "that would end its first packet, with headers"},
        {"backlog_kb", "1,000 bytes", "that would empty its queue, with headers"},
        {"packets", "packets", "in its queue"},
        {"since_resend",
         "slots",
         "since its last retransmission, up to 1,000",
         LONGEST_SINCE_RESEND},
        {"report_age", "slots", "since its newest report came"},
        {"mean_cqi", "index", "over about its last 256 reports", CQI},
        {"cqi", "index", "in its newest report", CQI}};
    for (const int lag : CELL_CQI_LAGS)
    {
        layout.rowFields.push_back(
            {"earlier_cqi_" + std::to_string(lag), "index", "so many reports before that", CQI});
    }
    for (std::size_t index = 0; index < CellNetDevice::CQI_OFFSETS.size(); ++index)
    {
        layout.rowFields.push_back({"grant_cqi_" + std::to_string(index),
                                    "index",
                                    "that this grant would be sent at",
                                    CQI});
        layout.rowFields.push_back(
            {"grant_groups_" + std::to_string(index), "groups", "that it would take", groups});
    }

    const CellTiming& timing = device.GetTiming();
    auto& constants = layout.constants;
    constants["cqi_period_slots"] = {{static_cast<double>(timing.cqiPeriodSlots)}};
    constants["delivery_slots"] = {{static_cast<double>(timing.GetDeliverySlots())}};
    constants["retransmit_slots"] = {{static_cast<double>(timing.retransmitSlots)}};
    constants["transmissions"] = {{static_cast<double>(timing.transmissions)}};
    constants["groups"] = {{groups}};
    constants["cqi_offsets"] = {
        {CellNetDevice::CQI_OFFSETS.begin(), CellNetDevice::CQI_OFFSETS.end()},
        {CellNetDevice::CQI_OFFSETS.size()}};
    auto& bytes = constants["grant_bytes"] = {
        {},
        {CellRates::HIGHEST_CQI + 1, static_cast<uint64_t>(groups) + 1}};
    for (int cqi = 0; cqi <= CellRates::HIGHEST_CQI; ++cqi)
    {
        for (int count = 0; count <= rates.GetGroups(); ++count)
        {
            bytes.values.push_back(rates.GetBytes(cqi, count));
        }
    }
    for (std::size_t user = 0; user < users; ++user)
    {
        const TrafficProfile traffic = device.GetTraffic().GetProfile(user, device.GetDecisionNs());
        for (const auto& [name, value] :
             {std::pair{"weight", device.GetLedger().GetClassOf(user).weight},
              {"mean_rate_pps", traffic.ratePps},
              {"mean_size_bytes", traffic.sizeBytes},
              {"mean_deadline_slots", traffic.deadlineNs / static_cast<double>(layout.slotNs)}})
        {
            constants[name].values.push_back(value);
            constants[name].shape = {users};
        }
    }
    return layout;
}

/// How many of a user's packets from a place on expire as the next slot begins, and are not yet
/// counted as missed.
double
CountExpiries(const CellNetDevice& device, uint16_t user, std::size_t first)
{
    const CellQueue& queue = device.GetQueue(user);
    std::size_t end = first;
    while (end < queue.GetSize() && device.GetSlack(queue[end]) <= 0)
    {
        ++end;
    }
    return static_cast<double>(end - first) -
           (first == 0 && end > 0 && device.IsFirstDoomed(user) ? 1 : 0);
}

/// The user's misses that a grant would add: those that it dooms and, if it ends the slot, the
/// expiries.
double
CountMisses(const CellNetDevice& device, const CellGrant& grant, bool endsSlot)
{
    const CellQueue& queue = device.GetQueue(grant.user);
    const auto fate = device.GetAir().Foresee(grant);
    // The first packet has the earliest deadline, so it is safe only if all are.
    const bool dooms = fate && device.Dooms(*fate, queue[0]);
    if (!dooms && !(endsSlot && device.GetSlack(queue[0]) <= 0))
    {
        return 0;
    }
    const CellQueue::Cut cut =
        queue.Plan(grant.bytes, [](const PacketRecord&, uint32_t, uint32_t) {});
    std::size_t doomed = 0;
    while (dooms && doomed < cut.touched && device.Dooms(*fate, queue[doomed]))
    {
        ++doomed;
    }
    return static_cast<double>(doomed) - (doomed > 0 && device.IsFirstDoomed(grant.user) ? 1 : 0) +
           (endsSlot ? CountExpiries(device, grant.user, std::max(doomed, cut.completed)) : 0);
}

} // namespace

CellObserver::CellObserver(const CellNetDevice& device)
    : DeadlineObserver(DescribeCell(device))
{
}

void
CellObserver::Observe(const DeadlineNetDevice& transmitter,
                      float* header,
                      std::vector<float>& rows,
                      uint8_t* mask) const
{
    const auto& device = static_cast<const CellNetDevice&>(transmitter);
    const int64_t slot = device.GetDecisionSlot();
    const auto write = [](float*& to, auto... values) {
        ((*to++ = static_cast<float>(values)), ...);
    };
    const auto inKb = [](int64_t bytes) { return static_cast<double>(bytes) / 1000; };
    write(header,
          static_cast<double>(device.GetDecisionNs()) / NS_PER_S,
          device.GetNQueued(),
          static_cast<double>(device.GetCounts().offered) /
              static_cast<double>(GetLayout().packets),
          std::max(device.GetFreeGroups(), 0),
          device.GetActiveUsers().size());

    const std::size_t visible =
        std::min<std::size_t>(device.GetServable().size(), GetLayout().rows);
    const std::size_t before = rows.size();
    rows.resize(before + visible * GetLayout().rowFields.size());
    float* row = rows.data() + before;
    mask[0] = 1;
    for (std::size_t place = 0; place < visible; ++place)
    {
        const auto [user, feedback] = device.GetServable()[place];
        const CellQueue& queue = device.GetQueue(user);
        const TrafficClass& trafficClass = device.GetLedger().GetClassOf(user);
        write(row,
              1,
              user,
              device.GetLedger().GetLink(user).classIndex,
              trafficClass.weight,
              trafficClass.target);
        write(row,
              device.GetSlack(queue[0]),
              slot - queue[0].arrivalNs / device.GetSlotNs(),
              inKb(queue[0].sizeBytes));
        write(row, inKb(queue.GetFirstBytes()), inKb(queue.GetBacklogBytes()), queue.GetSize());
        write(row,
              std::min(slot - feedback->resendSlot, LONGEST_SINCE_RESEND),
              slot - feedback->reportSlot);
        write(row, feedback->meanCqi, feedback->GetCqi());
        for (const int lag : CELL_CQI_LAGS)
        {
            write(row, feedback->cqis[lag]);
        }
        const auto offers = device.ListOffers(place);
        for (std::size_t index = 0; index < offers.size(); ++index)
        {
            write(row, offers[index].cqi, offers[index].groups);
            mask[CellNetDevice::GetActionToGrant(place, index)] =
                CellNetDevice::Repeats(offers, index) ? 0 : 1;
        }
        mask[CellNetDevice::GetActionToGiveUp(place)] = device.IsWorthGivingUp(place) ? 1 : 0;
    }
}

void
CellObserver::Imagine(const DeadlineNetDevice& transmitter, float* rewards) const
{
    const auto& device = static_cast<const CellNetDevice&>(transmitter);
    const auto weigh = [&](uint16_t user) { return device.GetLedger().GetLink(user).rewardWeight; };
    double expiring = 0;
    for (const uint16_t user : device.GetActiveUsers())
    {
        expiring += weigh(user) * CountExpiries(device, user, 0);
    }
    std::fill_n(rewards, GetLayout().actions, static_cast<float>(0 - expiring));

    const std::size_t servable = device.GetServable().size();
    for (std::size_t place = 0; place < std::min<std::size_t>(servable, GetLayout().rows); ++place)
    {
        const uint16_t user = device.GetServable()[place].user;
        const double others = expiring - weigh(user) * CountExpiries(device, user, 0);
        const auto getReward = [&](double misses, bool endsSlot) {
            return static_cast<float>(0 - weigh(user) * misses - (endsSlot ? others : 0));
        };
        const auto offers = device.ListOffers(place);
        for (std::size_t index = 0; index < offers.size(); ++index)
        {
            const bool endsSlot = servable == 1 || offers[index].groups == device.GetFreeGroups();
            rewards[CellNetDevice::GetActionToGrant(place, index)] =
                getReward(CountMisses(device, offers[index], endsSlot), endsSlot);
        }
        rewards[CellNetDevice::GetActionToGiveUp(place)] =
            getReward(device.IsFirstDoomed(user) ? 0 : 1,
                      servable == 1 && device.GetQueue(user).GetSize() == 1);
    }
}

} // namespace ns3
