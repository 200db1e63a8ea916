// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DEADLINE_SCHEDULER_H
#define NS3SCHED_DEADLINE_SCHEDULER_H

#include "ns3/abort.h"
#include "ns3/object.h"
#include "ns3/random-variable-stream.h"

namespace ns3
{

class DeadlineNetDevice;

/// Picks a transmitter's actions. For a scheduler of your own, see each model's subclass.
class DeadlineScheduler : public Object
{
  public:
    /// In place of an action: the scheduler will call DeadlineNetDevice::Act before any time
    /// passes.
    static constexpr uint32_t DEFERRED = UINT32_MAX;

    static TypeId GetTypeId();

    /// \return the action
    virtual uint32_t Decide(const DeadlineNetDevice& device) = 0;

    /// A scheduler that draws random numbers overrides this. \return the number of streams used
    virtual int64_t AssignStreams(int64_t stream);

    /**
     * Each episode gets a new scheduler. One that is costly to make, and remembers nothing of an
     * episode, instead gets ready here to serve all of them, on all devices that are set up alike.
     *
     * \return whether it does so
     * \throws std::runtime_error if it cannot schedule this device
     */
    virtual bool PrepareForSharing(const DeadlineNetDevice& device);

    /// Called before each episode of a scenario, and before its device restarts.
    virtual void PrepareEpisode(DeadlineNetDevice& device);

  protected:
    /// The device as its own class, which is checked only when it is not the one last seen.
    template <typename Device>
    const Device& Narrow(const DeadlineNetDevice& device)
    {
        if (&device != m_checkedDevice)
        {
            NS_ABORT_MSG_IF(dynamic_cast<const Device*>(&device) == nullptr,
                            GetInstanceTypeId().GetName()
                                << " needs a " << Device::GetTypeId().GetName());
            m_checkedDevice = &device;
        }
        return static_cast<const Device&>(device);
    }

  private:
    const DeadlineNetDevice* m_checkedDevice{nullptr};
};

/// Picks uniformly among the allowed actions of any model.
class RandomDeadlineScheduler : public DeadlineScheduler
{
  public:
    static TypeId GetTypeId();

    RandomDeadlineScheduler();

    uint32_t Decide(const DeadlineNetDevice& device) override;
    int64_t AssignStreams(int64_t stream) override;

  private:
    Ptr<UniformRandomVariable> m_random;
};

/// The TypeId of a scheduler class T, which derives from Parent, under a name.
template <typename T, typename Parent>
TypeId
MakeSchedulerTypeId(const char* name)
{
    return TypeId(name).SetParent<Parent>().SetGroupName("Ns3Sched").template AddConstructor<T>();
}

} // namespace ns3

#endif // NS3SCHED_DEADLINE_SCHEDULER_H
