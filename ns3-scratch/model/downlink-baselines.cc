// SPDX-License-Identifier: GPL-2.0-or-later

#include "downlink-scheduler.h"

#include "ns3/double.h"

namespace ns3
{
namespace
{

bool
IsFeasible(const DownlinkPacket& packet)
{
    return packet.feasible;
}

bool
IsFeasibleAndGood(const DownlinkPacket& packet)
{
    return packet.feasible && packet.good;
}

} // namespace

/// The oldest packet, feasible or not.
class DownlinkFifo : public DownlinkScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<DownlinkFifo, DownlinkScheduler>("ns3::DownlinkFifo");
        return tid;
    }

  private:
    const DownlinkPacket* Select(const DownlinkNetDevice& device) override
    {
        return FindLeast(
            device.GetShortlist(),
            [](const DownlinkPacket& packet) { return packet.IsSendable(); },
            [](const DownlinkPacket& packet) { return packet.number; });
    }
};

/// The feasible packet with the earliest deadline (Roy and Gross, Theorem 1).
class DownlinkEdf : public DownlinkScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<DownlinkEdf, DownlinkScheduler>("ns3::DownlinkEdf");
        return tid;
    }

  private:
    const DownlinkPacket* Select(const DownlinkNetDevice& device) override
    {
        return FindFirst(device.GetShortlist(), IsFeasible);
    }
};

/// The feasible packet with the shortest airtime.
class DownlinkSpt : public DownlinkScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<DownlinkSpt, DownlinkScheduler>("ns3::DownlinkSpt");
        return tid;
    }

  private:
    const DownlinkPacket* Select(const DownlinkNetDevice& device) override
    {
        return FindLeast(device.GetShortlist(), IsFeasible, [](const DownlinkPacket& packet) {
            return packet.airtimeNs;
        });
    }
};

/// EDF, with good links first.
class DownlinkChannelEdf : public DownlinkScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<DownlinkChannelEdf, DownlinkScheduler>("ns3::DownlinkChannelEdf");
        return tid;
    }

  private:
    const DownlinkPacket* Select(const DownlinkNetDevice& device) override
    {
        return FindLeast(device.GetShortlist(), IsFeasible, [](const DownlinkPacket& packet) {
            return packet.good ? 0 : 1;
        });
    }
};

/// EDF on good links only.
class DownlinkGoodOnly : public DownlinkScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<DownlinkGoodOnly, DownlinkScheduler>("ns3::DownlinkGoodOnly");
        return tid;
    }

  private:
    const DownlinkPacket* Select(const DownlinkNetDevice& device) override
    {
        return FindFirst(device.GetShortlist(), IsFeasibleAndGood);
    }
};

/// EDF on good links; failing that, a short packet that cannot wait much longer.
class DownlinkLastChance : public DownlinkScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            MakeSchedulerTypeId<DownlinkLastChance, DownlinkScheduler>("ns3::DownlinkLastChance")
                .AddAttribute("MaxAirtimeSlots",
                              "A packet on a bad link may take at most this long.",
                              DoubleValue(5),
                              MakeDoubleAccessor(&DownlinkLastChance::m_maxAirtimeSlots),
                              MakeDoubleChecker<double>(0))
                .AddAttribute("SpareSlots",
                              "A packet on a bad link must have less than this to spare.",
                              DoubleValue(3),
                              MakeDoubleAccessor(&DownlinkLastChance::m_spareSlots),
                              MakeDoubleChecker<double>(0));
        return tid;
    }

  private:
    const DownlinkPacket* Select(const DownlinkNetDevice& device) override
    {
        if (const DownlinkPacket* packet = FindFirst(device.GetShortlist(), IsFeasibleAndGood))
        {
            return packet;
        }
        const auto slotNs = static_cast<double>(device.GetSlotNs());
        const int64_t maxAirtimeNs = RoundHalfUp(m_maxAirtimeSlots * slotNs);
        const int64_t spareNs = RoundHalfUp(m_spareSlots * slotNs);
        const auto& due =
            device.GetPlaces(device.CountDue(device.GetDecisionNs()),
                             device.CountDue(device.GetDecisionNs() +
                                             std::min(maxAirtimeNs + spareNs, CLOCK_LIMIT_NS)));
        return FindFirst(due, [&](const DownlinkPacket& packet) {
            return packet.feasible && packet.airtimeNs <= maxAirtimeNs &&
                   packet.deadlineNs - device.GetDecisionNs() - packet.airtimeNs < spareNs;
        });
    }

    double m_maxAirtimeSlots{0};
    double m_spareSlots{0};
};

NS_OBJECT_ENSURE_REGISTERED(DownlinkFifo);
NS_OBJECT_ENSURE_REGISTERED(DownlinkEdf);
NS_OBJECT_ENSURE_REGISTERED(DownlinkSpt);
NS_OBJECT_ENSURE_REGISTERED(DownlinkChannelEdf);
NS_OBJECT_ENSURE_REGISTERED(DownlinkGoodOnly);
NS_OBJECT_ENSURE_REGISTERED(DownlinkLastChance);

} // namespace ns3
