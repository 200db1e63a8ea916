// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CELL_LINK_H
#define NS3SCHED_CELL_LINK_H

#include "downlink-link.h"
#include "fading.h"

#include <array>

namespace ns3
{

/// One user's signal-to-noise ratio (SNR), slot by slot, also before slot 0. The subclasses say
/// where it comes from.
class CellLink : public Object
{
  public:
    /// No slot before minus this is ever read.
    static constexpr int64_t LEAD_SLOTS = 1 << 14;

    static TypeId GetTypeId();

    /// Draws the link anew, always with as many draws, so that its kind does not change the links
    /// after it.
    void Restart(UniformRandomVariable& random, int64_t slotNs, EpisodePool pool);

    /// As a ratio. Between restarts the answer depends on the slot alone.
    float GetSnr(int64_t slot)
    {
        if (slot >= m_endSlot || slot < m_firstSlot)
        {
            Reach(slot);
        }
        return m_snrs[slot & (KEPT_SLOTS - 1)];
    }

    /// A block sent in this slot fails if its error probability is above this.
    double GetCoin(int64_t slot) const
    {
        return m_coins.At(slot);
    }

  protected:
    static constexpr int DRAWS = 33;

  private:
    /// Reports are read behind the present slot and fates ahead of it, while fading is cheap only
    /// forwards.
    static constexpr int64_t KEPT_SLOTS = 64;

    /// \return how many draws it took, at most DRAWS
    virtual int Draw(UniformRandomVariable& random, int64_t slotNs, EpisodePool pool) = 0;
    virtual double FindSnr(int64_t slot) = 0;

    void Reach(int64_t slot);

    SlotNoise m_coins;
    int64_t m_firstSlot{0};
    int64_t m_endSlot{0};
    std::array<float, KEPT_SLOTS> m_snrs{};
};

/// Clarke's fading about a mean that is drawn uniformly, in dB.
class FadingCellLink : public CellLink
{
  public:
    /// \param dopplerHz 0 for no fading
    FadingCellLink(double lowDb, double highDb, double dopplerHz);

  private:
    static constexpr int OSCILLATORS = DRAWS / 2;

    int Draw(UniformRandomVariable& random, int64_t slotNs, EpisodePool pool) override;
    double FindSnr(int64_t slot) override;

    double m_lowDb;
    double m_highDb;
    double m_meanSnr{0};
    Ptr<ClarkeFading> m_fading;
};

/// A Gilbert-Elliott chain between two SNRs.
class ChainCellLink : public CellLink
{
  public:
    ChainCellLink(double goodDb, double badDb, double goodToBad, double badToGood);

  private:
    int Draw(UniformRandomVariable& random, int64_t slotNs, EpisodePool pool) override;
    double FindSnr(int64_t slot) override;

    double m_goodSnr;
    double m_badSnr;
    Ptr<GilbertElliottLink> m_chain;
};

/// Measured SNRs.
class RecordedCellLink : public CellLink
{
  public:
    /// A recording holds whole numbers, so in place of each rate it has the SNR times this.
    static constexpr double SCALE = 1e9;

    explicit RecordedCellLink(Ptr<RecordedLink> recorded);

  private:
    int Draw(UniformRandomVariable& random, int64_t slotNs, EpisodePool pool) override;
    double FindSnr(int64_t slot) override;

    Ptr<RecordedLink> m_recorded;
};

inline double
DecibelsToRatio(double decibels)
{
    return std::pow(10, decibels / 10);
}

} // namespace ns3

#endif // NS3SCHED_CELL_LINK_H
