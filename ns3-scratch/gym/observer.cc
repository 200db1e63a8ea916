// SPDX-License-Identifier: GPL-2.0-or-later

#include "observer.h"

#include "downlink-observer.h"
#include "raw-array.h"
#include "streams-observer.h"

namespace ns3
{

std::unique_ptr<Observer>
Observer::Make(const Scenario& scenario)
{
    if (const auto* downlink = dynamic_cast<const DownlinkScenario*>(&scenario))
    {
        return std::make_unique<DownlinkObserver>(*downlink);
    }
    return std::make_unique<StreamsObserver>(dynamic_cast<const StreamsScenario&>(scenario));
}

Observer::Observer(const Scenario& scenario,
                   uint32_t actions,
                   uint32_t rows,
                   std::vector<Field> headerFields,
                   const std::vector<Field>& rowFields)
{
    m_layout.set_model(scenario.GetModel());
    m_layout.set_slot_ns(scenario.GetSlotNs());
    m_layout.set_packets(scenario.GetPackets());
    m_layout.set_actions(actions);
    m_layout.set_rows(rows);
    m_layout.set_links(scenario.GetNLinks());
    for (const Scenario::Baseline& baseline : scenario.GetBaselines())
    {
        m_layout.add_baselines(baseline.name);
    }
    const auto describe = [](const std::vector<Field>& fields, auto& messages) {
        for (const Field& field : fields)
        {
            ns3sched::Field& message = *messages.Add();
            message.set_name(field.name);
            message.set_unit(field.unit);
            message.set_description(field.description);
            message.set_low(field.low);
            message.set_high(field.high);
        }
    };
    headerFields.push_back({"progress", "share", "of the episode's packets, offered so far", 1});
    describe(headerFields, *m_layout.mutable_header_fields());
    describe(rowFields, *m_layout.mutable_row_fields());
}

const ns3sched::Layout&
Observer::GetLayout() const
{
    return m_layout;
}

void
Observer::CheckAction(int32_t action) const
{
    if (action < 0 || static_cast<uint32_t>(action) >= m_layout.actions())
    {
        throw ProtocolError("an action must be from 0 to " +
                            std::to_string(m_layout.actions() - 1) + ", not " +
                            std::to_string(action));
    }
}

void
Observer::AddConstant(const std::string& name,
                      const std::vector<double>& values,
                      const std::vector<uint64_t>& shape)
{
    ns3sched::Array& array = *m_layout.add_constants();
    array.set_name(name);
    array.set_dtype(GetDtype<double>());
    array.mutable_shape()->Add(shape.begin(), shape.end());
    AppendBytes(*array.mutable_data(), values.data(), values.size());
}

void
Observer::AddConstant(const std::string& name, double value)
{
    AddConstant(name, {value}, {});
}

float
Observer::GetProgress(const Network& network) const
{
    return static_cast<float>(network.transmitter->GetCounts().offered) /
           static_cast<float>(m_layout.packets());
}

} // namespace ns3
