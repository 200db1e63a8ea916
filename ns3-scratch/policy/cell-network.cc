// SPDX-License-Identifier: GPL-2.0-or-later

#include "cell-observation.h"
#include "layout-lookup.h"
#include "policy-error.h"
#include "row-network.h"

#include <algorithm>

namespace ns3sched::policy
{

namespace
{

/**
 * A row for each servable user of a cell.
 *
 * The features name no user and no row, so that one policy serves any number of either. Stored
 * weights depend on their order and meaning.
 */
class CellNetwork : public RowNetwork
{
  public:
    /// A row's first features, which are so large that squashing takes their logarithms.
    static constexpr std::size_t LOGARITHMS = 4;
    static constexpr Sizes SIZES{6,
                                 LOGARITHMS + 21 + CELL_CQI_LAGS.size() +
                                     2 * CELL_CQI_OFFSETS.size(),
                                 CELL_ACTIONS_A_ROW,
                                 CELL_CQI_OFFSETS.size()};

    explicit CellNetwork(const Layout& layout);

    float Encode(const Observation& observation, float* summary, float* rows) override;

  private:
    static constexpr std::size_t CQIS = 16;

    /// Where each field of an observation is.
    struct Places
    {
        std::size_t freeGroups, waitingUsers;
        std::size_t weight, target, slack, age, sizeKb, firstKb, backlogKb, packets, sinceResend,
            reportAge, meanCqi, cqi, earlierCqis, grants;
    };

    static Places FindPlaces(const Layout& layout);

    /// The slots that so many kB would take on the whole band.
    float GetAirtime(float kilobytes, float cqi) const
    {
        return kilobytes / m_bandKb[static_cast<std::size_t>(
                               std::fmin(std::fmax(cqi + 0.5F, 1.0F), CQIS - 1.0F))];
    }

    void EncodeUser(const float* row, float freeGroups, float* features) const;

