// SPDX-License-Identifier: GPL-2.0-or-later

// The C functions that ns3sched/native_policy.py calls. That module checks the arrays' sizes.
// A function that can fail returns null, or else a message that lasts until the thread's next call.

#include "../policy-error.h"
#include "../policy-network.h"

#include <algorithm>
#include <numeric>

using namespace ns3sched::policy;

namespace
{

/// A network, with the weights that Python last gave it.
struct BoundNetwork
{
    Layout layout;
    std::vector<LayerShape> shapes;
    std::unique_ptr<PolicyNetwork> network;
    Weights weights;
    std::size_t mostShortlisted{0};
};

template <typename Work>
const char*
Attempt(Work work)
{
    thread_local std::string message;
    try
    {
        work();
        return nullptr;
    }
    catch (const std::exception& error)
    {
        message = error.what();
        return message.c_str();
    }
}

void
CheckCounts(const Layout& layout, const int64_t* counts, std::size_t decisions, std::size_t rows)
{
    const auto fits = [&](int64_t count) { return count >= 0 && count <= layout.rows; };
    if (!std::all_of(counts, counts + decisions, fits) ||
        static_cast<std::size_t>(std::accumulate(counts, counts + decisions, int64_t{0})) != rows)
    {
        throw PolicyError("the row counts must each be from 0 to " + std::to_string(layout.rows) +
                          ", and add up to the " + std::to_string(rows) + " rows");
    }
}

} // namespace

extern "C"
{

    bool ns3sched_is_built_in(const char* model, const char* network)
    {
        const NetworkKind* kind = FindNetwork(model, network);
        return kind != nullptr && kind->getShapes != nullptr;
    }

    /// Begins a network. The fields and constants of its layout follow, and then ns3sched_build.
    void* ns3sched_new(const char* model,
                       int64_t slotNs,
                       int64_t packets,
                       uint32_t links,
                       uint32_t actions,
                       uint32_t rows)
    {
        return new BoundNetwork{{model, slotNs, packets, links, actions, rows, {}, {}, {}},
                                {},
                                {},
                                {}};
    }

    void ns3sched_delete(void* handle)
    {
        delete static_cast<BoundNetwork*>(handle);
    }

    void ns3sched_add_field(void* handle, bool ofRows, const char* name)
    {
        Layout& layout = static_cast<BoundNetwork*>(handle)->layout;
        (ofRows ? layout.rowFields : layout.headerFields).push_back({name});
    }

    void ns3sched_add_constant(void* handle,
                               const char* name,
                               const double* values,
                               std::size_t count,
                               const uint64_t* shape,
                               std::size_t axes)
    {
        Layout& layout = static_cast<BoundNetwork*>(handle)->layout;
        layout.constants[name] = {{values, values + count}, {shape, shape + axes}};
    }

    /// \param sizes takes those of the summary and of a row, the number of layers, and the most
    /// rows in a shortlist
    const char* ns3sched_build(void* handle,
                               const char* network,
                               std::size_t width,
                               std::size_t* sizes)
    {
        auto& bound = *static_cast<BoundNetwork*>(handle);
        return Attempt([&] {
            const NetworkKind& kind = GetNetwork(bound.layout.model, network);
            bound.network = kind.make(bound.layout);
            bound.shapes = kind.GetShapes(bound.layout, width);
            bound.mostShortlisted = sizes[3] = kind.mostShortlisted;
            sizes[0] = bound.network->GetSummarySize();
            sizes[1] = bound.network->GetRowSize();
            sizes[2] = bound.shapes.size();
        });
    }

    /// \param shape takes the layer's outputs and inputs \return its name
    const char* ns3sched_describe_layer(void* handle, std::size_t index, std::size_t* shape)
    {
        const LayerShape& layer = static_cast<BoundNetwork*>(handle)->shapes[index];
        shape[0] = layer.outputs;
        shape[1] = layer.inputs;
        return layer.name.c_str();
    }

    /// \param values each layer's weight and then its bias, end to end
    const char* ns3sched_load(void* handle, const float* values)
    {
        auto& bound = *static_cast<BoundNetwork*>(handle);
        return Attempt([&] { bound.weights = UnpackWeights(bound.shapes, values); });
    }

    /**
     * \param counts of each decision's rows, to become those of its encoded rows
     * \param choices if the network shortlists, zeros for each decision's action 0 and rows, to
     * become the actions that they stand for
     */
    const char* ns3sched_encode(void* handle,
                                std::size_t decisions,
                                std::size_t rowCount,
                                const float* headers,
                                const float* rows,
                                int64_t* counts,
                                float* summaries,
                                float* outlooks,
                                float* encodedRows,
                                int64_t* choices)
    {
        auto& bound = *static_cast<BoundNetwork*>(handle);
        return Attempt([&] {
            CheckCounts(bound.layout, counts, decisions, rowCount);
            for (std::size_t decision = 0; decision < decisions; ++decision)
            {
                const auto count = static_cast<std::size_t>(counts[decision]);
                outlooks[decision] =
                    bound.network->Encode({headers, rows, count, nullptr}, summaries, encodedRows);
                headers += bound.layout.headerFields.size();
                rows += count * bound.layout.rowFields.size();
                summaries += bound.network->GetSummarySize();
                if (const auto* places = bound.network->GetShortlist())
                {
                    std::transform(places->begin(), places->end(), choices + 1, [](uint32_t place) {
                        return place + 1;
                    });
                    choices += 1 + bound.mostShortlisted;
                    counts[decision] = static_cast<int64_t>(places->size());
                }
                encodedRows += counts[decision] * bound.network->GetRowSize();
            }
        });
    }

    /**
     * \param columns of the masks and the scores: at least the actions that exist in any decision
     * \param counts null if the network reads no rows
     * \param forbidden the score of an action that is not allowed
     */
    const char* ns3sched_assess(void* handle,
                                std::size_t decisions,
                                std::size_t rowCount,
                                std::size_t columns,
                                const float* summaries,
                                const float* rows,
                                const int64_t* counts,
                                const uint8_t* masks,
                                float forbidden,
                                float* scores,
                                float* values)
    {
        auto& bound = *static_cast<BoundNetwork*>(handle);
        return Attempt([&] {
            if (bound.weights.empty())
            {
                throw PolicyError("the network has no weights yet: load them first");
            }
            if (counts != nullptr)
            {
                CheckCounts(bound.layout, counts, decisions, rowCount);
            }
            std::fill_n(scores, decisions * columns, forbidden);
            for (std::size_t decision = 0; decision < decisions; ++decision)
            {
                const auto count =
                    static_cast<std::size_t>(counts != nullptr ? counts[decision] : 0);
                if (bound.network->CountActions(count) > columns)
                {
                    throw PolicyError("the masks have too few columns for the actions");
                }
                const Features features{summaries, rows, count};
                bound.network->Assess(bound.weights, features, masks, scores, values + decision);
                summaries += bound.network->GetSummarySize();
                rows += count * bound.network->GetRowSize();
                masks += columns;
                scores += columns;
            }
        });
    }

} // extern "C"
