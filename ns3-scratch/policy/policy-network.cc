// SPDX-License-Identifier: GPL-2.0-or-later

#include "policy-network.h"

#include "policy-error.h"

namespace ns3sched::policy
{
namespace
{

using Registry = std::map<std::pair<std::string, std::string>, NetworkKind>;

Registry&
GetRegistry()
{
    static Registry registry;
    return registry;
}

} // namespace

NetworkRegistration::NetworkRegistration(const std::string& model,
                                         const std::string& network,
                                         NetworkKind kind)
{
    GetRegistry()[{model, network}] = kind;
}

const NetworkKind*
FindNetwork(const std::string& model, const std::string& network)
{
    const auto found = GetRegistry().find({model, network});
    return found == GetRegistry().end() ? nullptr : &found->second;
}

const NetworkKind&
GetNetwork(const std::string& model, const std::string& network)
{
    const NetworkKind* kind = FindNetwork(model, network);
    if (kind == nullptr)
    {
        throw PolicyError("the " + model + " model has no built-in network '" + network + "'");
    }
    return *kind;
}

Weights
UnpackWeights(const std::vector<LayerShape>& shapes, const float* values)
{
    Weights weights;
    weights.reserve(shapes.size());
    for (const LayerShape& shape : shapes)
    {
        const float* bias = values + shape.outputs * shape.inputs;
        weights.emplace_back(shape, values, bias);
        values = bias + shape.outputs;
    }
    return weights;
}

} // namespace ns3sched::policy
