// SPDX-License-Identifier: GPL-2.0-or-later

#include "agent-link.h"

#include "raw-array.h"

#include "ns3/scenario-settings.h"

#include <climits>

namespace ns3::sched
{

bool
AgentLink::Monitor::HasHungUp()
{
    while (check_event(0))
    {
    }
    return m_hungUp;
}

void
AgentLink::Monitor::on_event_disconnected(const zmq_event_t& /* event */, const char* /* address */)
{
    m_hungUp = true;
}

AgentLink::AgentLink(const std::string& endpoint)
    : m_socket(m_context, zmq::socket_type::req)
{
    m_socket.set(zmq::sockopt::rcvtimeo, 250);
    m_socket.set(zmq::sockopt::linger, 500);
    m_socket.set(zmq::sockopt::reconnect_ivl, 20);
    // The kernel answers these even for an agent that is halted in a debugger.
    m_socket.set(zmq::sockopt::tcp_keepalive, 1);
    m_socket.set(zmq::sockopt::tcp_keepalive_idle, 5);
    m_socket.set(zmq::sockopt::tcp_keepalive_intvl, 5);
    m_monitor.init(m_socket, "inproc://agent-link", ZMQ_EVENT_DISCONNECTED);
    try
    {
        m_socket.connect(endpoint);
    }
    catch (const zmq::error_t& error)
    {
        throw UserMistake("cannot connect to " + endpoint + " (" + error.what() +
                          "): an agent's address looks like tcp://127.0.0.1:5555");
    }
}

void
AgentLink::Send(const google::protobuf::Message& message)
{
    const std::size_t size = message.ByteSizeLong();
    if (size > INT_MAX)
    {
        throw UserMistake(
            "one step gave over 2 GB to send: use fewer worlds, or a longer slot if tracing");
    }
    zmq::message_t frame(size);
    message.SerializeWithCachedSizesToArray(frame.data<uint8_t>());
    m_socket.send(frame, zmq::send_flags::none);
    m_awaitsAnswer = true;
}

void
AgentLink::Ask(const google::protobuf::Message& question, google::protobuf::Message& answer)
{
    Send(question);
    zmq::message_t frame;
    // One more wait after a hang-up, which may have overtaken the agent's last message.
    for (bool hungUp = false;; hungUp = m_monitor.HasHungUp())
    {
        const int size = zmq_msg_recv(frame.handle(), m_socket.handle(), 0);
        if (size >= 0)
        {
            break;
        }
        if (zmq_errno() != EAGAIN && zmq_errno() != EINTR)
        {
            throw zmq::error_t();
        }
        if (hungUp)
        {
            throw ProtocolError("the agent has hung up");
        }
    }
    if (frame.more())
    {
        throw ProtocolError("malformed message: it has several parts");
    }
    m_awaitsAnswer = false;
    if (frame.size() > INT_MAX ||
        !answer.ParseFromArray(frame.data(), static_cast<int>(frame.size())))
    {
        throw ProtocolError("malformed or truncated message: not a " +
                            std::string(answer.GetTypeName()));
    }
}

void
AgentLink::SayLastWords(const google::protobuf::Message& message)
{
    if (!m_awaitsAnswer)
    {
        Send(message);
    }
}

} // namespace ns3::sched
