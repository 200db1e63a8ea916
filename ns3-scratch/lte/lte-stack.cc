// SPDX-License-Identifier: GPL-2.0-or-later

#include "episode-lte-air.h"

#include "ns3/cell-scenario.h"
#include "ns3/cell-scheduler.h"
#include "ns3/config.h"
#include "ns3/string.h"

namespace ns3::sched
{

namespace
{

/// Stands for one of ns-3's own schedulers. It ends every slot, and leaves the grants to that one.
class StockScheduler : public DeadlineScheduler
{
  public:
    explicit StockScheduler(ObjectFactory factory)
        : m_factory(std::move(factory))
    {
    }

    uint32_t Decide(const DeadlineNetDevice& /* device */) override
    {
        return 0;
    }

    void PrepareEpisode(DeadlineNetDevice& device) override
    {
        auto& air = static_cast<EpisodeLteAir&>(static_cast<CellNetDevice&>(device).GetAir());
        air.UseStockScheduler(m_factory.Create<FfMacScheduler>());
    }

  private:
    ObjectFactory m_factory;
};

class LteStack : public CellStack
{
    void Check(const SettingsTable& table,
               const CellTiming& timing,
               int64_t slotNs,
               std::size_t users) const override
    {
        constexpr std::size_t MOST_USERS = 256;
        const auto require = [&](const char* key, int64_t value, int64_t fixed, int64_t unit = 1) {
            if (value != fixed * unit)
            {
                table.Fail(key, "must be " + std::to_string(fixed) + " on ns-3's LTE");
            }
        };
        const CellTiming lte;
        require("slot_ms", slotNs, 1, NS_PER_MS);
        require("cqi_delay_slots", timing.cqiDelaySlots, lte.cqiDelaySlots);
        require("grant_delay_slots", timing.grantDelaySlots, lte.grantDelaySlots);
        require("retransmit_slots", timing.retransmitSlots, lte.retransmitSlots);
        require("transmissions", timing.transmissions, lte.transmissions);
        if (timing.cqiPeriodSlots < 2)
        {
            table.Fail("cqi_period_slots", "must be at least 2 on ns-3's LTE");
        }
        if (users > MOST_USERS)
        {
            table.Fail("users", "ns-3's LTE takes at most " + std::to_string(MOST_USERS));
        }
    }

    Ptr<CellAir> MakeAir() const override
    {
        // CQA's best setting. The others are best as they come.
        Config::SetDefault("ns3::CqaFfMacScheduler::CqaMetric", StringValue("CqaPf"));
        return CreateObject<EpisodeLteAir>();
    }

    std::vector<Scenario::Baseline> GetBaselines() const override
    {
        return {{"lte-cqa", "ns3::CqaFfMacScheduler"},
                {"lte-pf", "ns3::PfFfMacScheduler"},
                {"lte-pss", "ns3::PssFfMacScheduler"},
                {"lte-rr", "ns3::RrFfMacScheduler"}};
    }

    bool CanWrap(TypeId scheduler) const override
    {
        return scheduler.IsChildOf(FfMacScheduler::GetTypeId());
    }

    Ptr<DeadlineScheduler> Wrap(const ObjectFactory& scheduler) const override
    {
        return CreateObject<StockScheduler>(scheduler);
    }
};

const LteStack g_stack;
const bool g_stackRegistered = CellStack::Register(&g_stack);

} // namespace

} // namespace ns3::sched
