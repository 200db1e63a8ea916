// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_AGENT_LINK_H
#define NS3SCHED_AGENT_LINK_H

#include <google/protobuf/message.h>
#include <string>
#include <zmq.hpp>

namespace ns3::sched
{

/// The simulator's end of the conversation: it asks, and the agent answers.
class AgentLink
{
  public:
    /// Does not wait: the agent may start later. \throws UserMistake for a bad endpoint
    explicit AgentLink(const std::string& endpoint);

    /// A slow agent is never a fault. \throws ProtocolError if it hangs up or sends nonsense
    void Ask(const google::protobuf::Message& question, google::protobuf::Message& answer);

    /// Sends a last message, if it is this end's turn.
    void SayLastWords(const google::protobuf::Message& message);

  private:
    class Monitor : public zmq::monitor_t
    {
      public:
        bool HasHungUp();

      private:
        void on_event_disconnected(const zmq_event_t& event, const char* address) override;

        bool m_hungUp{false};
    };

    void Send(const google::protobuf::Message& message);

    zmq::context_t m_context;
    zmq::socket_t m_socket;
    Monitor m_monitor;
    bool m_awaitsAnswer{false};
};

} // namespace ns3::sched

#endif // NS3SCHED_AGENT_LINK_H
