// SPDX-License-Identifier: GPL-2.0-or-later

#include "streams-channel.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(StreamsChannel);

TypeId
StreamsChannel::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::StreamsChannel")
            .SetParent<SlottedChannel>()
            .SetGroupName("Ns3Sched")
            .AddConstructor<StreamsChannel>()
            .AddAttribute("Slot",
                          "How long a gain holds.",
                          TimeValue(MilliSeconds(9)),
                          MakeTimeAccessor(&SlottedChannel::SetSlot, &SlottedChannel::GetSlot),
                          MakeTimeChecker(NanoSeconds(1)))
            .AddTraceSource("Gain",
                            "A stream's power gain, in a slot since the last decision.",
                            MakeTraceSourceAccessor(&StreamsChannel::m_gainTrace),
                            "ns3::StreamsChannel::GainCallback");
    return tid;
}

void
StreamsChannel::DoDispose()
{
    m_streams.clear();
    SlottedChannel::DoDispose();
}

void
StreamsChannel::AddStream(Ptr<Fading> fading)
{
    m_streams.push_back(fading);
}

void
StreamsChannel::RestartLinks(UniformRandomVariable& random, EpisodePool /* pool */)
{
    for (const auto& fading : m_streams)
    {
        fading->Restart(random, GetSlot().GetNanoSeconds());
    }
}

void
StreamsChannel::ReportLinks(int64_t slot)
{
    for (std::size_t stream = 0; stream < m_streams.size(); ++stream)
    {
        const double gain = GetGain(stream, slot);
        m_gainTrace(slot, static_cast<uint16_t>(stream), gain);
        Report(slot, stream, {gain});
    }
}

bool
StreamsChannel::HasOwnListeners() const
{
    return !m_gainTrace.IsEmpty();
}

std::vector<SlottedChannel::Column>
StreamsChannel::GetColumns() const
{
    return {{"gain", Column::REAL}};
}

} // namespace ns3
