// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_OBSERVATION_H
#define NS3SCHED_DOWNLINK_OBSERVATION_H

#include "observation-layout.h"

#include <array>

namespace ns3sched::policy
{

/// What is known of a user in advance: its buffer, its link's two states and its mean traffic.
struct DownlinkUser
{
    uint32_t bufferPackets;
    double goodBps;
    double badBps;
    double goodToBad; ///< the probability in a slot
    double badToGood;
    double meanRatePps;
    double meanSizeBytes;
    double meanDeadlineNs;
    uint32_t trafficClass{0};
    double weight{1};     ///< what a miss costs
    double target{0};     ///< the share that should be on time, or 0 for none
    double leastGapNs{0}; ///< between two arrivals; the mean gap if they are periodic
};

struct DownlinkSetup
{
    int64_t slotNs;
    std::vector<DownlinkUser> users;
    uint32_t visiblePackets{64};
    bool sendLate{false};
    bool onTimeReward{false};
    int64_t packets{Layout::ENDLESS}; ///< offered in an episode
};

/// A row for each visible packet, by deadline. Action 0 waits, and action i sends row i - 1.
Layout DescribeDownlink(const DownlinkSetup& setup);

/// A queued packet at a decision.
struct WaitingPacket
{
    static constexpr int64_t UNSENDABLE = std::numeric_limits<int64_t>::max();

    uint32_t user;
    int64_t sizeBytes;
    int64_t arrivalNs;
    int64_t deadlineNs;
    int64_t airtimeNs;  ///< at its link's present rate, or UNSENDABLE if that is 0
    bool good;          ///< whether its link is in the good state
    int64_t freePlaces; ///< in its user's buffer
};

/// Writes the fields that DescribeDownlink names, into the caller's memory.
class DownlinkWriter
{
  public:
    static constexpr std::size_t HEADER_SIZE = 3;

    explicit DownlinkWriter(const DownlinkSetup& setup);

    /// Whether rows tell of traffic classes, as they do once a user has a weight or a target.
    bool ShowsClasses() const
    {
        return m_showsClasses;
    }

    /// Times and the offered packets count from the start of the episode.
    void WriteHeader(int64_t nowNs, std::size_t queued, int64_t offered, float* header) const;

    /**
     * \param lastArrivalsNs for each user, or -1 before its first; may be empty
     * \return whether the mask allows sending it
     * \throws std::out_of_range for an unknown user
     */
    bool WriteRow(int64_t nowNs,
                  const WaitingPacket& packet,
                  const std::vector<int64_t>& lastArrivalsNs,
                  float* row) const;

  private:
    /// The expected cost of the packets, yet to arrive, that would miss while the link is held.
    double GetBlockedCost(int64_t nowNs,
                          double busyNs,
                          const std::vector<int64_t>& lastArrivalsNs) const;

    double m_slotNs;
    int64_t m_packets;
    bool m_sendLate;
    bool m_showsClasses;
    std::vector<double> m_goodSlotsPerBit; ///< for each user
    std::vector<DownlinkUser> m_users;
    /// For how long each user's mean packet can wait, and its index; the shortest first.
    std::vector<std::pair<double, std::size_t>> m_patienceNs;
};

/// Makes whole observations, for a program that has a queue and nothing else.
class DownlinkQueueObserver
{
  public:
    explicit DownlinkQueueObserver(const DownlinkSetup& setup);

    /**
     * \param offered the packets that have arrived since time 0, lost ones included
     * \param queue of all users, earliest deadline first
     * \param lastArrivalsNs for each user, or -1 before its first. It serves only where users have
     * weights or targets.
     * \return an observation that lasts until the next call
     * \throws PolicyError if the queue is out of order
     */
    Observation Observe(int64_t nowNs,
                        int64_t offered,
                        const std::vector<WaitingPacket>& queue,
                        const std::vector<int64_t>& lastArrivalsNs = {});

  private:
    DownlinkWriter m_writer;
    std::size_t m_rowSize;
    std::array<float, DownlinkWriter::HEADER_SIZE> m_header{};
    std::vector<float> m_rows;
    std::vector<uint8_t> m_mask;
};

} // namespace ns3sched::policy

#endif // NS3SCHED_DOWNLINK_OBSERVATION_H
