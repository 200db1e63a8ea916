// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_RECORDING_H
#define NS3SCHED_RECORDING_H

#include <cstdint>
#include <vector>

namespace ns3
{

/// Training and scoring draw their episodes from different pools.
enum class EpisodePool : uint8_t
{
    TRAIN,
    TEST
};

/// Consecutive records, which play in a loop of their own.
struct RecordRange
{
    /// The records that serve a pool when the last share of them is held out. At 0, all do.
    static RecordRange ForPool(std::size_t records, double heldOut, EpisodePool pool);

    /// \param draw from 0 to below 1
    std::size_t Pick(double draw) const
    {
        return first + static_cast<std::size_t>(draw * static_cast<double>(end - first));
    }

    std::size_t first{0};
    std::size_t end{0};
};

/// Measured packets, played in a loop. All columns that are present have one length.
struct TrafficRecording
{
    std::vector<int64_t> gapNs; ///< to the next record; from the last, to the first again
    std::vector<int64_t> sizeBytes;
    std::vector<int64_t> deadlineNs; ///< after arrival; may be absent
};

/// Measured link rates, played in a loop, with what follows from them.
class RateRecording
{
  public:
    /// Record i holds for gapNs[i]. The gaps must sum to a positive time within the clock's limit.
    RateRecording(const std::vector<int64_t>& gapNs, std::vector<int64_t> rateBps);

    std::size_t GetSize() const;
    int64_t GetStartNs(std::size_t record) const;

    /// The rate at a time since the first of some records began. Their loop also ran before that.
    int64_t GetRateBps(RecordRange records, int64_t timeNs) const;

    /// Whether the rate is at least the duration-weighted average.
    bool IsGood(int64_t rateBps) const;

    /// The mean rate while good or while bad; a link that is never bad has its good rate for both.
    double GetMeanRateBps(bool good) const;

    /// How often the link leaves that state, for each nanosecond that it spends there.
    double GetLeavingRatePerNs(bool good) const;

  private:
    struct StateTotals
    {
        double timeNs{0};
        double rateTime{0};
        double departures{0};
    };

    std::vector<int64_t> m_startNs; ///< one for each record, and the loop's length
    std::vector<int64_t> m_rateBps;
    int64_t m_leastGoodBps{0};
    StateTotals m_good;
    StateTotals m_bad;
};

} // namespace ns3

#endif // NS3SCHED_RECORDING_H
