// SPDX-License-Identifier: GPL-2.0-or-later

#include "training-files.h"

#include "policy-error.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

namespace ns3sched::policy
{
namespace
{

using Json = nlohmann::json;

constexpr uint64_t NEWEST_FORMAT = 2;
constexpr uint64_t FIRST_FORMAT_WITH_CHECKSUM = 2;
constexpr uint64_t MAX_WIDTH = 4096;
constexpr int MAX_DEPTH = 64;

/// What is wrong with a file, without the file's name.
class Damage : public std::runtime_error
{
  public:
    using std::runtime_error::runtime_error;
};

void
Require(bool condition, const std::string& otherwise)
{
    if (!condition)
    {
        throw Damage(otherwise);
    }
}

template <typename Stored, typename Read>
Stored
ReportDamage(Read read)
{
    try
    {
        return read();
    }
    catch (const Damage& damage)
    {
        throw PolicyError(std::string(Stored::FILE_NAME) + " is damaged: " + damage.what());
    }
}

bool
IsNestedWithin(const Json& value, int depth)
{
    const auto fits = [&](const Json& part) { return IsNestedWithin(part, depth - 1); };
    return !value.is_structured() || (depth > 0 && std::all_of(value.begin(), value.end(), fits));
}

Json
ParseObject(std::string_view text)
{
    Json object = Json::parse(text.begin(), text.end(), nullptr, false);
    Require(object.is_object(), "it holds no JSON object");
    Require(IsNestedWithin(object, MAX_DEPTH), "its JSON is nested too deep");
    return object;
}

const Json&
GetMember(const Json& object, const std::string& key, Json::value_t type)
{
    const auto found = object.find(key);
    Require(found != object.end() && found->type() == type, "it has no valid " + key);
    return *found;
}

std::string
GetText(const Json& object, const std::string& key)
{
    return GetMember(object, key, Json::value_t::string).get<std::string>();
}

uint64_t
GetCount(const Json& object, const std::string& key)
{
    const auto count = GetMember(object, key, Json::value_t::number_unsigned).get<uint64_t>();
    Require(count > 0, "its " + key + " is 0");
    return count;
}

std::vector<uint64_t>
GetSizes(const Json& object, const std::string& key)
{
    std::vector<uint64_t> sizes;
    for (const Json& size : GetMember(object, key, Json::value_t::array))
    {
        Require(size.is_number_unsigned(), "it has no valid " + key);
        sizes.push_back(size.get<uint64_t>());
    }
    return sizes;
}

template <typename Unsigned>
Unsigned
ReadLittleEndian(std::string_view bytes)
{
    Unsigned value = 0;
    for (std::size_t index = 0; index < sizeof(value); ++index)
    {
        value |= Unsigned{static_cast<uint8_t>(bytes[index])} << (8 * index);
    }
    return value;
}

/// zlib's CRC-32, which is too little to make a base station link zlib for.
uint32_t
GetCrc32(std::string_view bytes)
{
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte)
    {
        table[byte] = byte;
        for (int bit = 0; bit < 8; ++bit)
        {
            table[byte] = (table[byte] >> 1) ^ ((table[byte] & 1) * 0xedb88320);
        }
    }
    uint32_t crc = ~0U;
    for (const char byte : bytes)
    {
        crc = (crc >> 8) ^ table[static_cast<uint8_t>(crc) ^ static_cast<uint8_t>(byte)];
    }
    return ~crc;
}

/// Each tensor's bytes. In a safetensors file they fill the data, without a gap or an overlap.
std::map<std::string, std::string_view>
SplitData(const Json& tensors, std::string_view data)
{
    std::multimap<std::vector<uint64_t>, std::string> byOffsets;
    for (const auto& tensor : tensors.items())
    {
        byOffsets.emplace(GetSizes(tensor.value(), "data_offsets"), tensor.key());
    }
    std::map<std::string, std::string_view> parts;
    uint64_t end = 0;
    for (const auto& [offsets, name] : byOffsets)
    {
        Require(offsets.size() == 2 && offsets[0] == end && offsets[1] >= end,
                "the offsets of " + name + " are wrong");
        Require(offsets[1] <= data.size(), "it is cut short");
        parts[name] = data.substr(end, offsets[1] - end);
        end = offsets[1];
    }
    Require(end == data.size(), "it has bytes that belong to no tensor");
    return parts;
}

TrainingCheckpoint::Tensor
ReadWeights(const std::string& name, const Json& description, std::string_view bytes)
{
    TrainingCheckpoint::Tensor tensor{GetSizes(description, "shape"), {}};
    double size = sizeof(float); // which cannot wrap around
    for (const uint64_t length : tensor.shape)
    {
        size *= static_cast<double>(length);
    }
    Require(GetText(description, "dtype") == "F32" && size == static_cast<double>(bytes.size()),
            "the bytes of " + name + " are not floats of its shape");
    tensor.values.resize(bytes.size() / sizeof(float));
    for (std::size_t index = 0; index < tensor.values.size(); ++index)
    {
        const auto bits = ReadLittleEndian<uint32_t>(bytes.substr(index * sizeof(float)));
        std::memcpy(&tensor.values[index], &bits, sizeof(float));
    }
    const auto isFinite = [](float value) { return std::isfinite(value); };
    Require(std::all_of(tensor.values.begin(), tensor.values.end(), isFinite),
            name + " has weights that are not finite");
    return tensor;
}

TrainingManifest
ReadManifest(std::string_view text)
{
    const Json content = ParseObject(text);
    TrainingManifest manifest;
    manifest.format = GetCount(content, "format");
    if (manifest.format > NEWEST_FORMAT)
    {
        throw PolicyError("its format is " + std::to_string(manifest.format) +
                          ", and this release reads up to " + std::to_string(NEWEST_FORMAT) +
                          ": upgrade ns3sched");
    }
    const Json& settings = GetMember(content, "settings", Json::value_t::object);
    manifest.model = GetText(content, "model");
    manifest.network = GetText(settings, "network");
    const uint64_t width = GetCount(settings, "width");
    Require(width <= MAX_WIDTH, "its width is above " + std::to_string(MAX_WIDTH));
    manifest.width = width;
    manifest.finished = !content.contains("finished") || content["finished"] != false;
    return manifest;
}

TrainingCheckpoint
ReadCheckpoint(std::string_view bytes, uint64_t format)
{
    Require(bytes.size() >= sizeof(uint64_t), "it is cut short");
    const auto headerSize = ReadLittleEndian<uint64_t>(bytes);
    bytes.remove_prefix(sizeof(uint64_t));
    Require(headerSize <= bytes.size(), "it is cut short");
    Json tensors = ParseObject(bytes.substr(0, headerSize));
    const Json metadata = std::move(tensors["__metadata__"]);
    tensors.erase("__metadata__");
    const std::string_view data = bytes.substr(headerSize);
    auto parts = SplitData(tensors, data);
    if (format >= FIRST_FORMAT_WITH_CHECKSUM || metadata.contains("crc32"))
    {
        Require(metadata.contains("crc32"), "it has no checksum");
        Require(GetText(metadata, "crc32") == std::to_string(GetCrc32(data)),
                "its checksum does not match");
    }

    TrainingCheckpoint checkpoint;
    const std::string prefix = "network.";
    for (const auto& [name, part] : parts)
    {
        if (name.compare(0, prefix.size(), prefix) == 0)
        {
            checkpoint.network[name.substr(prefix.size())] = ReadWeights(name, tensors[name], part);
        }
    }
    Require(parts["progress"].size() >= sizeof(uint64_t), "it has no progress");
    checkpoint.steps = ReadLittleEndian<uint64_t>(parts["progress"]);
    return checkpoint;
}

} // namespace

TrainingManifest
TrainingManifest::Parse(std::string_view text)
{
    return ReportDamage<TrainingManifest>([&] { return ReadManifest(text); });
}

TrainingCheckpoint
TrainingCheckpoint::Parse(std::string_view bytes, uint64_t format)
{
    return ReportDamage<TrainingCheckpoint>([&] { return ReadCheckpoint(bytes, format); });
}

} // namespace ns3sched::policy
