// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_SCENARIO_SETTINGS_H
#define NS3SCHED_SCENARIO_SETTINGS_H

#include "ns3/distribution.h"
#include "ns3/type-id.h"

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace ns3::sched
{

/// A mistake in what the user gave. The message names the key and what is allowed.
class UserMistake : public std::invalid_argument
{
  public:
    using std::invalid_argument::invalid_argument;
};

/// The columns of a file of traffic or of a channel, unchecked.
struct RecordedColumns
{
    std::vector<int64_t> gapNs;
    std::vector<int64_t> sizeBytes;
    std::vector<int64_t> deadlineNs;
    std::vector<int64_t> rateBps;
    std::vector<int64_t> snrMdb;
    std::vector<int64_t> cqi;
};

/// A scenario as the user wrote it, by dotted key such as `users.0.size_bytes.uniform`.
struct Settings
{
    std::map<std::string, std::string> values; ///< lists are joined by commas
    std::map<std::string, RecordedColumns> recordings;

    /// Whether traffic that is left out is the model's example rather than a mistake.
    bool exampleTraffic{false};

    /// Filled by reading: the keys that were left out, with their values as TOML.
    std::map<std::string, std::string> defaults;
};

/// The shortest text that reads back as the same number.
std::string FormatNumber(double value);

/// "a, b or c".
std::string ListChoices(const std::vector<std::string>& choices);

/// An attribute's initial value, which the command line may have changed.
template <typename Value>
auto
GetAttributeDefault(TypeId type, const std::string& name)
{
    TypeId::AttributeInformation attribute;
    type.LookupAttributeByName(name, &attribute);
    return DynamicCast<Value>(attribute.checker->CreateValidValue(*attribute.initialValue))->Get();
}

/// Reads and checks one table of the settings. Every method throws UserMistake.
class SettingsTable
{
  public:
    /// Both ends are allowed.
    struct Range
    {
        double least;
        double most;
    };

    /// \param prefix empty for the top level, or such as `users.0.`
    SettingsTable(Settings& settings, std::string prefix);

    /// Call this first: a misspelt key explains more than the missing one that it stood for.
    void RejectOtherKeys(const std::vector<std::string>& allowed) const;

    /// The tables of an array of tables. If there are none, the example has one.
    std::vector<SettingsTable> GetTables(const std::string& key) const;

    SettingsTable GetTable(const std::string& key) const;

    bool Has(const std::string& key) const;
    bool UsesExampleTraffic() const;

    double GetNumber(const std::string& key, Range range, double fallback) const;
    int64_t GetInteger(const std::string& key, Range range, int64_t fallback) const;

    std::vector<double> GetNumbers(const std::string& key,
                                   Range range,
                                   const std::vector<double>& fallback) const;

    std::string GetChoice(const std::string& key,
                          const std::vector<std::string>& choices,
                          const std::optional<std::string>& fallback) const;

    /// The value of a key that is present.
    std::string GetString(const std::string& key) const;

    /// Unset if the key is absent.
    Distribution GetDistribution(const std::string& key) const;

    const RecordedColumns& GetRecording(const std::string& key) const;

    [[noreturn]] void Fail(const std::string& key, const std::string& complaint) const;

  private:
    /// The next parts of the keys that begin with a path.
    std::vector<std::string> ListParts(const std::string& path) const;

    /// The key's value; for a table, a text that nothing accepts; if absent, the fallback.
    std::string GetText(const std::string& key, const std::string& fallback) const;

    Settings* m_settings;
    std::string m_prefix;
};

} // namespace ns3::sched

#endif // NS3SCHED_SCENARIO_SETTINGS_H
