// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_DOWNLINK_LINK_H
#define NS3SCHED_DOWNLINK_LINK_H

#include "recording.h"
#include "slot-noise.h"

#include "ns3/data-rate.h"
#include "ns3/object.h"

#include <memory>

namespace ns3
{

struct LinkState
{
    int64_t rateBps;
    bool good;
};

/// A link as a two-state chain: exact for a Gilbert-Elliott link, and estimated for others.
struct LinkProfile
{
    double goodBps;
    double badBps;
    double goodToBad; ///< the probability in a slot
    double badToGood;
};

/// One user's rate, slot by slot.
class DownlinkLink : public Object
{
  public:
    static TypeId GetTypeId();

    /// Draws the link anew, with two draws, so that its kind does not change the links after it.
    virtual void Restart(UniformRandomVariable& random, int64_t slotNs) = 0;

    /// Takes effect at the next restart. Only a recording differs between the pools.
    virtual void SetPool(EpisodePool /* pool */)
    {
    }

    /// Between restarts the answer depends on the slot alone.
    virtual LinkState GetState(int64_t slot) = 0;

    virtual LinkProfile GetProfile(int64_t slotNs) const = 0;
};

/// A two-state Markov chain that starts in its stationary distribution and steps each slot.
class GilbertElliottLink : public DownlinkLink
{
  public:
    static TypeId GetTypeId();

    void Restart(UniformRandomVariable& random, int64_t slotNs) override;
    LinkState GetState(int64_t slot) override;
    LinkProfile GetProfile(int64_t slotNs) const override;

  private:
    bool IsGood(int64_t slot) const;
    void Rewind();

    DataRate m_goodRate;
    DataRate m_badRate;
    double m_goodToBad{0};
    double m_badToGood{0};

    SlotNoise m_noise;
    int64_t m_knownSlot{0};
    LinkState m_knownState{};
};

/// Measured rates; the link is good while the rate is at least their average.
class RecordedLink : public DownlinkLink
{
  public:
    static TypeId GetTypeId();

    void SetRecording(std::shared_ptr<const RateRecording> recording);

    void SetPool(EpisodePool pool) override;
    void Restart(UniformRandomVariable& random, int64_t slotNs) override;
    LinkState GetState(int64_t slot) override;
    LinkProfile GetProfile(int64_t slotNs) const override;

  private:
    std::shared_ptr<const RateRecording> m_recording;
    bool m_randomStart{true};
    double m_heldOut{0};
    bool m_packedDraws{false};

    EpisodePool m_pool{EpisodePool::TRAIN};
    RecordRange m_records;
    int64_t m_slotNs{0};
    int64_t m_offsetNs{0};
};

} // namespace ns3

#endif // NS3SCHED_DOWNLINK_LINK_H
