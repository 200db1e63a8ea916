// SPDX-License-Identifier: GPL-2.0-or-later

#include "row-network.h"

#include "policy-error.h"

#include <algorithm>

namespace ns3sched::policy
{

namespace
{

enum Layer
{
    EMBED_FIRST,
    EMBED_SECOND,
    POOL,
    OWN_PART,
    CONTEXT_PART,
    SEND_HEAD,
    OVERVIEW,
    WAIT_HEAD,
    VALUE_HEAD
};

} // namespace

std::vector<LayerShape>
RowNetwork::GetShapes(const Sizes& sizes, std::size_t width)
{
    return {{"embed.0", sizes.row, width},
            {"embed.2", width, width},
            {"pool.0", width + sizes.summary, width},
            {"own_part", width, width},
            {"context_part", width, width},
            {"send_head", width, sizes.actionsARow + (sizes.kindred > 0 ? 1 : 0)},
            {"overview.0", width, width},
            {"wait_head", width, 1},
            {"value_head", width, 1}};
}

RowNetwork::RowNetwork(const Layout& layout, const Sizes& sizes)
    : m_sizes(sizes)
{
    if (layout.actions != 1 + layout.rows * sizes.actionsARow)
    {
        throw PolicyError("a " + layout.model + " has one action that waits, and " +
                          std::to_string(sizes.actionsARow) + " for each row");
    }
}

void
RowNetwork::Assess(const Weights& weights,
                   const Features& features,
                   const uint8_t* mask,
                   float* scores,
                   float* value)
{
    constexpr auto RELU = DenseLayer::Activation::RELU;
    const std::size_t count = features.rowCount;
    const std::size_t width = weights[EMBED_FIRST].GetNOutputs();
    const std::size_t stride = weights[EMBED_FIRST].GetStride();
    float* const hidden = m_hidden.Reserve(count * stride);
    float* const embedded = m_embedded.Reserve(count * stride);
    float* const context = m_whole.Reserve(4 * stride + m_sizes.summary);
    float* const shift = context + stride;
    float* const overview = shift + stride;
    float* const pooled = overview + stride;

    weights[EMBED_FIRST].Apply({features.rows, count, m_sizes.row}, hidden, RELU);
    weights[EMBED_SECOND].Apply({hidden, count, stride}, embedded, RELU);
    // Between a sum, which grows without bound in overload, and a mean, which hides the length.
    const float scale = 1 / std::sqrt(static_cast<float>(std::max<std::size_t>(count, 1)));
    SumRows({embedded, count, stride}, scale, pooled);
    std::copy_n(features.summary, m_sizes.summary, pooled + width);
    weights[POOL].Apply({pooled}, context, RELU);
    weights[CONTEXT_PART].Apply({context}, shift, DenseLayer::Activation::NONE);
    weights[OVERVIEW].Apply({context}, overview, RELU);

    // Only the rows with an allowed action need scores, so they move to the front.
    std::size_t* const allowed = m_allowed.Reserve(count);
    std::size_t allowedCount = 0;
    for (std::size_t place = 0; place < count; ++place)
    {
        const uint8_t* const flags = mask + 1 + place * m_sizes.actionsARow;
        if (std::none_of(flags, flags + m_sizes.actionsARow, [](uint8_t flag) {
                return flag != 0;
            }))
        {
            continue;
        }
        if (allowedCount < place)
        {
            std::copy_n(embedded + place * stride, stride, embedded + allowedCount * stride);
        }
        allowed[allowedCount++] = 1 + place * m_sizes.actionsARow;
    }
    weights[OWN_PART].Apply({embedded, allowedCount, stride}, hidden, RELU, shift);
    for (std::size_t index = 0; index < allowedCount; ++index)
    {
        const float* const row = hidden + index * stride;
        const float shared =
            m_sizes.kindred > 0 ? weights[SEND_HEAD].GetOutput(m_sizes.actionsARow, row) : 0;
        for (std::size_t own = 0; own < m_sizes.actionsARow; ++own)
        {
            if (mask[allowed[index] + own] != 0)
            {
                scores[allowed[index] + own] =
                    weights[SEND_HEAD].GetOutput(own, row) + (own < m_sizes.kindred ? shared : 0);
            }
        }
    }
    if (mask[0] != 0)
    {
        scores[0] = weights[WAIT_HEAD].GetOutput(0, overview);
    }
    if (value != nullptr)
    {
        *value = weights[VALUE_HEAD].GetOutput(0, overview);
    }
}

} // namespace ns3sched::policy
