// SPDX-License-Identifier: GPL-2.0-or-later

#include "layout-lookup.h"
#include "policy-error.h"
#include "policy-network.h"

#include <algorithm>
#include <numeric>

namespace ns3sched::policy
{

namespace
{

/**
 * Roy and Gross's state and actor: four features and one score for each buffer place, user by user.
 *
 * The simulator numbers its actions by deadline. Occupied places map to those in order, and empty
 * places to the empty rows after them, which wait. So the paper's actions are a permutation of
 * actions 1 and up. The summary holds the state, and then the place that each action stands for.
 */
class PlaceNetwork : public PolicyNetwork
{
  public:
    static std::vector<LayerShape> GetShapes(const Layout& layout, std::size_t width)
    {
        return {{"actor.0", FEATURES * layout.rows, width},
                {"actor.2", width, width},
                {"actor.4", width, layout.rows}};
    }

    static std::unique_ptr<PolicyNetwork> Make(const Layout& layout)
    {
        return std::make_unique<PlaceNetwork>(layout);
    }

    explicit PlaceNetwork(const Layout& layout);

    std::size_t GetSummarySize() const override
    {
        return (FEATURES + 1) * m_places + 1;
    }

    std::size_t GetRowSize() const override
    {
        return 0;
    }

    std::size_t CountActions(std::size_t /* rowCount */) const override
    {
        return 1 + m_places;
    }

    float Encode(const Observation& observation, float* summary, float* rows) override;

    /// The paper has no masks and no action that waits. Its critic is in Python.
    void Assess(const Weights& weights,
                const Features& features,
                const uint8_t* mask,
                float* scores,
                float* value) override;

  private:
    static constexpr std::size_t FEATURES = 4;
    /// The paper does not say how it scales the slot number, which would saturate every unit.
    static constexpr double SLOTS_A_UNIT = 1000;

    std::size_t m_places;
    std::size_t m_rowSize;
    std::size_t m_timeS, m_user, m_age, m_timeLeft, m_airtime, m_good;
    double m_unitsASecond;
    std::vector<std::size_t> m_firstPlaces{0}; ///< of each user, and then their end
    std::vector<std::size_t> m_nextPlaces;
    std::vector<std::size_t> m_byAge;
    Scratch<float> m_signals;
};

PlaceNetwork::PlaceNetwork(const Layout& layout)
    : m_places(layout.rows),
      m_rowSize(layout.rowFields.size()),
      m_timeS(FindField(layout.headerFields, "time_s")),
      m_user(FindField(layout.rowFields, "user")),
      m_age(FindField(layout.rowFields, "age")),
      m_timeLeft(FindField(layout.rowFields, "time_left")),
      m_airtime(FindField(layout.rowFields, "airtime")),
      m_good(FindField(layout.rowFields, "good")),
      m_unitsASecond(1e9 / static_cast<double>(layout.slotNs) / SLOTS_A_UNIT)
{
    for (const double places : GetValues(layout, "buffer_packets", layout.links))
    {
        m_firstPlaces.push_back(m_firstPlaces.back() + static_cast<std::size_t>(places));
    }
    if (m_firstPlaces.back() != m_places)
    {
        throw PolicyError("the paper's agents see every buffer place: set visible_packets to " +
                          std::to_string(m_firstPlaces.back()) + ", not " +
                          std::to_string(m_places));
    }
}

float
PlaceNetwork::Encode(const Observation& observation, float* summary, float* /* rows */)
{
    const auto getRow = [&](std::size_t row) { return observation.rows + row * m_rowSize; };
    m_byAge.resize(observation.rowCount);
    std::iota(m_byAge.begin(), m_byAge.end(), 0);
    std::sort(m_byAge.begin(), m_byAge.end(), [&](std::size_t left, std::size_t right) {
        return std::pair(-getRow(left)[m_age], left) < std::pair(-getRow(right)[m_age], right);
    });
    std::fill_n(summary, GetSummarySize(), 0.F);
    float* const places = summary + FEATURES * m_places + 1;
    m_nextPlaces = m_firstPlaces;
    const std::size_t users = m_firstPlaces.size() - 1;
    for (const std::size_t index : m_byAge)
    {
        const float* const row = getRow(index);
        const bool known = row[m_user] >= 0 && row[m_user] < static_cast<float>(users);
        const std::size_t user = known ? static_cast<std::size_t>(row[m_user]) : 0;
        if (!known || m_nextPlaces[user] == m_firstPlaces[user + 1])
        {
            throw PolicyError("a packet has no place in its user's buffer");
        }
        const std::size_t place = m_nextPlaces[user]++;
        places[index] = static_cast<float>(place);
        float* const state = summary + FEATURES * place;
        state[0] = std::max(row[m_timeLeft], 0.F);
        state[1] = RoundUp(row[m_airtime]);
        state[2] = static_cast<float>(observation.header[m_timeS] * m_unitsASecond);
        state[3] = row[m_good];
    }
    float* empty = places + observation.rowCount;
    for (std::size_t user = 0; user < users; ++user)
    {
        for (std::size_t place = m_nextPlaces[user]; place < m_firstPlaces[user + 1]; ++place)
        {
            *empty++ = static_cast<float>(place);
        }
    }
    return 0;
}

void
PlaceNetwork::Assess(const Weights& weights,
                     const Features& features,
                     const uint8_t* /* mask */,
                     float* scores,
                     float* /* value */)
{
    const std::size_t stride = std::max(weights.front().GetStride(), weights.back().GetStride());
    float* signal = m_signals.Reserve(weights.size() * stride);
    const float* input = features.summary;
    for (const DenseLayer& layer : weights)
    {
        layer.Apply({input}, signal, DenseLayer::Activation::NONE);
        if (&layer != &weights.back())
        {
            std::transform(signal, signal + layer.GetNOutputs(), signal, [](float sum) {
                return std::tanh(sum);
            });
        }
        input = signal;
        signal += stride;
    }
    const float* const places = features.summary + FEATURES * m_places + 1;
    for (std::size_t action = 0; action < m_places; ++action)
    {
        scores[1 + action] = input[static_cast<std::size_t>(places[action])];
    }
}

const NetworkRegistration g_placeNetwork("downlink",
                                         "places",
                                         {nullptr, PlaceNetwork::Make, 0, PlaceNetwork::GetShapes});

} // namespace

} // namespace ns3sched::policy
