// SPDX-License-Identifier: GPL-2.0-or-later

#include "traffic-spec.h"

#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/exact-math.h"

#include <algorithm>
#include <numeric>

namespace ns3::sched
{
namespace
{

double
GetMean(const std::vector<int64_t>& column)
{
    return std::accumulate(column.begin(), column.end(), 0.0) / static_cast<double>(column.size());
}

Distribution
GetFlowDefault(const std::string& attribute)
{
    return GetAttributeDefault<DistributionValue>(TrafficFlow::GetTypeId(), attribute);
}

/// From the key, or else the attribute, or else the example.
Distribution
ReadRequired(const SettingsTable& table,
             const std::string& key,
             const std::string& attribute,
             const Distribution& example)
{
    if (table.Has(key))
    {
        return table.GetDistribution(key);
    }
    if (!table.UsesExampleTraffic())
    {
        table.Fail(key, "missing; it must be a number or a distribution");
    }
    return GetFlowDefault(attribute).IsSet() ? GetFlowDefault(attribute) : example;
}

} // namespace

void
CheckColumn(const SettingsTable& table,
            const std::string& key,
            const std::string& what,
            const std::vector<int64_t>& column,
            SettingsTable::Range range)
{
    if (column.empty() || column.size() != table.GetRecording(key).gapNs.size())
    {
        table.Fail(key, "the file must give each record its " + what);
    }
    const auto wrong = std::find_if(column.begin(), column.end(), [&](int64_t value) {
        return static_cast<double>(value) < range.least || static_cast<double>(value) > range.most;
    });
    if (wrong != column.end())
    {
        table.Fail(key,
                   "record " + std::to_string(wrong - column.begin() + 1) + ": the " + what +
                       " must be from " + FormatNumber(range.least) + " to " +
                       FormatNumber(range.most) + ", not " + std::to_string(*wrong));
    }
}

void
CheckGaps(const SettingsTable& table, const std::string& key, double heldOut)
{
    const std::vector<int64_t>& gapNs = table.GetRecording(key).gapNs;
    CheckColumn(table, key, "gap in ns", gapNs, {0, CLOCK_LIMIT_NS});
    const Int128 spanNs = std::accumulate(gapNs.begin(), gapNs.end(), Int128{0});
    if (spanNs == 0 || spanNs > CLOCK_LIMIT_NS)
    {
        table.Fail(key, "the file must span some time, and less than 127 years");
    }
    for (const EpisodePool pool : {EpisodePool::TRAIN, EpisodePool::TEST})
    {
        const RecordRange part = RecordRange::ForPool(gapNs.size(), heldOut, pool);
        if (std::accumulate(gapNs.data() + part.first, gapNs.data() + part.end, int64_t{0}) == 0 ||
            (heldOut > 0 && gapNs.size() < 2))
        {
            table.Fail("held_out",
                       "leaves one pool no time of " + key +
                           ": use a longer file, or held_out = 0 to give both pools all of it");
        }
    }
}

std::vector<std::string>
TrafficSpec::AddKeys(std::vector<std::string> keys)
{
    keys.insert(keys.end(),
                {"rate_pps",
                 "gap_ms",
                 "trace",
                 "trace_start",
                 "held_out",
                 "phase",
                 "size_bytes",
                 "deadline_ms"});
    return keys;
}

TrafficSpec::TrafficSpec(const SettingsTable& table, double load, const Example& example)
    : m_load(load)
{
    // These keys are checked even where they have no effect, so that one override switches the
    // source.
    const bool recorded = table.Has("trace") || table.Has("rate_trace") || table.Has("snr_trace");
    if (recorded || table.Has("trace_start"))
    {
        m_randomStart = table.GetChoice("trace_start", {"random", "first"}, "random") == "random";
    }
    if (recorded || table.Has("held_out"))
    {
        const double heldOut = table.GetNumber("held_out", {0, 1}, 0.5);
        if (heldOut == 1)
        {
            table.Fail("held_out", "must be below 1, or nothing is left to train on");
        }
        m_heldOut = m_randomStart ? heldOut : 0;
    }
    ReadArrivals(table, example);
    if (m_gapMs.IsConstant() || table.Has("phase"))
    {
        m_randomPhase = table.GetChoice("phase", {"random", "aligned"}, "random") == "random";
    }
    if (!m_recording)
    {
        m_sizeBytes = ReadRequired(table, "size_bytes", "SizeBytes", example.sizeBytes);
        if (m_sizeBytes.GetTypical() > TrafficFlow::MAX_SIZE_BYTES)
        {
            table.Fail("size_bytes",
                       "must be at most " + std::to_string(TrafficFlow::MAX_SIZE_BYTES));
        }
    }
    ReadDeadlines(table, example);
    const double leastGapNs = m_gapMs.IsSet() ? m_gapMs.GetLeast() * NS_PER_MS / m_load : 0;
    m_profile = {GetMeanRatePps(), GetMeanSizeBytes(), GetMeanDeadlineNs(), leastGapNs};
}

void
TrafficSpec::ReadArrivals(const SettingsTable& table, const Example& example)
{
    std::vector<std::string> given;
    for (const char* key : {"rate_pps", "gap_ms", "trace"})
    {
        if (table.Has(key))
        {
            given.emplace_back(key);
        }
    }
    if (given.size() > 1)
    {
        table.Fail(given[1],
                   "stands beside " + given[0] +
                       ", but a table takes one source of arrivals: rate_pps, gap_ms or trace");
    }
    if (given.empty() && !table.UsesExampleTraffic())
    {
        table.Fail("rate_pps", "missing; arrivals need one of rate_pps, gap_ms or trace");
    }

    if (table.Has("trace"))
    {
        ReadRecording(table);
        return;
    }
    m_ratePps = given.empty() ? GetFlowDefault("RatePps") : table.GetDistribution("rate_pps");
    m_gapMs = given.empty() ? GetFlowDefault("GapMs") : table.GetDistribution("gap_ms");
    if (!m_ratePps.IsSet() && !m_gapMs.IsSet())
    {
        m_ratePps = example.ratePps;
        m_gapMs = example.gapMs;
    }
    if (!(GetMeanRatePps() <= NS_PER_S))
    {
        table.Fail(m_gapMs.IsSet() ? "gap_ms" : "rate_pps",
                   "with load, the mean gap must be at least a nanosecond");
    }
}

void
TrafficSpec::ReadRecording(const SettingsTable& table)
{
    if (table.Has("size_bytes"))
    {
        table.Fail("size_bytes", "stands beside trace, which gives the sizes: remove one");
    }
    const RecordedColumns& columns = table.GetRecording("trace");
    CheckGaps(table, "trace", m_heldOut);
    CheckColumn(table,
                "trace",
                "size in bytes",
                columns.sizeBytes,
                {1, TrafficFlow::MAX_SIZE_BYTES});
    if (!columns.deadlineNs.empty())
    {
        CheckColumn(table,
                    "trace",
                    "deadline in ns",
                    columns.deadlineNs,
                    {1, TrafficFlow::MAX_DEADLINE_NS});
    }
    m_recording = std::make_shared<const TrafficRecording>(
        TrafficRecording{columns.gapNs, columns.sizeBytes, columns.deadlineNs});
}

void
TrafficSpec::ReadDeadlines(const SettingsTable& table, const Example& example)
{
    if (HasRecordedDeadlines())
    {
        if (table.Has("deadline_ms"))
        {
            table.Fail("deadline_ms", "stands beside a trace that gives the deadlines: remove one");
        }
        return;
    }
    m_deadlineMs = ReadRequired(table, "deadline_ms", "DeadlineMs", example.deadlineMs);
    if (RoundHalfUp(m_deadlineMs.GetLeast() * NS_PER_MS) == 0)
    {
        table.Fail("deadline_ms", "can be 0, but its least value must be at least a nanosecond");
    }
    if (GetMeanDeadlineNs() > TrafficFlow::MAX_DEADLINE_NS)
    {
        table.Fail("deadline_ms",
                   "must be at most " + std::to_string(TrafficFlow::MAX_DEADLINE_NS / NS_PER_MS));
    }
}

Ptr<TrafficFlow>
TrafficSpec::MakeFlow() const
{
    const auto flow = CreateObject<TrafficFlow>();
    flow->SetAttribute("RatePps", DistributionValue(m_ratePps));
    flow->SetAttribute("GapMs", DistributionValue(m_gapMs));
    flow->SetAttribute("SizeBytes", DistributionValue(m_sizeBytes));
    flow->SetAttribute("DeadlineMs", DistributionValue(m_deadlineMs));
    flow->SetAttribute("Load", DoubleValue(m_load));
    flow->SetAttribute("RandomStart", BooleanValue(m_randomStart));
    flow->SetAttribute("RandomPhase", BooleanValue(m_randomPhase));
    flow->SetAttribute("HeldOut", DoubleValue(m_heldOut));
    flow->SetRecording(m_recording);
    return flow;
}

bool
TrafficSpec::HasRecordedDeadlines() const
{
    return m_recording && !m_recording->deadlineNs.empty();
}

Ptr<RecordedLink>
TrafficSpec::MakeRecordedLink(std::shared_ptr<const RateRecording> recording) const
{
    const auto link = CreateObject<RecordedLink>();
    link->SetAttribute("RandomStart", BooleanValue(m_randomStart));
    link->SetAttribute("HeldOut", DoubleValue(m_heldOut));
    link->SetRecording(std::move(recording));
    return link;
}

const TrafficProfile&
TrafficSpec::GetProfile() const
{
    return m_profile;
}

double
TrafficSpec::GetHeldOut() const
{
    return m_heldOut;
}

std::optional<int64_t>
TrafficSpec::GetConstantDeadlineNs() const
{
    if (!m_deadlineMs.IsConstant())
    {
        return std::nullopt;
    }
    return RoundHalfUp(GetMeanDeadlineNs());
}

double
TrafficSpec::GetMeanRatePps() const
{
    if (m_recording)
    {
        return m_load * NS_PER_S / GetMean(m_recording->gapNs);
    }
    return m_load * (m_gapMs.IsSet() ? 1000 / m_gapMs.GetTypical() : m_ratePps.GetTypical());
}

double
TrafficSpec::GetMeanSizeBytes() const
{
    return m_recording ? GetMean(m_recording->sizeBytes) : std::max(m_sizeBytes.GetTypical(), 1.0);
}

double
TrafficSpec::GetMeanDeadlineNs() const
{
    return HasRecordedDeadlines() ? GetMean(m_recording->deadlineNs)
                                  : m_deadlineMs.GetTypical() * NS_PER_MS;
}

} // namespace ns3::sched
