// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_STREAMS_CHANNEL_H
#define NS3SCHED_STREAMS_CHANNEL_H

#include "fading.h"
#include "slotted-channel.h"

#include "ns3/traced-callback.h"

namespace ns3
{

/// Parallel fading streams to one receiver.
class StreamsChannel : public SlottedChannel
{
  public:
    using GainCallback = void (*)(int64_t slot, uint16_t stream, double gain);

    static TypeId GetTypeId();

    void AddStream(Ptr<Fading> fading);

    double GetGain(std::size_t stream, int64_t slot) const
    {
        return m_streams[stream]->GetGain(slot);
    }

    std::size_t GetNStreams() const
    {
        return m_streams.size();
    }

    std::vector<Column> GetColumns() const override;

  private:
    void DoDispose() override;
    void RestartLinks(UniformRandomVariable& random, EpisodePool pool) override;
    void ReportLinks(int64_t slot) override;
    bool HasOwnListeners() const override;

    std::vector<Ptr<Fading>> m_streams;
    TracedCallback<int64_t, uint16_t, double> m_gainTrace;
};

} // namespace ns3

#endif // NS3SCHED_STREAMS_CHANNEL_H
