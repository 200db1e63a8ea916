// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_TRAFFIC_SPEC_H
#define NS3SCHED_TRAFFIC_SPEC_H

#include "scenario-settings.h"

#include "ns3/downlink-link.h"
#include "ns3/traffic-flow.h"
#include "ns3/traffic-meter.h"

namespace ns3::sched
{

/// The checked traffic keys of a table: one source of arrivals, sizes and deadlines.
class TrafficSpec
{
  public:
    /// What stands in for missing keys when the simulator runs without a scenario file.
    struct Example
    {
        Distribution ratePps;
        Distribution gapMs;
        Distribution sizeBytes;
        Distribution deadlineMs;
    };

    /// The given keys of a table, followed by those that this class reads.
    static std::vector<std::string> AddKeys(std::vector<std::string> keys);

    TrafficSpec(const SettingsTable& table, double load, const Example& example);

    Ptr<TrafficFlow> MakeFlow() const;

    /// A link that plays a recording of this table, from where and in the part that its keys say.
    Ptr<RecordedLink> MakeRecordedLink(std::shared_ptr<const RateRecording> recording) const;

    /// The last share of this table's recordings, which serves the test pool alone.
    double GetHeldOut() const;

    /// The deadline, if all packets have the same.
    std::optional<int64_t> GetConstantDeadlineNs() const;

    const TrafficProfile& GetProfile() const;

  private:
    double GetMeanRatePps() const;
    double GetMeanSizeBytes() const;
    double GetMeanDeadlineNs() const;
    void ReadArrivals(const SettingsTable& table, const Example& example);
    void ReadRecording(const SettingsTable& table);
    void ReadDeadlines(const SettingsTable& table, const Example& example);
    bool HasRecordedDeadlines() const;

    double m_load;
    Distribution m_ratePps;
    Distribution m_gapMs;
    Distribution m_sizeBytes;
    Distribution m_deadlineMs;
    std::shared_ptr<const TrafficRecording> m_recording;
    bool m_randomStart{true};
    bool m_randomPhase{true};
    double m_heldOut{0};
    TrafficProfile m_profile;
};

/// Refuses a recorded column unless it has a value within the range for each gap.
void CheckColumn(const SettingsTable& table,
                 const std::string& key,
                 const std::string& what,
                 const std::vector<int64_t>& column,
                 SettingsTable::Range range);

/// Refuses a recording that spans more than the clock holds, or no time in either pool's part.
void CheckGaps(const SettingsTable& table, const std::string& key, double heldOut);

} // namespace ns3::sched

#endif // NS3SCHED_TRAFFIC_SPEC_H
