// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_WORLD_H
#define NS3SCHED_WORLD_H

#include "packet-watch.h"
#include "trace-recorder.h"
#include "world-simulator-impl.h"

#include "ns3/capture-file.h"
#include "ns3/deadline-scenario.h"
#include "ns3/scheduler-factory.h"

#include <map>

namespace ns3::sched
{

/// Replaces the action of one decision.
struct Intervention
{
    int64_t decision{-1};
    uint32_t action{0};
};

/// What sets one world's episode apart from the others of its plan.
struct Variation
{
    Intervention intervention;
    double load{1};       ///< multiplies the scenario's
    int64_t headStart{0}; ///< the adviser decides until so many packets have been offered
};

/// What a series of episodes has in common.
struct Plan
{
    uint64_t seed{0};
    EpisodePool pool{EpisodePool::TRAIN};
    SchedulerSource baseline;              ///< without one, an agent decides
    std::vector<SchedulerSource> advisers; ///< each episode has one, which advises the agent
    bool trace{false};
    std::string pcapPrefix;
    int64_t watchPacket{-1};
    std::vector<int64_t> watchDecisions; ///< ascending
    uint32_t watchedActions{0};          ///< how many actions the policy chooses among
    std::map<int64_t, uint32_t> pins;    ///< actions by decision, until an intervention changes one
};

/// One copy of a scenario with its own clock, which plays one episode after another. Playing throws
/// UserMistake for an episode that outlasts the clock, or a trace or capture that cannot be made.
class World
{
  public:
    /// An episode's number is ns-3's run number, of which there are this many.
    static constexpr uint64_t MAX_EPISODES = uint64_t{1} << 51;

    /// From one decision to the next.
    struct Step
    {
        int64_t elapsedSlots{0};

        float reward{0};
    };

    explicit World(const Scenario& scenario);
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World();

    /// Drops any episode in progress. For an agent, runs the new one to its first decision.
    void Begin(const Plan& plan, uint64_t episode, const Variation& variation = {});

    /// Takes an agent's action, and runs to the next decision or the end.
    Step Act(uint32_t action);

    /// The adviser's action at the pending decision, as near as an agent can take it.
    uint32_t Advise();

    /// Lets the baseline decide, to the end or for about this many decisions and packets.
    /// \return how many it took
    int64_t Play(int64_t work);

    /// Drops any episode in progress.
    void Abandon();

    bool IsPlaying() const
    {
        return m_playing;
    }

    const DeadlineNetDevice& GetTransmitter() const
    {
        return *m_network.transmitter;
    }

    TrafficLedger& GetLedger()
    {
        return m_network.transmitter->GetLedger();
    }

    int64_t GetDecisions() const;
    double GetTotalReward() const;

    /// Null unless the plan asks for them.
    TraceRecorder* GetRecorder() const;
    const PacketWatch* GetWatch() const;

  private:
    class Referee;

    void AssignStreams(const Plan& plan, uint64_t episode);
    uint32_t Decide();
    uint32_t OpenStep(uint32_t action, int64_t slot);
    void CloseStep(int64_t slot);
    void Run();
    void Finish();
    void CheckForMistakes();
    int64_t GetWork() const;

    WorldClock m_clock;
    Network m_network;
    Ptr<DeadlineScheduler> m_baseline;
    Ptr<DeadlineScheduler> m_adviser;
    Intervention m_intervention;
    int64_t m_headStart{0};
    std::map<int64_t, uint32_t> m_pins;
    std::unique_ptr<TraceRecorder> m_recorder;
    std::unique_ptr<PacketWatch> m_watch;
    std::unique_ptr<CaptureFile> m_capture;

    bool m_playing{false};
    bool m_stopped{false}; ///< whether the last run was stopped, rather than out of events
    int64_t m_workLimit{0};
    int64_t m_decisions{0};
    int64_t m_stepSlot{0};

    Step m_step;
};

} // namespace ns3::sched

#endif // NS3SCHED_WORLD_H
