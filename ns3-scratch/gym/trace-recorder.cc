// SPDX-License-Identifier: GPL-2.0-or-later

#include "trace-recorder.h"

#include "raw-array.h"

#include <algorithm>

namespace ns3::sched
{
namespace
{

/// Appends rows to one of a batch's tables, column by column.
template <typename Row>
class TableWriter
{
  public:
    TableWriter(ns3sched::Batch& batch,
                int index,
                const char* name,
                const std::vector<Row>& rows,
                int64_t episode)
        : m_table(index < batch.trace_size() ? *batch.mutable_trace(index) : *batch.add_trace()),
          m_rows(rows)
    {
        m_table.set_name(name);
        Add("episode", [episode](const Row&) { return episode; });
    }

    /// \param getter a member of Row, or a function of one
    template <typename Getter>
    TableWriter& Add(const char* name, Getter getter)
    {
        using Value = std::decay_t<std::invoke_result_t<Getter, const Row&>>;
        if (m_column == m_table.columns_size())
        {
            ns3sched::Array& column = *m_table.add_columns();
            column.set_name(name);
            column.set_dtype(GetDtype<Value>());
        }
        std::string& bytes = *m_table.mutable_columns(m_column++)->mutable_data();
        const std::size_t before = bytes.size();
        bytes.resize(before + m_rows.size() * sizeof(Value));
        char* next = bytes.data() + before;
        for (const Row& row : m_rows)
        {
            const Value value = std::invoke(getter, row);
            std::memcpy(next, &value, sizeof(value));
            next += sizeof(value);
        }
        return *this;
    }

  private:
    ns3sched::Table& m_table;
    const std::vector<Row>& m_rows;
    int m_column{0};
};

} // namespace

TraceRecorder::TraceRecorder(const Network& network, int64_t episode)
    : m_episode(episode),
      m_channel{"channel", network.channel->GetColumns()},
      m_events{network.transmitter->GetEventTable().name,
               network.transmitter->GetEventTable().columns}
{
    m_connections.Connect(network.transmitter,
                          "Outcome",
                          MakeCallback(&TraceRecorder::RecordOutcome, this));
    m_connections.Connect(network.transmitter,
                          "Decision",
                          MakeCallback(&TraceRecorder::RecordDecision, this));
    m_connections.Connect(network.channel, "Report", MakeCallback(&LinkTable::Record, &m_channel));
    m_connections.Connect(network.transmitter,
                          "Event",
                          MakeCallback(&LinkTable::Record, &m_events));
}

void
TraceRecorder::RecordOutcome(const PacketRecord& record, Outcome outcome, int64_t endNs)
{
    m_packets.push_back({record.number,
                         record.arrivalNs,
                         record.deadlineNs,
                         record.startNs,
                         endNs,
                         static_cast<int32_t>(record.sizeBytes),
                         static_cast<int16_t>(record.link),
                         static_cast<uint8_t>(outcome)});
}

void
TraceRecorder::LinkTable::Record(int64_t slot, uint16_t link, const double* row)
{
    rows.push_back({slot, static_cast<int16_t>(link)});
    for (std::size_t column = 0; column < columns.size(); ++column)
    {
        values.push_back(row[column]);
    }
}

void
TraceRecorder::LinkTable::Flush(ns3sched::Batch& batch, int index, int64_t episode)
{
    TableWriter table(batch, index, name.c_str(), rows, episode);
    table.Add("slot", &LinkRow::slot).Add("link", &LinkRow::link);
    for (std::size_t place = 0; place < columns.size(); ++place)
    {
        const SlottedChannel::Column& column = columns[place];
        const auto addAs = [&](auto zero) {
            table.Add(column.name.c_str(), [&](const LinkRow& row) {
                return static_cast<decltype(zero)>(
                    values[(&row - rows.data()) * columns.size() + place]);
            });
        };
        column.type == column.REAL   ? addAs(0.0)
        : column.type == column.FLAG ? addAs(uint8_t{})
                                     : addAs(int64_t{});
    }
    rows.clear();
    values.clear();
}

void
TraceRecorder::RecordDecision(int64_t slot, uint32_t action, int64_t packet)
{
    m_openDecision.slot = slot;
    m_openDecision.action = static_cast<int32_t>(action);
    m_openDecision.packet = packet;
}

void
TraceRecorder::RecordReward(float reward)
{
    m_openDecision.reward = reward;
    m_decisions.push_back(m_openDecision);
    ++m_openDecision.decision;
}

std::size_t
TraceRecorder::GetNRows() const
{
    return m_packets.size() + m_channel.rows.size() + m_events.rows.size() + m_decisions.size();
}

void
TraceRecorder::Flush(ns3sched::Batch& batch)
{
    std::sort(
        m_packets.begin(),
        m_packets.end(),
        [](const PacketRow& left, const PacketRow& right) { return left.packet < right.packet; });
    TableWriter(batch, 0, "packets", m_packets, m_episode)
        .Add("packet", &PacketRow::packet)
        .Add("link", &PacketRow::link)
        .Add("size_bytes", &PacketRow::sizeBytes)
        .Add("arrival_ns", &PacketRow::arrivalNs)
        .Add("deadline_ns", &PacketRow::deadlineNs)
        .Add("start_ns", &PacketRow::startNs)
        .Add("end_ns", &PacketRow::endNs)
        .Add("outcome", &PacketRow::outcome);
    m_channel.Flush(batch, 1, m_episode);
    TableWriter(batch, 2, "decisions", m_decisions, m_episode)
        .Add("decision", &DecisionRow::decision)
        .Add("slot", &DecisionRow::slot)
        .Add("action", &DecisionRow::action)
        .Add("packet", &DecisionRow::packet)
        .Add("reward", &DecisionRow::reward);
    m_packets.clear();
    m_decisions.clear();
    if (!m_events.name.empty())
    {
        m_events.Flush(batch, 3, m_episode);
    }
}

} // namespace ns3::sched
