// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_ROW_NETWORK_H
#define NS3SCHED_ROW_NETWORK_H

#include "policy-network.h"

namespace ns3sched::policy
{

/// Embeds each row. Their sum is the context of each row's scores, of action 0 and of the value. A
/// subclass gives the features.
class RowNetwork : public PolicyNetwork
{
  public:
    struct Sizes
    {
        std::size_t summary;
        std::size_t row;
        std::size_t actionsARow;
        std::size_t kindred{0}; ///< how many of those, from the first, share a further output
        std::size_t mostShortlisted{0};
    };

    static std::vector<LayerShape> GetShapes(const Sizes& sizes, std::size_t width);

    /// \throws PolicyError unless the layout has action 0, and then each row's
    RowNetwork(const Layout& layout, const Sizes& sizes);

    std::size_t GetSummarySize() const final
    {
        return m_sizes.summary;
    }

    std::size_t GetRowSize() const final
    {
        return m_sizes.row;
    }

    std::size_t CountActions(std::size_t rowCount) const final
    {
        return 1 + rowCount * m_sizes.actionsARow;
    }

    void Assess(const Weights& weights,
                const Features& features,
                const uint8_t* mask,
                float* scores,
                float* value) final;

  private:
    Sizes m_sizes;
    Scratch<float> m_hidden;
    Scratch<float> m_embedded;
    Scratch<float> m_whole;
    Scratch<std::size_t> m_allowed;
};

/// The kind of a RowNetwork that is made from a layout, and states its SIZES.
template <typename Network>
constexpr NetworkKind ROW_KIND{
    [](std::size_t width) { return RowNetwork::GetShapes(Network::SIZES, width); },
    [](const Layout& layout) -> std::unique_ptr<PolicyNetwork> {
        return std::make_unique<Network>(layout);
    },
    Network::SIZES.mostShortlisted};

} // namespace ns3sched::policy

#endif // NS3SCHED_ROW_NETWORK_H
