// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_SCENARIO_H
#define NS3SCHED_SCENARIO_H

#include "../model/deadline-traffic-application.h"
#include "../model/slotted-channel.h"
#include "settings.h"

#include <memory>

namespace ns3
{

/// The parts of a scenario's nodes that an experiment drives.
struct Network
{
    Ptr<SlottedChannel> channel;
    Ptr<DeadlineNetDevice> transmitter;
    Ptr<DeadlineTrafficApplication> traffic;
};

/// Checked settings, from which any number of networks can be built.
class Scenario
{
  public:
    struct Baseline
    {
        std::string name;
        std::string typeName;
    };

    /// \throws UserMistake
    static std::unique_ptr<Scenario> Read(Settings& settings);

    virtual ~Scenario() = default;

    virtual std::string GetModel() const = 0;
    virtual std::vector<Baseline> GetBaselines() const = 0;

    /// What a user's own scheduler for this model derives from.
    virtual TypeId GetSchedulerBase() const = 0;

    /// Users or streams.
    virtual std::size_t GetNLinks() const = 0;

    /// Whether a step earns its packets on time, rather than minus its misses.
    virtual bool RewardsOnTime() const;

    /// Creates the nodes, with no scheduler yet.
    virtual Network Build() const = 0;

    int64_t GetPackets() const;
    int64_t GetSlotNs() const;

  protected:
    /// Reads the keys of all models, after rejecting keys that are neither those nor the model's.
    Scenario(const SettingsTable& table, std::vector<std::string> modelKeys, TypeId channel);

    double GetLoad() const;

    /// Refuses an episode that is expected to outlast the clock.
    void CheckDuration(const SettingsTable& table, double totalRatePps) const;

    /// Installs the application, as yet without flows, on the transmitter's node.
    Network AddTraffic(const Ptr<DeadlineNetDevice>& transmitter) const;

  private:
    int64_t m_packets;
    int64_t m_slotNs;
    double m_load;
};

} // namespace ns3

#endif // NS3SCHED_SCENARIO_H
