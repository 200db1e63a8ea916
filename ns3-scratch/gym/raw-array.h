// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_RAW_ARRAY_H
#define NS3SCHED_RAW_ARRAY_H

#include "ns3sched.pb.h"

#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace ns3::sched
{

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Raw arrays travel little-endian");

/// The agent broke the protocol, or has gone.
class ProtocolError : public std::runtime_error
{
  public:
    using std::runtime_error::runtime_error;
};

template <typename T>
void
AppendBytes(std::string& bytes, const T* values, std::size_t count)
{
    static_assert(std::is_trivially_copyable_v<T>);
    bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

template <typename T>
void
ReadBytes(const std::string& bytes, std::vector<T>& values)
{
    if (bytes.size() % sizeof(T) != 0)
    {
        throw ProtocolError("malformed message: an array is truncated");
    }
    values.resize(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
}

/// The type's name in NumPy.
template <typename T>
std::string
GetDtype()
{
    const char kind = std::is_floating_point_v<T> ? 'f' : (std::is_signed_v<T> ? 'i' : 'u');
    return std::string{'<', kind} + std::to_string(sizeof(T));
}

} // namespace ns3::sched

#endif // NS3SCHED_RAW_ARRAY_H
