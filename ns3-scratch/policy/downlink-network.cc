// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-features.h"
#include "policy-error.h"
#include "policy-network.h"

#include <algorithm>

namespace ns3sched::policy
{
namespace
{

/// Embeds each packet. Their sum is the context of each packet's score, of waiting and of the
/// value.
class DownlinkNetwork : public PolicyNetwork
{
  public:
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

    static constexpr std::size_t CountRowFeatures(bool readsClasses)
    {
        return DownlinkEncoder::ROW_SIZE + (readsClasses ? DownlinkEncoder::CLASS_FEATURES : 0);
    }

    template <bool READS_CLASSES>
    static std::vector<LayerShape> GetShapes(std::size_t width)
    {
        return {{"embed.0", CountRowFeatures(READS_CLASSES), width},
                {"embed.2", width, width},
                {"pool.0", width + DownlinkEncoder::SUMMARY_SIZE, width},
                {"own_part", width, width},
                {"context_part", width, width},
                {"send_head", width, 1},
                {"overview.0", width, width},
                {"wait_head", width, 1},
                {"value_head", width, 1}};
    }

    template <bool READS_CLASSES>
    static std::unique_ptr<PolicyNetwork> Make(const Layout& layout)
    {
        if (layout.actions != std::size_t{layout.rows} + 1)
        {
            throw PolicyError("a downlink has an action for each row, and one that waits");
        }
        return std::make_unique<DownlinkNetwork>(layout, READS_CLASSES);
    }

    DownlinkNetwork(const Layout& layout, bool readsClasses)
        : m_encoder(layout, readsClasses),
          m_rowSize(CountRowFeatures(readsClasses))
    {
    }

    std::size_t GetSummarySize() const override
    {
        return DownlinkEncoder::SUMMARY_SIZE;
    }

    std::size_t GetRowSize() const override
    {
        return m_rowSize;
    }

    std::size_t CountActions(std::size_t rowCount) const override
    {
        return rowCount + 1;
    }

    float Encode(const Observation& observation, float* summary, float* rows) override
    {
        return m_encoder.Encode(observation, summary, rows);
    }

    void Assess(const Weights& weights,
                const Features& features,
                const uint8_t* mask,
                float* scores,
                float* value) override;

  private:
    DownlinkEncoder m_encoder;
    std::size_t m_rowSize;
    Scratch<float> m_hidden;
    Scratch<float> m_embedded;
    Scratch<float> m_whole;
    Scratch<std::size_t> m_allowed;
};

void
DownlinkNetwork::Assess(const Weights& weights,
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
    float* const context = m_whole.Reserve(4 * stride + DownlinkEncoder::SUMMARY_SIZE);
    float* const shift = context + stride;
    float* const overview = shift + stride;
    float* const pooled = overview + stride;

    weights[EMBED_FIRST].Apply({features.rows, count, m_rowSize}, hidden, RELU);
    weights[EMBED_SECOND].Apply({hidden, count, stride}, embedded, RELU);
    // Between a sum, which grows without bound in overload, and a mean, which hides the length.
    const float scale = 1 / std::sqrt(static_cast<float>(std::max<std::size_t>(count, 1)));
    SumRows({embedded, count, stride}, scale, pooled);
    std::copy_n(features.summary, DownlinkEncoder::SUMMARY_SIZE, pooled + width);
    weights[POOL].Apply({pooled}, context, RELU);
    weights[CONTEXT_PART].Apply({context}, shift, DenseLayer::Activation::NONE);
    weights[OVERVIEW].Apply({context}, overview, RELU);

    // Only the packets that may be sent need a score, so they move to the front.
    std::size_t* const allowed = m_allowed.Reserve(count);
    std::size_t allowedCount = 0;
    for (std::size_t place = 0; place < count; ++place)
    {
        if (mask[place + 1] == 0)
        {
            continue;
        }
        if (allowedCount < place)
        {
            std::copy_n(embedded + place * stride, stride, embedded + allowedCount * stride);
        }
        allowed[allowedCount++] = place + 1;
    }
    weights[OWN_PART].Apply({embedded, allowedCount, stride}, hidden, RELU, shift);
    for (std::size_t index = 0; index < allowedCount; ++index)
    {
        scores[allowed[index]] = weights[SEND_HEAD].GetOutput(0, hidden + index * stride);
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

constexpr NetworkKind DOWNLINK_KIND{DownlinkNetwork::GetShapes<false>,
                                    DownlinkNetwork::Make<false>};
const NetworkRegistration g_downlinkValues("downlink", "shared", DOWNLINK_KIND);
const NetworkRegistration g_downlinkActor("downlink", "shared-actor", DOWNLINK_KIND);
const NetworkRegistration g_downlinkClasses("downlink",
                                            "classes",
                                            {DownlinkNetwork::GetShapes<true>,
                                             DownlinkNetwork::Make<true>});

} // namespace

} // namespace ns3sched::policy
