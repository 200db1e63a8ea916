// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-scenario.h"

#include "cell-helper.h"
#include "class-specs.h"

#include "ns3/cell-scheduler.h"
#include "ns3/node.h"

namespace ns3::sched
{

namespace
{

const bool g_cellRegistered = Scenario::Register<CellScenario>("cell");

const CellStack* g_lteStack = nullptr;

} // namespace

bool
CellStack::Register(const CellStack* stack)
{
    g_lteStack = stack;
    return true;
}

CellScenario::CellScenario(const SettingsTable& table)
    : Scenario(table,
               {"blocks",
                "cqi_period_slots",
                "cqi_delay_slots",
                "grant_delay_slots",
                "retransmit_slots",
                "transmissions",
                "reorder_slots",
                "stack",
                "users"},
               CellChannel::GetTypeId())
{
    ReadTiming(table);
    std::size_t userCount = 0;
    double totalRatePps = 0;
    for (const SettingsTable& users : table.GetTables("users"))
    {
        const CellUserKind& kind = m_kinds.emplace_back(users, GetLoad());
        CheckDeadline(users, kind.traffic);
        userCount += kind.count;
        if (userCount > CellUserKind::MOST_USERS)
        {
            users.Fail("count",
                       "all tables together may have at most " +
                           std::to_string(CellUserKind::MOST_USERS) + " users");
        }
        totalRatePps += kind.count * kind.traffic.GetProfile().ratePps;
    }
    m_classes = ReadClasses(table.GetTables("users"));
    CheckDuration(table, totalRatePps);

    if (table.Has("stack") && table.GetChoice("stack", {"fast", "lte"}, {}) == "lte")
    {
        m_stack = g_lteStack;
        if (m_stack == nullptr)
        {
            table.Fail(
                "stack",
                "this simulator lacks ns-3's LTE: use ns3sched-lte, or link ns3sched-lte-stack");
        }
        m_stack->Check(table, m_timing, GetSlotNs(), userCount);
    }
}

void
CellScenario::ReadTiming(const SettingsTable& table)
{
    const auto blocks = table.GetInteger("blocks", {6, 100}, m_timing.blocks);
    if (std::count(CellRates::BANDWIDTHS.begin(), CellRates::BANDWIDTHS.end(), blocks) == 0)
    {
        table.Fail("blocks", "must be 6, 15, 25, 50, 75 or 100, not " + std::to_string(blocks));
    }
    m_timing.blocks = static_cast<int>(blocks);
    const auto read = [&](const char* key, SettingsTable::Range range, int64_t& value) {
        value = table.GetInteger(key, range, value);
    };
    read("cqi_period_slots", {1, 1000}, m_timing.cqiPeriodSlots);
    read("cqi_delay_slots", {0, 1000}, m_timing.cqiDelaySlots);
    read("grant_delay_slots", {0, 100}, m_timing.grantDelaySlots);
    read("retransmit_slots", {1, 100}, m_timing.retransmitSlots);
    read("transmissions", {1, 16}, m_timing.transmissions);
    read("reorder_slots", {0, 1000}, m_timing.reorderSlots);
    if (m_timing.retransmitSlots < m_timing.GetDeliverySlots())
    {
        table.Fail(
            "retransmit_slots",
            "must be above grant_delay_slots: a failure is known only once the grant has arrived");
    }
}

void
CellScenario::CheckDeadline(const SettingsTable& users, const TrafficSpec& traffic) const
{
    const auto deadlineNs = traffic.GetConstantDeadlineNs();
    if (!deadlineNs)
    {
        users.Fail("deadline_ms",
                   "must be one number in a cell, where a user's packets leave in order; "
                   "for a trace that has deadlines, add deadline = false beside its file");
    }
    const int64_t leastNs = m_timing.GetDeliverySlots() * GetSlotNs();
    if (*deadlineNs < leastNs)
    {
        users.Fail("deadline_ms",
                   "must be at least " + FormatNumber(static_cast<double>(leastNs) / NS_PER_MS) +
                       ", which a grant takes to arrive");
    }
}

Network
CellScenario::Build() const
{
    const auto channel = CreateObject<CellChannel>();
    channel->SetSlot(NanoSeconds(GetSlotNs()));
    CellHelper cell(CreateObject<Node>(), channel);
    const auto transmitter = cell.GetTransmitter();
    transmitter->SetTiming(m_timing);
    if (m_stack != nullptr)
    {
        transmitter->SetAir(m_stack->MakeAir());
    }

    Network network = AddTraffic(transmitter);
    uint16_t user = 0;
    for (std::size_t table = 0; table < m_kinds.size(); ++table)
    {
        for (uint32_t i = 0; i < m_kinds[table].count; ++i)
        {
            const auto receiver = cell.AddUser(CreateObject<Node>(), m_kinds[table].MakeLink(i));
            transmitter->GetLedger().SetClass(user++, m_classes[table]);
            AddFlow(network, m_kinds[table].traffic, receiver);
        }
    }
    return network;
}

std::vector<Scenario::Baseline>
CellScenario::GetOwnBaselines() const
{
    auto baselines = AddUserRules({{"edf", "ns3::CellEdf"},
                                   {"spt", "ns3::CellSpt"},
                                   {"airtime-slack", "ns3::CellAirtimeSlack"}});
    if (m_stack != nullptr)
    {
        const auto stock = m_stack->GetBaselines();
        baselines.insert(baselines.end(), stock.begin(), stock.end());
    }
    return baselines;
}

TypeId
CellScenario::GetSchedulerBase() const
{
    return CellScheduler::GetTypeId();
}

bool
CellScenario::CanWrap(TypeId scheduler) const
{
    return m_stack != nullptr && m_stack->CanWrap(scheduler);
}

Ptr<DeadlineScheduler>
CellScenario::Wrap(const ObjectFactory& scheduler) const
{
    return m_stack->Wrap(scheduler);
}

bool
CellScenario::NeedsOwnProcess() const
{
    return m_stack != nullptr;
}

} // namespace ns3::sched
