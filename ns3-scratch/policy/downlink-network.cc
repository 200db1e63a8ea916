// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-features.h"
#include "row-network.h"

namespace ns3sched::policy
{

namespace
{

/// A row for each packet, with the action that sends it.
template <bool READS_CLASSES, bool SHORTLISTS>
class DownlinkNetwork : public RowNetwork
{
  public:
    static constexpr Sizes SIZES{DownlinkEncoder::SUMMARY_SIZE,
                                 DownlinkEncoder::GetRowSize(READS_CLASSES, SHORTLISTS),
                                 1,
                                 0,
                                 SHORTLISTS ? DownlinkShortlist::MOST : 0};

    explicit DownlinkNetwork(const Layout& layout)
        : RowNetwork(layout, SIZES),
          m_encoder(layout, READS_CLASSES, SHORTLISTS)
    {
    }

    float Encode(const Observation& observation, float* summary, float* rows) override
    {
        return m_encoder.Encode(observation, summary, rows);
    }

    const std::vector<uint32_t>* GetShortlist() const override
    {
        return m_encoder.GetShortlist();
    }

  private:
    DownlinkEncoder m_encoder;
};

const NetworkRegistration g_downlinkNetworks[]{
    {"downlink", "shared", ROW_KIND<DownlinkNetwork<false, false>>},
    {"downlink", "shared-actor", ROW_KIND<DownlinkNetwork<false, false>>},
    {"downlink", "classes", ROW_KIND<DownlinkNetwork<true, false>>},
    {"downlink", "shortlist", ROW_KIND<DownlinkNetwork<false, true>>},
    {"downlink", "shortlist-classes", ROW_KIND<DownlinkNetwork<true, true>>}};

} // namespace

} // namespace ns3sched::policy
