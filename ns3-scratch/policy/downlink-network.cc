// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-features.h"
#include "row-network.h"

namespace ns3sched::policy
{

namespace
{

/// A row for each packet, with the action that sends it.
template <bool READS_CLASSES>
class DownlinkNetwork : public RowNetwork
{
  public:
    static constexpr Sizes SIZES{DownlinkEncoder::SUMMARY_SIZE,
                                 DownlinkEncoder::ROW_SIZE +
                                     (READS_CLASSES ? DownlinkEncoder::CLASS_FEATURES : 0),
                                 1};

    explicit DownlinkNetwork(const Layout& layout)
        : RowNetwork(layout, SIZES),
          m_encoder(layout, READS_CLASSES)
    {
    }

    float Encode(const Observation& observation, float* summary, float* rows) override
    {
        return m_encoder.Encode(observation, summary, rows);
    }

  private:
    DownlinkEncoder m_encoder;
};

const NetworkRegistration g_downlinkValues("downlink", "shared", ROW_KIND<DownlinkNetwork<false>>);
const NetworkRegistration g_downlinkActor("downlink",
                                          "shared-actor",
                                          ROW_KIND<DownlinkNetwork<false>>);
const NetworkRegistration g_downlinkClasses("downlink", "classes", ROW_KIND<DownlinkNetwork<true>>);

} // namespace

} // namespace ns3sched::policy
