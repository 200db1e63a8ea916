// SPDX-License-Identifier: GPL-2.0-or-later

#include "scenario-settings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <sstream>

namespace ns3::sched
{
namespace
{

/// NaN for what is not a number, since every range refuses that.
double
ParseNumber(const std::string& text)
{
    double value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    return error == std::errc() && stop == end ? value : std::nan("");
}

std::vector<double>
ParseNumbers(const std::string& text)
{
    std::vector<double> numbers;
    std::istringstream items(text + ',');
    for (std::string item; std::getline(items, item, ',');)
    {
        numbers.push_back(ParseNumber(item));
    }
    return numbers;
}

bool
Contains(SettingsTable::Range range, double value)
{
    return value >= range.least && value <= range.most;
}

std::string
Describe(SettingsTable::Range range)
{
    return "from " + FormatNumber(range.least) + " to " + FormatNumber(range.most);
}

} // namespace

std::string
FormatNumber(double value)
{
    std::array<char, 512> text{};
    const auto result =
        std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
    return {text.data(), result.ptr};
}

std::string
ListChoices(const std::vector<std::string>& choices)
{
    std::string list;
    for (std::size_t i = 0; i < choices.size(); ++i)
    {
        list += i == 0 ? "" : (i + 1 == choices.size() ? " or " : ", ");
        list += choices[i];
    }
    return list;
}

SettingsTable::SettingsTable(Settings& settings, std::string prefix)
    : m_settings(&settings),
      m_prefix(std::move(prefix))
{
}

void
SettingsTable::Fail(const std::string& key, const std::string& complaint) const
{
    throw UserMistake(m_prefix + key + ": " + complaint);
}

std::vector<std::string>
SettingsTable::ListParts(const std::string& path) const
{
    const std::string start = m_prefix + path;
    const auto& values = m_settings->values;
    std::vector<std::string> parts;
    for (auto entry = values.lower_bound(start);
         entry != values.end() && entry->first.compare(0, start.size(), start) == 0;
         ++entry)
    {
        const std::string rest = entry->first.substr(start.size());
        const std::string part = rest.substr(0, rest.find('.'));
        if (parts.empty() || parts.back() != part)
        {
            parts.push_back(part);
        }
    }
    return parts;
}

void
SettingsTable::RejectOtherKeys(const std::vector<std::string>& allowed) const
{
    for (const std::string& key : ListParts(""))
    {
        if (std::find(allowed.begin(), allowed.end(), key) == allowed.end())
        {
            Fail(key, "unknown key; allowed here: " + ListChoices(allowed));
        }
    }
}

bool
SettingsTable::Has(const std::string& key) const
{
    return m_settings->values.count(m_prefix + key) > 0 || !ListParts(key + '.').empty();
}

bool
SettingsTable::UsesExampleTraffic() const
{
    return m_settings->exampleTraffic;
}

SettingsTable
SettingsTable::GetTable(const std::string& key) const
{
    return {*m_settings, m_prefix + key + '.'};
}

std::vector<SettingsTable>
SettingsTable::GetTables(const std::string& key) const
{
    std::vector<SettingsTable> tables;
    while (Has(key + '.' + std::to_string(tables.size())) ||
           (tables.empty() && UsesExampleTraffic()))
    {
        tables.emplace_back(*m_settings,
                            m_prefix + key + '.' + std::to_string(tables.size()) + '.');
    }
    if (tables.empty() || tables.size() < ListParts(key + '.').size())
    {
        Fail(key, "must be one or more [[" + key + "]] tables, numbered from 0");
    }
    return tables;
}

std::string
SettingsTable::GetText(const std::string& key, const std::string& fallback) const
{
    if (!ListParts(key + '.').empty())
    {
        return "a table";
    }
    const auto found = m_settings->values.find(m_prefix + key);
    if (found != m_settings->values.end())
    {
        return found->second;
    }
    m_settings->defaults[m_prefix + key] = fallback;
    return fallback;
}

double
SettingsTable::GetNumber(const std::string& key, Range range, double fallback) const
{
    const std::string text = GetText(key, FormatNumber(fallback));
    const double value = ParseNumber(text);
    if (!Contains(range, value))
    {
        Fail(key, "must be a number " + Describe(range) + ", not " + text);
    }
    return value;
}

int64_t
SettingsTable::GetInteger(const std::string& key, Range range, int64_t fallback) const
{
    const std::string text = GetText(key, std::to_string(fallback));
    const double value = ParseNumber(text);
    if (!Contains(range, value) || value != std::floor(value))
    {
        Fail(key, "must be a whole number " + Describe(range) + ", not " + text);
    }
    return static_cast<int64_t>(value);
}

std::vector<double>
SettingsTable::GetNumbers(const std::string& key,
                          Range range,
                          const std::vector<double>& fallback) const
{
    if (!Has(key))
    {
        std::string list;
        for (const double value : fallback)
        {
            list += (list.empty() ? "" : ", ") + FormatNumber(value);
        }
        m_settings->defaults[m_prefix + key] = '[' + list + ']';
        return fallback;
    }
    const std::string text = GetText(key, "");
    std::vector<double> values = ParseNumbers(text);
    if (!std::all_of(values.begin(), values.end(), [&](double x) { return Contains(range, x); }))
    {
        Fail(key, "must be a list of numbers " + Describe(range) + ", not " + text);
    }
    return values;
}

std::string
SettingsTable::GetChoice(const std::string& key,
                         const std::vector<std::string>& choices,
                         const std::optional<std::string>& fallback) const
{
    if (!Has(key))
    {
        if (!fallback)
        {
            Fail(key, "missing; it must be " + ListChoices(choices));
        }
        m_settings->defaults[m_prefix + key] = '"' + *fallback + '"';
        return *fallback;
    }
    std::string text = GetText(key, "");
    if (std::find(choices.begin(), choices.end(), text) == choices.end())
    {
        Fail(key, "must be " + ListChoices(choices) + ", not " + text);
    }
    return text;
}

std::string
SettingsTable::GetString(const std::string& key) const
{
    if (!ListParts(key + '.').empty())
    {
        Fail(key, "must be text, not a table");
    }
    return GetText(key, "");
}

Distribution
SettingsTable::GetDistribution(const std::string& key) const
{
    if (!Has(key))
    {
        return {};
    }
    const std::vector<std::string> kinds = ListParts(key + '.');
    const SettingsTable table = GetTable(key);
    table.RejectOtherKeys({"uniform", "triangular", "exponential", "pareto", "lognormal"});
    if (kinds.size() + m_settings->values.count(m_prefix + key) > 1)
    {
        Fail(key, "takes one distribution, not several");
    }

    const std::string kind = kinds.empty() ? "constant" : kinds[0];
    std::string text;
    if (kind == "pareto")
    {
        const SettingsTable pareto = table.GetTable("pareto");
        pareto.RejectOtherKeys({"shape", "scale"});
        if (!pareto.Has("shape") || !pareto.Has("scale"))
        {
            Fail(key, "pareto takes { shape = NUMBER, scale = NUMBER }");
        }
        text = pareto.GetText("shape", "") + ',' + pareto.GetText("scale", "");
    }
    else if (kind == "lognormal")
    {
        const SettingsTable lognormal = table.GetTable("lognormal");
        lognormal.RejectOtherKeys({"mean", "sigma", "low", "high"});
        if (!lognormal.Has("mean") || !lognormal.Has("sigma"))
        {
            Fail(key,
                 "lognormal takes { mean = NUMBER, sigma = NUMBER }, and perhaps low and high");
        }
        text = lognormal.GetString("mean") + ',' + lognormal.GetString("sigma") + ',' +
               (lognormal.Has("low") ? lognormal.GetString("low") : "0") + ',' +
               (lognormal.Has("high") ? lognormal.GetString("high") : "1e300");
    }
    else
    {
        text = kinds.empty() ? GetText(key, "") : table.GetText(kind, "");
    }
    try
    {
        return {kind, ParseNumbers(text)};
    }
    catch (const std::invalid_argument& rule)
    {
        const std::string others = " or a distribution such as { uniform = [low, high] }";
        Fail(key, rule.what() + (kinds.empty() ? others : "") + ", not " + text);
    }
}

const RecordedColumns&
SettingsTable::GetRecording(const std::string& key) const
{
    const auto found = m_settings->recordings.find(m_prefix + key);
    if (found == m_settings->recordings.end())
    {
        Fail(key, "files are read by the ns3sched package: run this scenario through it");
    }
    return found->second;
}

} // namespace ns3::sched
