// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_SPLIT_TABLE_H
#define NS3SCHED_SPLIT_TABLE_H

#include <cstdint>
#include <optional>
#include <vector>

namespace ns3
{

/// Every distinct way of giving each rate to one stream, in ascending order of the streams' rates.
class SplitTable
{
  public:
    /// Streams times splits.
    static constexpr std::size_t MAX_ACTIONS = 65536;

    /// What a split gives one stream.
    struct Share
    {
        double rate;    ///< bit/s/Hz
        int64_t bits;   ///< served in a slot out of outage
        double minGain; ///< below which the stream is in outage

        int64_t GetBitsAt(double gain) const
        {
            // A branch would often be guessed wrong.
            return bits & -static_cast<int64_t>(gain >= minGain);
        }
    };

    /**
     * \param rates in bit/s/Hz, exact to nine decimals
     * \param outage the probability of outage at the least of the rates
     * \throws std::invalid_argument if a rate serves no bit, or there are too many actions
     */
    SplitTable(std::size_t streams,
               const std::vector<double>& rates,
               double bandwidthHz,
               int64_t slotNs,
               double outage);

    std::size_t GetNStreams() const
    {
        return m_streams;
    }

    std::size_t GetNSplits() const
    {
        return m_splits.size();
    }

    const Share& GetShare(std::size_t split, std::size_t stream) const
    {
        return m_shares[split * m_streams + stream];
    }

    /// The bits that a slot serves at 1 bit/s/Hz.
    double GetBitsPerRate() const
    {
        return m_bitsPerRate;
    }

    /// The split with these rates for the streams.
    std::optional<std::size_t> Find(const std::vector<double>& streamRates) const;

    /// The first split with the least difference between its highest and lowest rate.
    std::size_t GetMostEven() const;

  private:
    /// In billionths of a bit/s/Hz, so that 0.1 + 0.2 is 0.3.
    using ExactRates = std::vector<int64_t>;

    static ExactRates MakeExact(const std::vector<double>& rates);
    void Enumerate(const ExactRates& rates);

    std::size_t m_streams;
    double m_bitsPerRate;
    std::vector<ExactRates> m_splits;
    std::vector<Share> m_shares;
};

} // namespace ns3

#endif // NS3SCHED_SPLIT_TABLE_H
