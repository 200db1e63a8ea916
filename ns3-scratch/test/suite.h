// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_SUITE_H
#define NS3SCHED_SUITE_H

#include "ns3/test.h"

namespace ns3
{

/// A suite of test cases, each of which has a default constructor.
template <typename... Cases>
class Suite : public TestSuite
{
  public:
    explicit Suite(const std::string& name)
        : TestSuite(name)
    {
        (AddTestCase(new Cases), ...);
    }
};

} // namespace ns3

#endif // NS3SCHED_SUITE_H
