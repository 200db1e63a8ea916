// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_MESSAGE_CONVERSIONS_H
#define NS3SCHED_MESSAGE_CONVERSIONS_H

#include "ns3sched.pb.h"

#include "ns3/deadline-observer.h"
#include "ns3/deadline-scenario.h"
#include "ns3/deadline-scheduler.h"
#include "ns3/scenario-settings.h"

namespace ns3::sched
{

/// The settings that a message carries.
Settings ReadSettings(const ns3sched::Scenario& message);

/// The scheduler that plays an agent. \throws UserMistake
Ptr<DeadlineScheduler> ReadTrained(const ns3sched::TrainedAgent& message);

/// Fills in what an observer's layout tells.
void WriteLayout(const DeadlineObserver::Layout& layout, ns3sched::Layout& message);

/// These add to what WriteLayout has written.
void WriteBaseline(const Scenario::Baseline& baseline, ns3sched::Layout& message);
void WriteClasses(const TrafficLedger& ledger, ns3sched::Layout& message);

/// \throws ProtocolError if the action is outside the agent's space
void CheckAction(const DeadlineObserver::Layout& layout, int32_t action);

} // namespace ns3::sched

#endif // NS3SCHED_MESSAGE_CONVERSIONS_H
