// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_TRACE_RECORDER_H
#define NS3SCHED_TRACE_RECORDER_H

#include "ns3sched.pb.h"

#include "ns3/deadline-scenario.h"
#include "ns3/trace-connections.h"

namespace ns3::sched
{

/// Gathers the rows of one episode's trace tables from a network's trace sources.
class TraceRecorder
{
  public:
    TraceRecorder(const Network& network, int64_t episode);

    void RecordDecision(int64_t slot, uint32_t action, int64_t packet);

    /// Completes the latest decision's row.
    void RecordReward(float reward);

    std::size_t GetNRows() const;

    /// Moves the complete rows to the end of a batch's tables.
    void Flush(ns3sched::Batch& batch);

  private:
    struct PacketRow
    {
        int64_t packet;
        int64_t arrivalNs;
        int64_t deadlineNs;
        int64_t startNs;
        int64_t endNs;
        int32_t sizeBytes;
        int16_t link;
        uint8_t outcome;
    };

    struct LinkRow
    {
        int64_t slot;
        int16_t link;
    };

    /// Rows of a slot and a link, with further columns that the model names.
    struct LinkTable
    {
        void Record(int64_t slot, uint16_t link, const double* row);
        void Flush(ns3sched::Batch& batch, int index, int64_t episode);

        std::string name;
        std::vector<SlottedChannel::Column> columns;
        std::vector<LinkRow> rows{};
        std::vector<double> values{}; ///< row after row
    };

    struct DecisionRow
    {
        int64_t decision;
        int64_t slot;
        int64_t packet;
        int32_t action;
        float reward;
    };

    void RecordOutcome(const PacketRecord& record, Outcome outcome, int64_t endNs);

    int64_t m_episode;

    std::vector<PacketRow> m_packets;
    LinkTable m_channel;
    LinkTable m_events;
    std::vector<DecisionRow> m_decisions;
    DecisionRow m_openDecision{};
    TraceConnections m_connections;
};

} // namespace ns3::sched

#endif // NS3SCHED_TRACE_RECORDER_H
