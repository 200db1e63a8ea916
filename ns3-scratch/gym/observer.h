// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_OBSERVER_H
#define NS3SCHED_OBSERVER_H

#include "../helper/scenario.h"
#include "ns3sched.pb.h"

#include <limits>

namespace ns3
{

/// Turns a model's pending decision into what an agent gets.
class Observer
{
  public:
    /// The observer of the scenario's model. The scenario must outlive it.
    static std::unique_ptr<Observer> Make(const Scenario& scenario);

    virtual ~Observer() = default;

    const ns3sched::Layout& GetLayout() const;

    /// \throws ProtocolError if the action is outside the agent's space
    void CheckAction(int32_t action) const;

    /**
     * \param header room for the header's fields
     * \param rows takes the rows that are in use, at its end
     * \param mask a zero for each action
     */
    virtual void Observe(const Network& network,
                         float* header,
                         std::vector<float>& rows,
                         uint8_t* mask) = 0;

    /// \param rewards a zero for each action, to become the reward that it would give
    virtual void Imagine(const Network& network, float* rewards) = 0;

  protected:
    static constexpr float UNBOUNDED = std::numeric_limits<float>::max();

    struct Field
    {
        std::string name;
        std::string unit;
        std::string description;
        float high{UNBOUNDED};
        float low{0};
    };

    /// The header begins with the given fields, and ends with the episode's progress.
    Observer(const Scenario& scenario,
             uint32_t actions,
             uint32_t rows,
             std::vector<Field> headerFields,
             const std::vector<Field>& rowFields);

    void AddConstant(const std::string& name,
                     const std::vector<double>& values,
                     const std::vector<uint64_t>& shape);
    void AddConstant(const std::string& name, double value);

    float GetProgress(const Network& network) const;

  private:
    ns3sched::Layout m_layout;
};

} // namespace ns3

#endif // NS3SCHED_OBSERVER_H
