// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-user-kind.h"

#include "class-specs.h"

#include "ns3/cell-rates.h"

#include <algorithm>

namespace ns3::sched
{

namespace
{

constexpr SettingsTable::Range SNR_DB{-60, 90};

/// The keys of each kind of channel: fading, a chain, and a recording.
const std::vector<std::vector<std::string>> g_channelKeys{
    {"snr_db", "doppler_hz"},
    {"good_snr_db", "bad_snr_db", "p_good_to_bad", "p_bad_to_good"},
    {"snr_trace"}};

SettingsTable
CheckCellUserKeys(const SettingsTable& table)
{
    std::vector<std::string> keys{"count"};
    for (const auto& kind : g_channelKeys)
    {
        keys.insert(keys.end(), kind.begin(), kind.end());
    }
    table.RejectOtherKeys(TrafficSpec::AddKeys(AddClassKeys(keys)));
    return table;
}

/// \return the kind's place in g_channelKeys
std::size_t
FindChannelKind(const SettingsTable& table)
{
    std::size_t found = 0;
    std::string foundBy;
    for (std::size_t kind = 0; kind < g_channelKeys.size(); ++kind)
    {
        for (const std::string& key : g_channelKeys[kind])
        {
            if (table.Has(key) && !foundBy.empty() && found != kind)
            {
                table.Fail(key,
                           "stands beside " + foundBy +
                               ", which is of another kind of channel: remove one");
            }
            if (table.Has(key))
            {
                found = kind;
                foundBy = key;
            }
        }
    }
    return found;
}

/// The middle of the SNRs that give a CQI, in dB, or 1 dB beyond the last threshold.
double
GetSnrOfCqi(int cqi)
{
    const double below = CellRates::GetLeastSnr(std::max(cqi, 1));
    const double above = CellRates::GetLeastSnr(std::min(cqi + 1, CellRates::HIGHEST_CQI));
    return std::sqrt(below * above) * DecibelsToRatio(cqi == 0                        ? -1
                                                      : cqi == CellRates::HIGHEST_CQI ? 1
                                                                                      : 0);
}

} // namespace

CellUserKind::CellUserKind(const SettingsTable& table, double load)
    : traffic(CheckCellUserKeys(table),
              load,
              {{}, {"constant", {10}}, {"uniform", {1000, 5000}}, {"constant", {20}}})
{
    count = table.GetInteger("count", {1, MOST_USERS}, table.UsesExampleTraffic() ? 4 : 1);
    constexpr std::array READERS{&CellUserKind::ReadFading,
                                 &CellUserKind::ReadChain,
                                 &CellUserKind::ReadRecording};
    (this->*READERS[FindChannelKind(table)])(table);
}

void
CellUserKind::ReadFading(const SettingsTable& table)
{
    m_dopplerHz = table.GetNumber("doppler_hz", {0, 1e5}, 10);
    if (table.Has("snr_db.uniform"))
    {
        table.GetTable("snr_db").RejectOtherKeys({"uniform"});
        const auto range = table.GetNumbers("snr_db.uniform", SNR_DB, {});
        if (range.size() != 2 || range[0] > range[1])
        {
            table.Fail("snr_db", "uniform takes [low, high]");
        }
        m_lowDb.assign(count, range[0]);
        m_highDb.assign(count, range[1]);
        return;
    }
    m_lowDb = table.Has("snr_db") ? table.GetNumbers("snr_db", SNR_DB, {})
                                  : std::vector{table.GetNumber("snr_db", SNR_DB, 20)};
    if (m_lowDb.size() != 1 && m_lowDb.size() != count)
    {
        table.Fail("snr_db",
                   "has " + std::to_string(m_lowDb.size()) + " numbers for " +
                       std::to_string(count) +
                       " users: give one for all, one for each, or { uniform = [low, high] }");
    }
    m_lowDb.resize(count, double{m_lowDb[0]});
    m_highDb = m_lowDb;
}

void
CellUserKind::ReadChain(const SettingsTable& table)
{
    m_chain = {table.GetNumber("good_snr_db", SNR_DB, 20),
               table.GetNumber("bad_snr_db", SNR_DB, 5),
               table.GetNumber("p_good_to_bad", {0, 1}, 0.01),
               table.GetNumber("p_bad_to_good", {0, 1}, 0.04)};
    if (m_chain->goodToBad + m_chain->badToGood == 0)
    {
        table.Fail("p_good_to_bad", "this and p_bad_to_good cannot both be 0");
    }
}

void
CellUserKind::ReadRecording(const SettingsTable& table)
{
    const RecordedColumns& columns = table.GetRecording("snr_trace");
    CheckGaps(table, "snr_trace", traffic.GetHeldOut());
    const bool hasCqis = !columns.cqi.empty();
    if (hasCqis)
    {
        CheckColumn(table, "snr_trace", "CQI", columns.cqi, {0, CellRates::HIGHEST_CQI});
    }
    else
    {
        CheckColumn(table,
                    "snr_trace",
                    "SNR in thousandths of a dB",
                    columns.snrMdb,
                    {1000 * SNR_DB.least, 1000 * SNR_DB.most});
    }
    std::vector<int64_t> scaled = hasCqis ? columns.cqi : columns.snrMdb;
    for (int64_t& value : scaled)
    {
        const double snr = hasCqis ? GetSnrOfCqi(static_cast<int>(value))
                                   : DecibelsToRatio(static_cast<double>(value) / 1000);
        value = std::llround(snr * RecordedCellLink::SCALE);
    }
    m_recording = std::make_shared<const RateRecording>(columns.gapNs, scaled);
}

Ptr<CellLink>
CellUserKind::MakeLink(uint32_t user) const
{
    if (m_recording)
    {
        return CreateObject<RecordedCellLink>(traffic.MakeRecordedLink(m_recording));
    }
    if (m_chain)
    {
        return CreateObject<ChainCellLink>(m_chain->goodDb,
                                           m_chain->badDb,
                                           m_chain->goodToBad,
                                           m_chain->badToGood);
    }
    return CreateObject<FadingCellLink>(m_lowDb[user], m_highDb[user], m_dopplerHz);
}

} // namespace ns3::sched
