// SPDX-License-Identifier: GPL-2.0-or-later

#include "policy-network.h"

namespace ns3sched::policy
{
namespace
{

using Registry = std::map<std::pair<std::string, std::string>, NetworkKind>;

Registry&
GetRegistry()
{
    static Registry registry;
    return registry;
}

} // namespace

NetworkRegistration::NetworkRegistration(const std::string& model,
                                         const std::string& network,
                                         NetworkKind kind)
{
    GetRegistry()[{model, network}] = kind;
}

const NetworkKind*
FindNetwork(const std::string& model, const std::string& network)
{
    const auto found = GetRegistry().find({model, network});
    return found == GetRegistry().end() ? nullptr : &found->second;
}

} // namespace ns3sched::policy
