// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_TRAINED_SCHEDULER_H
#define NS3SCHED_TRAINED_SCHEDULER_H

#include "deadline-observer.h"
#include "deadline-scheduler.h"

#include "ns3/trained-policy.h"

namespace ns3
{

/**
 * Plays the policy of a training folder, on the model that it was trained on.
 *
 * A policy's inputs are scaled by the mean traffic. Where the transmitter was not told what to
 * expect, this goes by what it has measured so far.
 */
class TrainedScheduler : public DeadlineScheduler
{
  public:
    static TypeId GetTypeId();

    /// In place of the attribute Folder.
    void SetAgent(std::shared_ptr<const ns3sched::policy::TrainedAgent> agent);

    /// A folder that cannot be played is a fatal error, unless PrepareForSharing has said so first.
    uint32_t Decide(const DeadlineNetDevice& device) override;
    bool PrepareForSharing(const DeadlineNetDevice& device) override;

  private:
    void SetFolder(std::string folder);
    std::string GetFolder() const;
    void Prepare(const DeadlineNetDevice& device);

    std::string m_folder;
    std::shared_ptr<const ns3sched::policy::TrainedAgent> m_agent;

    bool m_shared{false};
    const DeadlineNetDevice* m_preparedFor{nullptr};
    int64_t m_preparedUntilOffer{0};
    std::unique_ptr<DeadlineObserver> m_observer;
    std::unique_ptr<ns3sched::policy::TrainedPolicy> m_policy;

    std::vector<float> m_header;
    std::vector<float> m_rows;
    std::vector<uint8_t> m_mask;
};

} // namespace ns3

#endif // NS3SCHED_TRAINED_SCHEDULER_H
