// SPDX-License-Identifier: GPL-2.0-or-later

#include "scheduler-factory.h"

#include "ns3/double.h"
#include "ns3/object-factory.h"
#include "ns3/string.h"
#include "ns3/user-scheduler.h"

#include <sstream>

namespace ns3::sched
{
namespace
{

TypeId
FindScheduler(const Scenario& scenario, const DeadlineNetDevice& device, const std::string& name)
{
    std::vector<std::string> names;
    for (const Scenario::Baseline& baseline : scenario.GetBaselines())
    {
        if (name == baseline.name || name == baseline.typeName)
        {
            return TypeId::LookupByName(baseline.typeName);
        }
        names.push_back(baseline.name);
    }
    TypeId type;
    const bool known = TypeId::LookupByNameFailSafe(name, &type) ||
                       TypeId::LookupByNameFailSafe("ns3::" + name, &type);
    const bool hasUsers = dynamic_cast<const MultiUserNetDevice*>(&device) != nullptr;
    const bool fits =
        known && (type.IsChildOf(scenario.GetSchedulerBase()) || scenario.CanWrap(type) ||
                  (hasUsers && type.IsChildOf(UserScheduler::GetTypeId())) ||
                  type.GetParent() == DeadlineScheduler::GetTypeId());
    if (!fits || !type.HasConstructor())
    {
        throw UserMistake("there is no policy '" + name + "' for " + scenario.GetModel() +
                          ": use " + ListChoices(names) + ", or the TypeId of a " +
                          scenario.GetSchedulerBase().GetName() + " built into the simulator");
    }
    return type;
}

/// ns-3 aborts on text that follows a number, so numbers are tried here first.
bool
IsReadable(const AttributeChecker& checker, const std::string& text)
{
    const std::string type = checker.GetValueTypeName();
    std::istringstream stream(text);
    if (type == "ns3::DoubleValue")
    {
        double number = 0;
        return stream >> number && stream.eof();
    }
    if (type == "ns3::IntegerValue" || type == "ns3::UintegerValue")
    {
        int64_t number = 0;
        return stream >> number && stream.eof();
    }
    return true;
}

void
SetSchedulerAttribute(ObjectFactory& factory, const std::string& assignment)
{
    const TypeId type = factory.GetTypeId();
    const std::size_t equals = assignment.find('=');
    const std::string name = assignment.substr(0, equals);
    TypeId::AttributeInformation attribute;
    if (equals == std::string::npos || !type.LookupAttributeByName(name, &attribute))
    {
        std::vector<std::string> names;
        for (const TypeId::AttributeInformation& each : ListAttributes(type))
        {
            names.emplace_back(each.name).append("=VALUE");
        }
        throw UserMistake(type.GetName() + " takes " +
                          (names.empty() ? "no attributes" : ListChoices(names)) + ", not " +
                          assignment);
    }
    const std::string text = assignment.substr(equals + 1);
    if (!IsReadable(*attribute.checker, text) ||
        !attribute.checker->CreateValidValue(StringValue(text)))
    {
        throw UserMistake(name + " must be " + attribute.checker->GetUnderlyingTypeInformation() +
                          ", not " + text);
    }
    factory.Set(name, StringValue(text));
}

ObjectFactory
ReadFactory(const std::string& policy, const std::function<TypeId(const std::string&)>& findType)
{
    const std::size_t bracket =
        !policy.empty() && policy.back() == ']' ? policy.find('[') : std::string::npos;
    ObjectFactory factory;
    factory.SetTypeId(findType(policy.substr(0, bracket)));
    if (bracket != std::string::npos)
    {
        std::istringstream assignments(policy.substr(bracket + 1, policy.size() - bracket - 2));
        for (std::string assignment; std::getline(assignments, assignment, '|');)
        {
            SetSchedulerAttribute(factory, assignment);
        }
    }
    return factory;
}

} // namespace

std::vector<TypeId::AttributeInformation>
ListAttributes(TypeId type)
{
    std::vector<TypeId::AttributeInformation> attributes;
    for (; type != DeadlineScheduler::GetTypeId() && type.HasParent(); type = type.GetParent())
    {
        for (std::size_t i = 0; i < type.GetAttributeN(); ++i)
        {
            attributes.push_back(type.GetAttribute(i));
        }
    }
    return attributes;
}

Ptr<DeadlineScheduler>
CreateScheduler(const std::string& description)
{
    try
    {
        const ObjectFactory factory = ReadFactory(description, &TypeId::LookupByName);
        NS_ABORT_MSG_IF(!factory.GetTypeId().IsChildOf(DeadlineScheduler::GetTypeId()),
                        description << " is no DeadlineScheduler");
        return factory.Create<DeadlineScheduler>();
    }
    catch (const UserMistake& mistake)
    {
        NS_FATAL_ERROR(mistake.what());
    }
}

SchedulerSource
ShareScheduler(const Ptr<DeadlineScheduler>& scheduler, const DeadlineNetDevice& device)
{
    try
    {
        return scheduler->PrepareForSharing(device) ? [scheduler] { return scheduler; }
                                                    : SchedulerSource();
    }
    catch (const std::runtime_error& error)
    {
        throw UserMistake(error.what());
    }
}

SchedulerSource
MakeSchedulerSource(const Scenario& scenario,
                    const DeadlineNetDevice& device,
                    const std::string& policy)
{
    const ObjectFactory factory = ReadFactory(policy, [&](const std::string& name) {
        return FindScheduler(scenario, device, name);
    });
    if (scenario.CanWrap(factory.GetTypeId()))
    {
        return [&scenario, factory] { return scenario.Wrap(factory); };
    }
    const SchedulerSource fresh = [factory] { return factory.Create<DeadlineScheduler>(); };
    const SchedulerSource shared = ShareScheduler(fresh(), device);
    return shared ? shared : fresh;
}

} // namespace ns3::sched
