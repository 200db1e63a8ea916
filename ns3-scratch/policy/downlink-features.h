// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_FEATURES_H
#define NS3SCHED_DOWNLINK_FEATURES_H

#include "downlink-shortlist.h"
#include "observation-layout.h"
#include "policy-math.h"

#include <array>
#include <optional>

namespace ns3sched::policy
{

/**
 * What the downlink's network is told about each packet and each decision, scaled by the scenario.
 *
 * The features name no user and no row, so that one policy serves any number of either. Stored
 * weights depend on their order and meaning.
 */
class DownlinkEncoder
{
  public:
    static constexpr std::size_t SUMMARY_SIZE = 6;
    static constexpr std::size_t ROW_SIZE = 20;
    /// The features that follow those in a row, for a network that tells traffic classes apart.
    static constexpr std::size_t CLASS_FEATURES = 6;

    /// Those that come last, for a network that shortlists. They compare a packet with the rest.
    static constexpr std::size_t SHORTLIST_FEATURES = 7;

    static constexpr std::size_t GetRowSize(bool readsClasses, bool shortlists)
    {
        return ROW_SIZE + (readsClasses ? CLASS_FEATURES : 0) +
               (shortlists ? SHORTLIST_FEATURES : 0);
    }

    DownlinkEncoder(const Layout& layout, bool readsClasses, bool shortlists);

    /// As PolicyNetwork::GetShortlist.
    const std::vector<uint32_t>* GetShortlist() const
    {
        return m_shortlists ? &m_shown.GetPlaces() : nullptr;
    }

    /// As PolicyNetwork::Encode.
    float Encode(const Observation& observation, float* summary, float* rows);

  private:
    /// Where each field of an observation is.
    struct Places
    {
        explicit Places(const Layout& layout);

        std::size_t timeS, queued, progress;
        std::size_t user, feasible, good, timeLeft, airtime, goodAirtime, bufferFree, rowSize;
        std::optional<std::size_t> blocked;
    };

    struct User
    {
        float bestShare; ///< the airtime at its best rate, over that at its good rate
        float logStayBad;
        float rootOfToBad;
        float rootOfToGood;
        float goodShare; ///< of the time
        float arrivalsPerSlot;
        float rewardWeight;
        float importance{1};           ///< its weight over the mean, and more with a target
        std::array<float, 4> traits{}; ///< which tell its class from others
    };

    /// Sums over the visible packets.
    struct Totals
    {
        float work{0};
        float ready{0};
        float doomed{0};
        float doomedWeight{0};
        float weight{0};
        float longestBusy{0};
    };

    void DescribeClasses(const Layout& layout);
    Totals FindProspects(const Observation& observation, Prospect* prospects) const;

    /// For each packet shown, how many others would lose their last chance while it is on the air.
    const float* CountOthersDoomed(const Prospect* prospects, std::size_t count, float longestBusy);

    void EncodeClasses(const Observation& observation,
                       const Prospect* prospects,
                       float longestBusy,
                       float* rows);
    void EncodeSurroundings(const Prospect* prospects, std::size_t count, float* rows);

    bool m_readsClasses;
    bool m_shortlists;
    std::size_t m_rowSize;
    Places m_at;
    std::vector<User> m_users;
    double m_slotS;
    double m_packets;
    bool m_onTimeReward;
    double m_arrivalsPerSlot{0}; ///< of all users
    float m_serviceSlots;        ///< for which a packet holds the link, on average
    float m_deadlineSlots;       ///< on average
    float m_meanWeight{1};
    float m_meanRewardWeight;

    DownlinkShortlist m_shown;
    std::vector<float> m_livingByUser;
    Scratch<Prospect> m_prospects;
    Scratch<float> m_urgent;
    Scratch<float> m_othersDoomed;
    Scratch<float> m_squashed;
    Scratch<float> m_decayed;
    Scratch<std::pair<float, float>> m_importanceByChances;
};

} // namespace ns3sched::policy

#endif // NS3SCHED_DOWNLINK_FEATURES_H
