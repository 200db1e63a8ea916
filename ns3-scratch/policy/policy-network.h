// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_POLICY_NETWORK_H
#define NS3SCHED_POLICY_NETWORK_H

#include "dense-layer.h"
#include "observation-layout.h"

#include <memory>

namespace ns3sched::policy
{

/// What a network is told about one decision.
struct Features
{
    const float* summary; ///< the part of fixed size
    const float* rows;    ///< one for each of the observation's, if the network reads rows
    std::size_t rowCount;
};

/// A network's layers, in the order of its NetworkKind's shapes.
using Weights = std::vector<DenseLayer>;

/**
 * The features and the forward pass of a kind of network, fitted to one layout.
 *
 * It holds working memory, so it serves one thread at a time. No row count may exceed the layout's.
 */
class PolicyNetwork
{
  public:
    virtual ~PolicyNetwork() = default;

    virtual std::size_t GetSummarySize() const = 0;

    /// The features of each row, or 0 if all are in the summary.
    virtual std::size_t GetRowSize() const = 0;

    /// How many actions, from the first, exist when an observation has this many rows.
    virtual std::size_t CountActions(std::size_t rowCount) const = 0;

    /**
     * Writes the features. Nothing in them is learned, and the mask plays no part.
     *
     * \return the outlook: the reward that is already certain to come
     */
    virtual float Encode(const Observation& observation, float* summary, float* rows) = 0;

    /**
     * A network may describe and score only some of the rows, which then have one action each.
     *
     * \return the places of those that Encode last chose, in order; null if it takes all
     */
    virtual const std::vector<uint32_t>* GetShortlist() const
    {
        return nullptr;
    }

    /**
     * \param scores takes the score of each existing action that the mask allows
     * \param value takes the decision's value, unless it is null
     */
    virtual void Assess(const Weights& weights,
                        const Features& features,
                        const uint8_t* mask,
                        float* scores,
                        float* value) = 0;
};

/// What a training folder's model and network name stand for.
struct NetworkKind
{
    /// Null if the layers depend on the layout. Such a network plays only while it trains.
    std::vector<LayerShape> (*getShapes)(std::size_t width);
    std::unique_ptr<PolicyNetwork> (*make)(const Layout& layout);
    std::size_t mostShortlisted{0}; ///< 0 if it takes all rows
    std::vector<LayerShape> (*getShapesFor)(const Layout& layout, std::size_t width){nullptr};

    std::vector<LayerShape> GetShapes(const Layout& layout, std::size_t width) const
    {
        return getShapes != nullptr ? getShapes(width) : getShapesFor(layout, width);
    }
};

/// \param values each layer's weight and then its bias, end to end
Weights UnpackWeights(const std::vector<LayerShape>& shapes, const float* values);

/// A static one of these, in a network's own file, makes the network known.
struct NetworkRegistration
{
    NetworkRegistration(const std::string& model, const std::string& network, NetworkKind kind);
};

/// \return null if no such network is built in
const NetworkKind* FindNetwork(const std::string& model, const std::string& network);

/// As FindNetwork. \throws PolicyError if there is none
const NetworkKind& GetNetwork(const std::string& model, const std::string& network);

} // namespace ns3sched::policy

#endif // NS3SCHED_POLICY_NETWORK_H