    Places m_at;
    std::size_t m_fields;
    float m_groups;
    float m_resendSlots;
    float m_reportSlots;
    float m_leastWeight;
    std::array<float, CQIS> m_bandKb{};
    Scratch<float> m_features;
};

CellNetwork::Places
CellNetwork::FindPlaces(const Layout& layout)
{
    const auto find = [&](const char* name) { return FindField(layout.rowFields, name); };
    const Places places{FindField(layout.headerFields, "free_groups"),
                        FindField(layout.headerFields, "waiting_users"),
                        find("weight"),
                        find("target"),
                        find("slack"),
                        find("age"),
                        find("size_kb"),
                        find("first_kb"),
                        find("backlog_kb"),
                        find("packets"),
                        find("since_resend"),
                        find("report_age"),
                        find("mean_cqi"),
                        find("cqi"),
                        find("earlier_cqi_1"),
                        find("grant_cqi_0")};
    if (places.earlierCqis + CELL_CQI_LAGS.size() > layout.rowFields.size() ||
        places.grants + 2 * CELL_CQI_OFFSETS.size() > layout.rowFields.size())
    {
        throw PolicyError("a cell's rows lack some earlier CQIs or grants");
    }
    return places;
}

CellNetwork::CellNetwork(const Layout& layout)
    : RowNetwork(layout, SIZES),
      m_at(FindPlaces(layout)),
      m_fields(layout.rowFields.size()),
      m_groups(static_cast<float>(GetValue(layout, "groups"))),
      m_resendSlots(static_cast<float>(GetValue(layout, "retransmit_slots"))),
      m_reportSlots(static_cast<float>(GetValue(layout, "cqi_period_slots")))
{
    const auto& weights = GetValues(layout, "weight", layout.links);
    m_leastWeight =
        weights.empty() ? 1 : static_cast<float>(*std::min_element(weights.begin(), weights.end()));
    const auto columns = static_cast<std::size_t>(m_groups) + 1;
    const auto& bytes = GetValues(layout, "grant_bytes", CQIS * columns);
    for (std::size_t cqi = 0; cqi < CQIS; ++cqi)
    {
        m_bandKb[cqi] = static_cast<float>(bytes[(cqi + 1) * columns - 1] / 1000);
    }
}

void
CellNetwork::EncodeUser(const float* row, float freeGroups, float* features) const
{
    const auto write = [&](auto... values) { ((*features++ = static_cast<float>(values)), ...); };
    const float cqi = row[m_at.cqi];
    const float meanCqi = row[m_at.meanCqi];
    const float slack = row[m_at.slack];
    const float first = GetAirtime(row[m_at.firstKb], cqi);
    const float backlog = GetAirtime(row[m_at.backlogKb], cqi);

    write(16 * first, 16 * backlog, slack + 1, 16 * GetAirtime(row[m_at.firstKb], meanCqi));
    // Its channel.
    write((cqi - 8) / 5, (meanCqi - 8) / 5, (cqi - meanCqi) / 3, cqi >= CQIS - 1, 1 / cqi);
    write(row[m_at.reportAge] / m_reportSlots,
          m_resendSlots / (m_resendSlots + row[m_at.sinceResend]));
    for (std::size_t index = 0; index < CELL_CQI_LAGS.size(); ++index)
    {
        write((cqi - row[m_at.earlierCqis + index]) /
              (1 + static_cast<float>(CELL_CQI_LAGS[index]) / 2));
    }
    // Its time, and whether that allows for retransmissions.
    write(slack / m_resendSlots - 1,
          2 / (1 + slack),
          slack >= m_resendSlots,
          slack >= 2 * m_resendSlots,
          row[m_at.age] / (row[m_at.age] + slack + 1));
    // Its work, and the share of the band that it needs until its deadline.
    write(first * m_groups / freeGroups,
          backlog - first,
          row[m_at.packets] - 1,
          row[m_at.firstKb] / row[m_at.sizeKb] - 1);
    write(3 * first / (slack + 1), 3 * GetAirtime(row[m_at.firstKb], meanCqi) / (slack + 1));
    // What tells its class from others.
    write(row[m_at.sizeKb] - 1,
          row[m_at.weight] / m_leastWeight - 1,
          row[m_at.target] / (1 - row[m_at.target] + 1e-6F) / 100);
    for (std::size_t index = 0; index < CELL_CQI_OFFSETS.size(); ++index)
    {
        const float* grant = row + m_at.grants + 2 * index;
        write((grant[0] - cqi) / 3, 2 * grant[1] / freeGroups - 1);
    }
}

float
CellNetwork::Encode(const Observation& observation, float* summary, float* rows)
{
    const std::size_t count = observation.rowCount;
    float* const features = m_features.Reserve(SIZES.summary + count * SIZES.row);
    const float freeGroups = std::fmax(observation.header[m_at.freeGroups], 1.0F);
    float backlog = 0;
    float needed = 0;
    for (std::size_t place = 0; place < count; ++place)
    {
        const float* row = observation.rows + place * m_fields;
        EncodeUser(row, freeGroups, features + SIZES.summary + place * SIZES.row);
        backlog += GetAirtime(row[m_at.backlogKb], row[m_at.cqi]);
        needed += GetAirtime(row[m_at.firstKb], row[m_at.cqi]) / (row[m_at.slack] + 1);
    }
    const auto users = static_cast<float>(count);
    const std::array whole{2 * freeGroups / m_groups - 1,
                           backlog / 8,
                           backlog * m_groups / freeGroups - 1,
                           2 * needed,
                           users / 4,
                           (observation.header[m_at.waitingUsers] - users) / 4};
    std::copy(whole.begin(), whole.end(), features);
    Squash(features, SIZES.summary + count * SIZES.row);
    std::copy_n(features, SIZES.summary, summary);
    std::copy_n(features + SIZES.summary, count * SIZES.row, rows);
    for (float* row = rows; row < rows + count * SIZES.row; row += SIZES.row)
    {
        std::transform(row, row + LOGARITHMS, row, [](float logarithm) {
            return (logarithm - 3) * 0.7F;
        });
    }
    return 0;
}

const NetworkRegistration g_cellNetwork("cell", "shared", ROW_KIND<CellNetwork>);

} // namespace

} // namespace ns3sched::policy
