// SPDX-License-Identifier: GPL-2.0-or-later

#include "packet-watch.h"

#include <algorithm>

namespace ns3::sched
{

PacketWatch::PacketWatch(const Network& network,
                         int64_t packet,
                         std::vector<int64_t> decisions,
                         uint32_t actionLimit)
    : m_transmitter(network.transmitter),
      m_packet(packet),
      m_watchedDecisions(std::move(decisions)),
      m_actionLimit(actionLimit)
{
    m_connections.Connect(m_transmitter,
                          "Decision",
                          MakeCallback(&PacketWatch::RecordDecision, this));
    m_connections.Connect(m_transmitter,
                          "Outcome",
                          MakeCallback(&PacketWatch::RecordOutcome, this));
}

const ns3sched::Watched&
PacketWatch::GetReport() const
{
    return m_report;
}

void
PacketWatch::RecordDecision(int64_t slot, uint32_t action, int64_t /* packet */)
{
    const int64_t decision = m_decisions++;
    if (!std::binary_search(m_watchedDecisions.begin(), m_watchedDecisions.end(), decision))
    {
        return;
    }
    ns3sched::Watched::Wait& wait = *m_report.add_waits();
    wait.set_decision(decision);
    wait.set_slot(slot);
    wait.set_action(action);
    std::vector<uint32_t> allowed;
    m_transmitter->ListAllowedActions(allowed);
    for (const uint32_t alternative : allowed)
    {
        if (alternative < m_actionLimit)
        {
            wait.add_allowed(alternative);
            wait.add_packets(m_transmitter->GetPacketOf(alternative));
        }
    }
}

void
PacketWatch::RecordOutcome(const PacketRecord& record, Outcome outcome, int64_t endNs)
{
    if (record.number == m_packet)
    {
        m_report.set_outcome(static_cast<uint32_t>(outcome));
        m_report.set_end_ns(endNs);
    }
}

} // namespace ns3::sched
