// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DEADLINE_SCENARIO_H
#define NS3SCHED_DEADLINE_SCENARIO_H

#include "scenario-settings.h"
#include "traffic-spec.h"

#include "ns3/deadline-traffic-application.h"
#include "ns3/object-factory.h"
#include "ns3/slotted-channel.h"

#include <memory>

namespace ns3::sched
{

/// The parts of a scenario's nodes that an experiment drives.
struct Network
{
    Ptr<SlottedChannel> channel;
    Ptr<DeadlineNetDevice> transmitter;
    Ptr<DeadlineTrafficApplication> traffic;
};

/// What a user is told of an episode that would outlast the clock.
constexpr const char* TOO_LONG_FOR_THE_CLOCK =
    "the episode is too long for the clock (127 years): offer fewer packets, "
    "or raise load, rate_pps or a Pareto shape";

/// Checked settings, from which any number of networks can be built. Each model derives its own.
class Scenario
{
  public:
    struct Baseline
    {
        std::string name;
        std::string typeName;
    };

    /**
     * Makes `model = "NAME"` read a scenario of class T, which is made from a SettingsTable.
     *
     * Call it while initializing a global variable in the model's own file.
     *
     * \param isDefault whether the simulator plays this model when none is named
     */
    template <typename T>
    static bool Register(const std::string& name, bool isDefault = false)
    {
        return Register(name,
                        isDefault,
                        [](const SettingsTable& table) -> std::unique_ptr<Scenario> {
                            return std::make_unique<T>(table);
                        });
    }

    static std::vector<std::string> ListModels();
    static std::string GetDefaultModel();

    /// \throws UserMistake
    static std::unique_ptr<Scenario> Read(Settings& settings);

    virtual ~Scenario() = default;

    /// The scheduler that all models have, and then the model's own.
    std::vector<Baseline> GetBaselines() const;

    /// What a user's own scheduler for this model derives from.
    virtual TypeId GetSchedulerBase() const;

    /// Whether it can play a scheduler of another kind than ours, such as one of a real stack's.
    virtual bool CanWrap(TypeId scheduler) const;

    /// One of our schedulers that stands for such a one.
    virtual Ptr<DeadlineScheduler> Wrap(const ObjectFactory& scheduler) const;

    /// Whether its networks use state of the whole process, so that each needs a process of its
    /// own.
    virtual bool NeedsOwnProcess() const;

    /// Creates the nodes, with no scheduler yet.
    virtual Network Build() const = 0;

    const std::string& GetModel() const;
    int64_t GetSlotNs() const;

  protected:
    /// Reads the keys of all models, after rejecting keys that are neither those nor the model's.
    /// \param channel the type whose attribute Slot is the default of slot_ms
    Scenario(const SettingsTable& table, std::vector<std::string> modelKeys, TypeId channel);

    /// The given baselines, followed by those that serve any MultiUserNetDevice.
    static std::vector<Baseline> AddUserRules(std::vector<Baseline> baselines);

    double GetLoad() const;

    /// Refuses an episode that is expected to outlast the clock.
    void CheckDuration(const SettingsTable& table, double totalRatePps) const;

    /// Installs the application, as yet without flows, on the transmitter's node.
    Network AddTraffic(const Ptr<DeadlineNetDevice>& transmitter) const;

    /// Gives one receiver its traffic.
    static void AddFlow(const Network& network,
                        const TrafficSpec& traffic,
                        const Ptr<NetDevice>& receiver);

  private:
    using Reader = std::unique_ptr<Scenario> (*)(const SettingsTable& table);

    struct Registry
    {
        std::map<std::string, Reader> readers;
        std::string defaultModel;
    };

    static Registry& GetRegistry();
    static bool Register(const std::string& name, bool isDefault, Reader reader);

    virtual std::vector<Baseline> GetOwnBaselines() const = 0;

    std::string m_model;
    int64_t m_packets;
    int64_t m_slotNs;
    double m_load;
};

} // namespace ns3::sched

#endif // NS3SCHED_DEADLINE_SCENARIO_H
