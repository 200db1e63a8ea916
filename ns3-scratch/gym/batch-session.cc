// SPDX-License-Identifier: GPL-2.0-or-later

#include "batch-session.h"

#include "message-conversions.h"
#include "raw-array.h"
#include "world-group.h"

#include <optional>

namespace ns3::sched
{
namespace
{

/// Empties a batch, but unlike a new one it keeps its memory.
ns3sched::Batch&
ClearBatch(ns3sched::Reply& reply)
{
    reply.mutable_batch()->Clear();
    return *reply.mutable_batch();
}

void
Answer(const ns3sched::Request& request, std::optional<WorldGroup>& worlds, ns3sched::Reply& reply)
{
    if (worlds)
    {
        worlds->SetWeights({request.weights().begin(), request.weights().end()});
    }
    if (request.has_setup() && !worlds)
    {
        const ns3sched::Setup& setup = request.setup();
        worlds.emplace(ReadSettings(setup.scenario()),
                       setup.worlds(),
                       setup.worlds_in_all(),
                       setup.wide());
        *reply.mutable_layout() = worlds->GetLayout();
    }
    else if (request.has_start() && worlds)
    {
        worlds->Start(request.start(), ClearBatch(reply));
    }
    else if (request.command_case() == ns3sched::Request::kActions && worlds)
    {
        worlds->Step(request.actions(), ClearBatch(reply), request.advise());
    }
    else if (request.has_exploration() && worlds)
    {
        worlds->Explore(request.exploration(), ClearBatch(reply));
    }
    else
    {
        throw ProtocolError("malformed message: expected one setup, and then starts and actions");
    }
}

void
Converse(AgentLink& link, ns3sched::Request& request)
{
    if (request.version() != ns3sched::VERSION)
    {
        throw ProtocolError("the agent speaks protocol version " +
                            std::to_string(request.version()) + ", and this simulator version " +
                            std::to_string(ns3sched::VERSION) +
                            ": build both from one release of ns3sched");
    }
    std::optional<WorldGroup> worlds;
    ns3sched::Reply reply;
    reply.set_version(ns3sched::VERSION);
    while (!request.stop())
    {
        try
        {
            Answer(request, worlds, reply);
        }
        catch (const UserMistake& mistake)
        {
            reply.set_mistake(mistake.what());
        }
        link.Ask(reply, request);
        reply.clear_version();
        reply.clear_mistake();
        reply.clear_layout();
    }
}

} // namespace

void
ServeBatches(AgentLink& link, ns3sched::Request& request)
{
    try
    {
        Converse(link, request);
    }
    catch (const std::exception& failure)
    {
        // An agent that did not start this process cannot read its output.
        ns3sched::Reply reply;
        reply.set_failure(failure.what());
        link.SayLastWords(reply);
        throw;
    }
}

} // namespace ns3::sched
