// SPDX-License-Identifier: GPL-2.0-or-later

#include "trained-policy.h"

#include "training-files.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace ns3sched::policy
{
namespace
{

std::string
ReadFile(const std::string& folder, const std::string& name, const std::string& advice)
{
    const auto path = std::filesystem::path(folder) / name;
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error) && error != std::errc::permission_denied)
    {
        throw PolicyError(folder + " has no " + name + ": " + advice);
    }
    const std::ifstream file(path, std::ios::binary);
    if (!file)
    {
        throw PolicyError(folder + ": cannot read " + name);
    }
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

Weights
ArrangeWeights(const std::vector<LayerShape>& shapes, const TrainingCheckpoint& checkpoint)
{
    const std::string misfit = "the weights are not those of the network that it describes: ";
    const auto find = [&](const std::string& name, const std::vector<uint64_t>& shape) {
        const auto found = checkpoint.network.find(name);
        if (found == checkpoint.network.end() || found->second.shape != shape)
        {
            throw PolicyError(misfit + name + " is missing, or has another shape");
        }
        return found->second.values.data();
    };
    Weights weights;
    for (const LayerShape& shape : shapes)
    {
        const float* weight = find(shape.name + ".weight", {shape.outputs, shape.inputs});
        weights.emplace_back(shape, weight, find(shape.name + ".bias", {shape.outputs}));
    }
    if (checkpoint.network.size() != 2 * shapes.size())
    {
        throw PolicyError(misfit + "there are too many");
    }
    return weights;
}

} // namespace

std::shared_ptr<const TrainedAgent>
TrainedAgent::Load(const std::string& folder)
{
    const auto manifest = ReadFile(folder, TrainingManifest::FILE_NAME, "it is no training folder");
    const auto checkpoint =
        ReadFile(folder, TrainingCheckpoint::FILE_NAME, "its training has saved no weights");
    return Parse(folder, manifest, checkpoint);
}

std::shared_ptr<const TrainedAgent>
TrainedAgent::Parse(const std::string& name,
                    std::string_view manifestText,
                    std::string_view checkpointBytes)
{
    try
    {
        return std::shared_ptr<const TrainedAgent>(
            new TrainedAgent(name, manifestText, checkpointBytes));
    }
    catch (const PolicyError& error)
    {
        throw PolicyError(name + ": " + error.what());
    }
}

TrainedAgent::TrainedAgent(std::string name,
                           std::string_view manifestText,
                           std::string_view checkpointBytes)
    : m_name(std::move(name))
{
    const auto manifest = TrainingManifest::Parse(manifestText);
    const NetworkKind* kind = FindNetwork(manifest.model, manifest.network);
    if (kind == nullptr)
    {
        throw PolicyError("the network '" + manifest.network + "' of the " + manifest.model +
                          " model is not built in: a paper preset, or a network of your own, "
                          "plays from Python");
    }
    const auto checkpoint = TrainingCheckpoint::Parse(checkpointBytes, manifest.format);
    m_model = manifest.model;
    m_finished = manifest.finished;
    m_steps = checkpoint.steps;
    m_kind = *kind;
    m_weights = ArrangeWeights(kind->getShapes(manifest.width), checkpoint);
}

TrainedPolicy::TrainedPolicy(std::shared_ptr<const TrainedAgent> agent, const Layout& layout)
    : m_agent(std::move(agent)),
      m_mostRows(layout.rows)
{
    try
    {
        if (layout.model != m_agent->m_model)
        {
            throw PolicyError("it was trained with model = " + m_agent->m_model +
                              ", and this scenario has " + layout.model);
        }
        m_network = m_agent->m_kind.make(layout);
    }
    catch (const PolicyError& error)
    {
        throw PolicyError(m_agent->m_name + " does not fit this scenario: " + error.what());
    }
    m_rowSize = m_network->GetRowSize();
    m_summary.resize(m_network->GetSummarySize());
}

uint32_t
TrainedPolicy::Act(const Observation& observation)
{
    const std::size_t rowCount = std::min(observation.rowCount, m_mostRows);
    const std::size_t actions = m_network->CountActions(rowCount);
    const uint8_t* const mask = observation.mask;
    const uint8_t* const end = mask + actions;
    const auto isAllowed = [](uint8_t flag) { return flag != 0; };
    const uint8_t* const first = std::find_if(mask, end, isAllowed);
    if (first == end)
    {
        return 0;
    }
    auto best = static_cast<uint32_t>(first - mask);
    if (std::none_of(first + 1, end, isAllowed))
    {
        return best;
    }

    float* const rows = m_rows.Reserve(rowCount * m_rowSize);
    float* const scores = m_scores.Reserve(actions);
    m_network->Encode({observation.header, observation.rows, rowCount, mask},
                      m_summary.data(),
                      rows);
    m_network->Assess(m_agent->m_weights,
                      {m_summary.data(), rows, rowCount},
                      mask,
                      scores,
                      nullptr);
    float highest = scores[best];
    for (uint32_t action = best + 1; action < actions; ++action)
    {
        const float score = mask[action] != 0 ? scores[action] : highest;
        best = score > highest ? action : best;
        highest = std::max(highest, score);
    }
    return best;
}

} // namespace ns3sched::policy
