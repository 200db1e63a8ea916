// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DEADLINE_TRAFFIC_APPLICATION_H
#define NS3SCHED_DEADLINE_TRAFFIC_APPLICATION_H

#include "deadline-net-device.h"
#include "exact-math.h"
#include "traffic-flow.h"

#include "ns3/application.h"

#include <optional>
#include <vector>

namespace ns3
{

/**
 * Offers a fixed number of packets from several flows to one device.
 *
 * One application merges the flows because the count is shared, and because ns-3 runs simultaneous
 * events in the order of their scheduling, where packets must go in the order of their flows.
 */
class DeadlineTrafficApplication : public Application
{
  public:
    /// IEEE 802's EtherType for local experiments.
    static constexpr uint16_t PROTOCOL = 0x88b5;

    static TypeId GetTypeId();

    DeadlineTrafficApplication();

    void SetDevice(Ptr<DeadlineNetDevice> device);
    void AddFlow(Ptr<TrafficFlow> flow, const Address& destination);

    /// \return the number of streams used
    int64_t AssignFlowStreams(int64_t stream);

    /// Begins anew, now. The simulator must hold none of this application's events.
    /// \param load multiplies every flow's
    void Restart(EpisodePool pool = EpisodePool::TRAIN, double load = 1);

    int64_t GetMaxPackets() const;

    /// NEVER_NS once all are offered.
    int64_t GetNextOfferNs() const
    {
        return m_nextOfferNs;
    }

    /// Whether it gave up, because its next packet would have come after the clock's limit.
    bool IsOutOfTime() const
    {
        return m_outOfTime;
    }

    /// The latest deadline of all packets if the last is offered by that time, or else NEVER_NS.
    int64_t PeekLatestDeadlineNs(int64_t byNs);

  private:
    struct Source
    {
        Ptr<TrafficFlow> flow;
        Address destination;
        std::optional<uint16_t> receiver; ///< found at the start
    };

    struct Offer
    {
        TrafficFlow::Arrival arrival;
        uint32_t source;
        uint16_t receiver;

        bool operator>(const Offer& other) const;
    };

    void DoDispose() override;
    void StartApplication() override;
    void StopApplication() override;

    void DrawOffers();
    void ScheduleOffers(int64_t nowNs);
    void SendOffers();

    uint64_t m_maxPackets{0};
    Ptr<DeadlineNetDevice> m_device;
    std::vector<Source> m_sources;

    std::vector<Offer> m_heads; ///< each flow's next packet, as a heap
    std::vector<Offer> m_drawn; ///< merged; the first m_sent are over
    std::size_t m_sent{0};
    uint64_t m_undrawn{0};
    int64_t m_originNs{0};
    int64_t m_latestDeadlineNs{0};
    int64_t m_nextOfferNs{NEVER_NS};
    bool m_outOfTime{false};
    RecurringEvent m_sendEvent;
};

} // namespace ns3

#endif // NS3SCHED_DEADLINE_TRAFFIC_APPLICATION_H
