// SPDX-License-Identifier: GPL-2.0-or-later

#include "policy-network.h"
#include "streams-features.h"

#include <algorithm>

namespace ns3sched::policy
{
namespace
{

/**
 * Gives each stream a score for routing to it, and a price for its bits.
 *
 * An action's score is its queue's routing score plus the price of all that it would carry. The
 * weights therefore depend neither on the number of streams nor on the splits.
 */
class StreamsNetwork : public PolicyNetwork
{
  public:
    enum Layer
    {
        EMBED,
        OWN_PART,
        CONTEXT_PART,
        REFINE,
        STREAM_HEAD,
        VALUE_HEAD
    };

    /// An actor's prices are positive, and large enough to tell splits apart at once.
    enum class Scores
    {
        Q_VALUES,
        LOGITS
    };

    static std::vector<LayerShape> GetShapes(std::size_t width)
    {
        return {{"embed.0", StreamsEncoder::STREAM_SIZE - StreamsEncoder::RAW_SIZE, width},
                {"own_part", width, width},
                {"context_part", width, width},
                {"refine.1", width, width},
                {"stream_head", width, 2},
                {"value_head", width, 1}};
    }

    template <Scores SCORES>
    static std::unique_ptr<PolicyNetwork> Make(const Layout& layout)
    {
        return std::make_unique<StreamsNetwork>(layout, SCORES);
    }

    StreamsNetwork(const Layout& layout, Scores scores)
        : m_encoder(layout),
          m_scores(scores),
          m_streams(layout.rows),
          m_splits(layout.actions / layout.rows)
    {
    }

    std::size_t GetSummarySize() const override
    {
        return m_streams * StreamsEncoder::STREAM_SIZE;
    }

    std::size_t GetRowSize() const override
    {
        return 0;
    }

    std::size_t CountActions(std::size_t /* rowCount */) const override
    {
        return m_streams * m_splits;
    }

    float Encode(const Observation& observation, float* summary, float* /* rows */) override
    {
        m_encoder.Encode(observation, summary);
        return 0;
    }

    void Assess(const Weights& weights,
                const Features& features,
                const uint8_t* mask,
                float* scores,
                float* value) override;

  private:
    static constexpr float LOGITS_PER_SHARE = 20;

    void ScoreActions(const float* summary,
                      const float* routing,
                      const float* prices,
                      const uint8_t* mask,
                      float* scores);

    StreamsEncoder m_encoder;
    Scores m_scores;
    std::size_t m_streams;
    std::size_t m_splits;
    Scratch<float> m_layers;
    Scratch<float> m_routing;
    Scratch<float> m_prices;
    Scratch<float> m_byLevel;
    Scratch<float> m_bySplit;
};

void
StreamsNetwork::Assess(const Weights& weights,
                       const Features& features,
                       const uint8_t* mask,
                       float* scores,
                       float* value)
{
    constexpr auto RELU = DenseLayer::Activation::RELU;
    const std::size_t stride = weights[EMBED].GetStride();
    float* const embedded = m_layers.Reserve((3 * m_streams + 2) * stride);
    float* const hidden = embedded + m_streams * stride;
    float* const compared = hidden + m_streams * stride;
    float* const mean = compared + m_streams * stride;
    float* const shift = mean + stride;
    const float each = 1 / static_cast<float>(m_streams);

    const float* inputs = features.summary + StreamsEncoder::RAW_SIZE;
    weights[EMBED].Apply({inputs, m_streams, StreamsEncoder::STREAM_SIZE}, embedded, RELU);
    SumRows({embedded, m_streams, stride}, each, mean);
    weights[CONTEXT_PART].Apply({mean}, shift, DenseLayer::Activation::NONE);
    weights[OWN_PART].Apply({embedded, m_streams, stride}, hidden, RELU, shift);
    weights[REFINE].Apply({hidden, m_streams, stride}, compared, RELU);

    float* const routing = m_routing.Reserve(m_streams);
    float* const prices = m_prices.Reserve(m_streams);
    for (std::size_t stream = 0; stream < m_streams; ++stream)
    {
        routing[stream] = weights[STREAM_HEAD].GetOutput(0, compared + stream * stride);
        prices[stream] = weights[STREAM_HEAD].GetOutput(1, compared + stream * stride);
    }
    if (m_scores == Scores::LOGITS)
    {
        Softplus(prices, m_streams);
        std::for_each(prices, prices + m_streams, [](float& price) { price *= LOGITS_PER_SHARE; });
    }
    ScoreActions(features.summary, routing, prices, mask, scores);
    if (value != nullptr)
    {
        SumRows({compared, m_streams, stride}, each, mean);
        *value = weights[VALUE_HEAD].GetOutput(0, mean);
    }
}

void
StreamsNetwork::ScoreActions(const float* summary,
                             const float* routing,
                             const float* prices,
                             const uint8_t* mask,
                             float* scores)
{
    // Splits that carry the same must tie exactly, so each takes the same terms in the same order.
    const std::vector<float>& served = m_encoder.GetServed();
    const std::size_t levels = served.size();
    float* const carrying = m_byLevel.Reserve((m_streams + 1) * levels);
    float* const joining = carrying + levels;
    float* const bySplit = m_bySplit.Reserve(m_splits);
    std::fill_n(bySplit, m_splits, 0.F);
    const uint32_t* const levelOf = m_encoder.GetLevels().data();
    for (std::size_t stream = 0; stream < m_streams; ++stream)
    {
        const float* raw = summary + stream * StreamsEncoder::STREAM_SIZE;
        const float backlog = raw[StreamsEncoder::BACKLOG];
        const float joined = backlog + raw[StreamsEncoder::ARRIVING];
        const float mostServed = raw[StreamsEncoder::MOST_SERVED];
        for (std::size_t level = 0; level < levels; ++level)
        {
            const float serves = served[level] * static_cast<float>(served[level] <= mostServed);
            const float carried = std::min(serves, backlog);
            const float extra = std::min(serves, joined) - carried;
            carrying[level] = prices[stream] * carried;
            joining[stream * levels + level] = routing[stream] + prices[stream] * extra;
        }
        for (std::size_t split = 0; split < m_splits; ++split)
        {
            bySplit[split] += carrying[levelOf[stream * m_splits + split]];
        }
    }
    for (std::size_t stream = 0, action = 0; stream < m_streams; ++stream)
    {
        for (std::size_t split = 0; split < m_splits; ++split, ++action)
        {
            if (mask[action] != 0)
            {
                scores[action] = bySplit[split] + joining[stream * levels + levelOf[action]];
            }
        }
    }
}

const NetworkRegistration g_streamsValues("streams",
                                          "shared",
                                          {StreamsNetwork::GetShapes,
                                           StreamsNetwork::Make<StreamsNetwork::Scores::Q_VALUES>});
const NetworkRegistration g_streamsActor("streams",
                                         "shared-actor",
                                         {StreamsNetwork::GetShapes,
                                          StreamsNetwork::Make<StreamsNetwork::Scores::LOGITS>});

} // namespace

} // namespace ns3sched::policy
