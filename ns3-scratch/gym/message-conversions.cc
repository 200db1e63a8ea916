// SPDX-License-Identifier: GPL-2.0-or-later

#include "message-conversions.h"

#include "raw-array.h"

#include "ns3/double.h"
#include "ns3/scheduler-factory.h"
#include "ns3/trained-scheduler.h"

namespace ns3::sched
{

Settings
ReadSettings(const ns3sched::Scenario& message)
{
    Settings settings;
    for (const auto& setting : message.settings())
    {
        settings.values[setting.first] = setting.second;
    }
    for (const auto& recording : message.recordings())
    {
        RecordedColumns& columns = settings.recordings[recording.first];
        ReadBytes(recording.second.gap_ns(), columns.gapNs);
        ReadBytes(recording.second.size_bytes(), columns.sizeBytes);
        ReadBytes(recording.second.deadline_ns(), columns.deadlineNs);
        ReadBytes(recording.second.rate_bps(), columns.rateBps);
        ReadBytes(recording.second.snr_mdb(), columns.snrMdb);
        ReadBytes(recording.second.cqi(), columns.cqi);
    }
    return settings;
}

Ptr<DeadlineScheduler>
ReadTrained(const ns3sched::TrainedAgent& message)
{
    const auto scheduler = CreateObject<TrainedScheduler>();
    try
    {
        scheduler->SetAgent(ns3sched::policy::TrainedAgent::Parse(message.name(),
                                                                  message.manifest(),
                                                                  message.checkpoint()));
    }
    catch (const ns3sched::policy::PolicyError& error)
    {
        throw UserMistake(error.what());
    }
    return scheduler;
}

void
WriteLayout(const DeadlineObserver::Layout& layout, ns3sched::Layout& message)
{
    message.set_model(layout.model);
    message.set_slot_ns(layout.slotNs);
    message.set_packets(layout.packets);
    message.set_links(layout.links);
    message.set_actions(layout.actions);
    message.set_rows(layout.rows);
    const auto writeFields = [](const auto& fields, auto& messages) {
        for (const ns3sched::policy::Field& field : fields)
        {
            ns3sched::Field& written = *messages.Add();
            written.set_name(field.name);
            written.set_unit(field.unit);
            written.set_description(field.description);
            written.set_low(field.low);
            written.set_high(field.high);
        }
    };
    writeFields(layout.headerFields, *message.mutable_header_fields());
    writeFields(layout.rowFields, *message.mutable_row_fields());
    for (const auto& [name, constant] : layout.constants)
    {
        ns3sched::Array& array = *message.add_constants();
        array.set_name(name);
        array.set_dtype(GetDtype<double>());
        array.mutable_shape()->Add(constant.shape.begin(), constant.shape.end());
        AppendBytes(*array.mutable_data(), constant.values.data(), constant.values.size());
    }
}

void
WriteBaseline(const Scenario::Baseline& baseline, ns3sched::Layout& message)
{
    message.add_baselines(baseline.name);
    for (const auto& attribute : ListAttributes(TypeId::LookupByName(baseline.typeName)))
    {
        if (const auto value = DynamicCast<DoubleValue>(
                attribute.checker->CreateValidValue(*attribute.initialValue)))
        {
            ns3sched::Tunable& tunable = *message.add_tunable();
            tunable.set_baseline(baseline.name);
            tunable.set_attribute(attribute.name);
            tunable.set_value(value->Get());
        }
    }
}

void
WriteClasses(const TrafficLedger& ledger, ns3sched::Layout& message)
{
    for (const TrafficClass& each : ledger.GetClasses())
    {
        ns3sched::TrafficClass& written = *message.add_classes();
        written.set_name(each.name);
        written.set_weight(each.weight);
        written.set_target(each.target);
    }
    for (uint32_t link = 0; link < message.links(); ++link)
    {
        message.mutable_classes(static_cast<int>(ledger.GetLink(link).classIndex))->add_links(link);
    }
}

void
CheckAction(const DeadlineObserver::Layout& layout, int32_t action)
{
    if (action < 0 || static_cast<uint32_t>(action) >= layout.actions)
    {
        throw ProtocolError("an action must be from 0 to " + std::to_string(layout.actions - 1) +
                            ", not " + std::to_string(action));
    }
}

} // namespace ns3::sched
