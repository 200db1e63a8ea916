// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_NS3GYM_SESSION_H
#define NS3SCHED_NS3GYM_SESSION_H

#include "agent-link.h"
#include "ns3gym.pb.h"
#include "world.h"

namespace ns3::sched
{

/// One episode for a stock ns3-gym agent, in exactly that protocol.
class Ns3GymSession
{
  public:
    /// \throws UserMistake
    explicit Ns3GymSession(Settings settings);

    void DescribeSpaces(ns3opengym::SimInitMsg& init) const;

    /// Plays from the first state until the agent says stop, or the simulation ends.
    void Serve(AgentLink& link, const Plan& plan, uint64_t episode);

  private:
    ns3opengym::EnvStateMsg GetState(World::Step step, const std::vector<float>& counterfactuals);
    uint32_t ReadAction(const ns3opengym::EnvActMsg& answer) const;
    uint32_t GetObservationSize() const;

    std::unique_ptr<Scenario> m_scenario;
    World m_world;
    std::unique_ptr<DeadlineObserver> m_observer;
};

} // namespace ns3::sched

#endif // NS3SCHED_NS3GYM_SESSION_H
