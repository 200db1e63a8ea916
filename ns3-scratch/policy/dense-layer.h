// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DENSE_LAYER_H
#define NS3SCHED_DENSE_LAYER_H

#include "policy-math.h"

#include <string>

namespace ns3sched::policy
{

/// A layer as torch stores it: the tensors NAME.weight [outputs, inputs] and NAME.bias [outputs].
struct LayerShape
{
    std::string name;
    std::size_t inputs;
    std::size_t outputs;
};

/// Vectors that lie a fixed number of floats apart.
struct Rows
{
    const float* first;
    std::size_t count{1};
    std::size_t stride{0};
};

/// A linear layer. Every sum has a fixed order, so that all processors give the same bits.
class DenseLayer
{
  public:
    enum class Activation
    {
        NONE,
        RELU
    };

    /// What each input adds to a block of outputs.
    struct alignas(64) Block
    {
        float values[BLOCK_FLOATS];
    };

    DenseLayer(const LayerShape& shape, const float* weight, const float* bias);

    std::size_t GetNOutputs() const
    {
        return m_outputs;
    }

    /// The floats from one row of outputs to the next. Those beyond the outputs are 0.
    std::size_t GetStride() const
    {
        return PadToBlocks(m_outputs);
    }

    /// \param shift null, or a row of outputs to add to every row before the activation
    void Apply(const Rows& inputs,
               float* outputs,
               Activation activation,
               const float* shift = nullptr) const;

    /// One output alone, which is faster for a layer that has only a few.
    float GetOutput(std::size_t output, const float* inputs) const;

  private:
    std::size_t m_inputs;
    std::size_t m_outputs;
    std::vector<float> m_weight;
    std::vector<Block> m_blocks; ///< for each block of outputs: the bias, then one for each input
};

/// Adds up rows of a layer's outputs, and scales the sum.
void SumRows(const Rows& rows, float scale, float* sum);

} // namespace ns3sched::policy

#endif // NS3SCHED_DENSE_LAYER_H
