// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DEADLINE_OBSERVER_H
#define NS3SCHED_DEADLINE_OBSERVER_H

#include "ns3/observation-layout.h"

#include <utility>

namespace ns3
{

class DeadlineNetDevice;

/**
 * Turns a model's pending decision into the numbers that an agent gets.
 *
 * DeadlineNetDevice::CreateObserver makes one, which then serves every device that is set up alike.
 */
class DeadlineObserver
{
  public:
    using Layout = ns3sched::policy::Layout;

    explicit DeadlineObserver(Layout layout)
        : m_layout(std::move(layout))
    {
    }

    virtual ~DeadlineObserver() = default;

    const Layout& GetLayout() const
    {
        return m_layout;
    }

    /**
     * \param header room for the header's fields
     * \param rows takes the rows that are in use, at its end
     * \param mask a zero for each action, to become 1 for those that make sense
     */
    virtual void Observe(const DeadlineNetDevice& device,
                         float* header,
                         std::vector<float>& rows,
                         uint8_t* mask) const = 0;

    /**
     * Works out the counterfactual rewards. A model that cannot tell leaves them all 0.
     *
     * \param rewards a zero for each action, to become the reward that it would give
     */
    virtual void Imagine(const DeadlineNetDevice& /* device */, float* /* rewards */) const
    {
    }

  private:
    Layout m_layout;
};

} // namespace ns3

#endif // NS3SCHED_DEADLINE_OBSERVER_H
