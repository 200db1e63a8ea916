// SPDX-License-Identifier: GPL-2.0-or-later

#include "capture-file.h"

#include "ns3/boolean.h"
#include "ns3/buffer.h"
#include "ns3/trace-helper.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

namespace ns3::sched
{

namespace
{

constexpr uint32_t IP_HEADER_BYTES = 20;
constexpr uint32_t HEADER_BYTES = IP_HEADER_BYTES + 8;
constexpr uint32_t STORED_BYTES = 64;
constexpr uint64_t LARGEST_DATAGRAM_BYTES = 65535;
constexpr uint32_t TRANSMITTER_ADDRESS = 0x0a000001;
constexpr uint32_t FIRST_LINK_ADDRESS = 0x0a010000;
constexpr uint32_t FIRST_LINK_PORT = 50000;
constexpr uint16_t TRANSMITTER_PORT = 49152;
constexpr std::size_t MOST_PENDING = 16384;

/// RFC 791 and RFC 768. ns-3's own header classes would bring in its whole internet module.
void
WriteHeaders(Buffer& frame, uint16_t link, int64_t number, uint16_t length)
{
    auto field = frame.Begin();
    field.WriteHtonU16(0x4500); // version 4, no options
    field.WriteHtonU16(length);
    field.WriteHtonU16(static_cast<uint16_t>(number));
    field.WriteHtonU16(0x4000); // not to be fragmented
    field.WriteU8(64);          // time to live
    field.WriteU8(17);          // UDP
    auto checksum = field;
    field.WriteU16(0);
    field.WriteHtonU32(TRANSMITTER_ADDRESS);
    field.WriteHtonU32(FIRST_LINK_ADDRESS + link);
    field.WriteHtonU16(TRANSMITTER_PORT);
    field.WriteHtonU16(static_cast<uint16_t>(FIRST_LINK_PORT + link));
    field.WriteHtonU16(static_cast<uint16_t>(length - IP_HEADER_BYTES));
    field.WriteU16(0); // UDP may go without a checksum
    checksum.WriteU16(frame.Begin().CalculateIpChecksum(IP_HEADER_BYTES));
}

} // namespace

CaptureFile::CaptureFile(const Ptr<DeadlineNetDevice>& transmitter, std::string path)
    : m_path(std::move(path))
{
    m_connections.Connect(transmitter, "Outcome", MakeCallback(&CaptureFile::RecordOutcome, this));
}

void
CaptureFile::RecordOutcome(const PacketRecord& record, Outcome outcome, int64_t endNs)
{
    if (outcome != Outcome::ON_TIME && outcome != Outcome::LATE)
    {
        return;
    }
    m_pending.push_back({endNs, record.number, record.sizeBytes, record.link});
    if (m_pending.size() == MOST_PENDING)
    {
        WritePending();
    }
}

void
CaptureFile::Close()
{
    WritePending();
    if (m_failure.empty())
    {
        m_file->Close();
        IsWritten();
    }
}

void
CaptureFile::WritePending()
{
    if (!m_file && m_failure.empty())
    {
        m_file = CreateObject<PcapFileWrapper>();
        m_file->SetAttribute("NanosecMode", BooleanValue(true));
        m_file->Open(m_path, std::ios::out);
        if (IsWritten())
        {
            m_file->Init(PcapHelper::DLT_RAW, STORED_BYTES);
        }
    }
    for (const auto& delivery : m_pending)
    {
        const uint64_t parts =
            (delivery.sizeBytes + LARGEST_DATAGRAM_BYTES - 1) / LARGEST_DATAGRAM_BYTES;
        for (uint64_t part = 0; part < parts && IsWritten(); ++part)
        {
            WriteDatagram(delivery, part, parts);
        }
    }
    IsWritten();
    m_pending.clear();
}

void
CaptureFile::WriteDatagram(const Delivery& delivery, uint64_t part, uint64_t parts)
{
    const std::string label = "packet " + std::to_string(delivery.number) + " part " +
                              std::to_string(part + 1) + "/" + std::to_string(parts);
    const auto labelBytes = static_cast<uint32_t>(label.size());
    const uint64_t share = (delivery.sizeBytes + part) / parts;
    const auto length = static_cast<uint16_t>(std::max<uint64_t>(share, HEADER_BYTES + labelBytes));

    Buffer frame;
    frame.AddAtStart(HEADER_BYTES + labelBytes + STORED_BYTES);
    WriteHeaders(frame, delivery.link, delivery.number, length);
    auto payload = frame.Begin();
    payload.Next(HEADER_BYTES);
    payload.Write(reinterpret_cast<const uint8_t*>(label.data()), labelBytes);
    payload.WriteU8(' ', STORED_BYTES);
    m_file->Write(NanoSeconds(delivery.timeNs), frame.PeekData(), length);
}

bool
CaptureFile::IsWritten()
{
    if (m_failure.empty() && m_file->Fail())
    {
        m_failure = m_path + ": cannot write the capture: " + std::strerror(errno);
    }
    return m_failure.empty();
}

const std::string&
CaptureFile::GetFailure() const
{
    return m_failure;
}

} // namespace ns3::sched
