// SPDX-License-Identifier: GPL-2.0-or-later

#include "dense-layer.h"

#include "policy-lanes.h"

namespace ns3sched::policy
{
namespace
{

struct DenseKernel
{
    /// With two rows, eight sums: enough to hide an addition's delay, and they stay in registers.
    static constexpr std::size_t SUMS = 4;

    const DenseLayer::Block* blocks;
    std::size_t inputCount;
    std::size_t stride;
    const Rows& inputs;
    float* outputs;
    bool relu;
    const float* shift;

    template <typename Lanes>
    NS3SCHED_KERNEL void Run() const
    {
        for (std::size_t column = 0; column < stride; column += SUMS * LANE_COUNT<Lanes>)
        {
            std::size_t row = 0;
            for (; row + 2 <= inputs.count; row += 2)
            {
                Fill<Lanes, 2>(row, column);
            }
            if (row < inputs.count)
            {
                Fill<Lanes, 1>(row, column);
            }
        }
    }

    /// Works out SUMS lanes of outputs, for ROWS rows.
    template <typename Lanes, std::size_t ROWS>
    NS3SCHED_KERNEL void Fill(std::size_t row, std::size_t column) const
    {
        constexpr std::size_t LANES = LANE_COUNT<Lanes>;
        const DenseLayer::Block* block = blocks + column / BLOCK_FLOATS * (inputCount + 1);
        const std::size_t first = column % BLOCK_FLOATS;
        const float* from = inputs.first + row * inputs.stride;
        Lanes sums[ROWS * SUMS];
#pragma GCC unroll 8
        for (std::size_t sum = 0; sum < ROWS * SUMS; ++sum)
        {
            Lanes bias;
            LoadLanes(bias, block->values + first + sum % SUMS * LANES);
            sums[sum] = bias;
        }
        for (std::size_t input = 0; input < inputCount; ++input)
        {
            ++block;
#pragma GCC unroll 8
            for (std::size_t sum = 0; sum < ROWS * SUMS; ++sum)
            {
                Lanes weights;
                LoadLanes(weights, block->values + first + sum % SUMS * LANES);
                sums[sum] += weights * from[sum / SUMS * inputs.stride + input];
            }
        }
        float* to = outputs + row * stride + column;
        const DenseKernel self = *this; // or each store would make the compiler read it again
#pragma GCC unroll 8
        for (std::size_t sum = 0; sum < ROWS * SUMS; ++sum)
        {
            Lanes result = sums[sum];
            if (self.shift != nullptr)
            {
                Lanes more;
                LoadLanes(more, self.shift + column + sum % SUMS * LANES);
                result += more;
            }
            if (self.relu)
            {
                result = result > 0 ? result : Lanes{};
            }
            StoreLanes(result, to + sum / SUMS * self.stride + sum % SUMS * LANES);
        }
    }
};

struct SumKernel
{
    const Rows& rows;
    float scale;
    float* sum;

    template <typename Lanes>
    NS3SCHED_KERNEL void Run() const
    {
        for (std::size_t column = 0; column < rows.stride; column += LANE_COUNT<Lanes>)
        {
            Lanes total{};
            for (std::size_t row = 0; row < rows.count; ++row)
            {
                Lanes values;
                LoadLanes(values, rows.first + row * rows.stride + column);
                total += values;
            }
            total *= scale;
            StoreLanes(total, sum + column);
        }
    }
};

} // namespace

DenseLayer::DenseLayer(const LayerShape& shape, const float* weight, const float* bias)
    : m_inputs(shape.inputs),
      m_outputs(shape.outputs),
      m_weight(weight, weight + m_inputs * m_outputs),
      m_blocks(GetStride() / BLOCK_FLOATS * (m_inputs + 1))
{
    for (std::size_t output = 0; output < m_outputs; ++output)
    {
        Block* blocks = &m_blocks[output / BLOCK_FLOATS * (m_inputs + 1)];
        blocks[0].values[output % BLOCK_FLOATS] = bias[output];
        for (std::size_t input = 0; input < m_inputs; ++input)
        {
            blocks[input + 1].values[output % BLOCK_FLOATS] = weight[output * m_inputs + input];
        }
    }
}

void
DenseLayer::Apply(const Rows& inputs,
                  float* outputs,
                  Activation activation,
                  const float* shift) const
{
    const bool relu = activation == Activation::RELU;
    RunKernel(DenseKernel{m_blocks.data(), m_inputs, GetStride(), inputs, outputs, relu, shift});
}

float
DenseLayer::GetOutput(std::size_t output, const float* inputs) const
{
    // Narrow lanes on every processor, since here the lanes do meet.
    constexpr std::size_t LANES = LANE_COUNT<NarrowLanes>;
    const float* weight = &m_weight[output * m_inputs];
    NarrowLanes sums{};
    std::size_t input = 0;
    for (; input + LANES <= m_inputs; input += LANES)
    {
        NarrowLanes weights;
        NarrowLanes values;
        LoadLanes(weights, weight + input);
        LoadLanes(values, inputs + input);
        sums += weights * values;
    }
    float sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; input < m_inputs; ++input)
    {
        sum += weight[input] * inputs[input];
    }
    return sum + m_blocks[output / BLOCK_FLOATS * (m_inputs + 1)].values[output % BLOCK_FLOATS];
}

void
SumRows(const Rows& rows, float scale, float* sum)
{
    RunKernel(SumKernel{rows, scale, sum});
}

} // namespace ns3sched::policy
