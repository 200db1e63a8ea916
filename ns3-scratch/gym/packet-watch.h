// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_PACKET_WATCH_H
#define NS3SCHED_PACKET_WATCH_H

#include "ns3sched.pb.h"

#include "ns3/deadline-scenario.h"
#include "ns3/trace-connections.h"

namespace ns3::sched
{

/// Follows one packet through an episode: its outcome, and the choices at some decisions.
class PacketWatch
{
  public:
    /// \param actionLimit actions from here on are not the policy's to take
    PacketWatch(const Network& network,
                int64_t packet,
                std::vector<int64_t> decisions,
                uint32_t actionLimit);

    const ns3sched::Watched& GetReport() const;

  private:
    void RecordDecision(int64_t slot, uint32_t action, int64_t packet);
    void RecordOutcome(const PacketRecord& record, Outcome outcome, int64_t endNs);

    Ptr<DeadlineNetDevice> m_transmitter;
    int64_t m_packet;
    std::vector<int64_t> m_watchedDecisions; ///< ascending
    uint32_t m_actionLimit;
    int64_t m_decisions{0};
    ns3sched::Watched m_report;
    TraceConnections m_connections;
};

} // namespace ns3::sched

#endif // NS3SCHED_PACKET_WATCH_H
