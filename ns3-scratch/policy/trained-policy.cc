// SPDX-License-Identifier: GPL-2.0-or-later

#include "trained-policy.h"

#include "training-files.h"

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

ActionScorer
Fit(const std::string& name,
    const std::string& model,
    const NetworkKind& kind,
    const Layout& layout)
{
    try
    {
        if (layout.model != model)
        {
            throw PolicyError("it was trained with model = " + model + ", and this scenario has " +
                              layout.model);
        }
        return {kind, layout};
    }
    catch (const PolicyError& error)
    {
        throw PolicyError(name + " does not fit this scenario: " + error.what());
    }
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
    if (kind == nullptr || kind->getShapes == nullptr)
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
      m_scorer(Fit(m_agent->m_name, m_agent->m_model, m_agent->m_kind, layout))
{
}

uint32_t
TrainedPolicy::Act(const Observation& observation)
{
    return m_scorer.FindBest(m_agent->m_weights, observation);
}

} // namespace ns3sched::policy
