// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_CAPTURE_FILE_H
#define NS3SCHED_CAPTURE_FILE_H

#include "trace-connections.h"

#include "ns3/deadline-net-device.h"
#include "ns3/pcap-file-wrapper.h"

#include <cstdint>
#include <string>
#include <vector>

namespace ns3::sched
{

/**
 * A pcap file of delivered packets, each dressed as IPv4 and UDP so that Wireshark can sort them.
 *
 * Link n has the address 10.1.0.0 + n and the port 50000 + n. A frame is as long as its packet,
 * headers included, and its payload begins "packet 17 part 1/1": a packet too large for one
 * datagram is cut into equal parts. Only the headers and that text are stored.
 */
class CaptureFile
{
  public:
    CaptureFile(const Ptr<DeadlineNetDevice>& transmitter, std::string path);

    /// Completes the file. Without this call, the latest packets are lost.
    void Close();

    /// Why the file could not be written, or nothing.
    const std::string& GetFailure() const;

  private:
    struct Delivery
    {
        int64_t timeNs;
        int64_t number;
        uint32_t sizeBytes;
        uint16_t link;
    };

    void RecordOutcome(const PacketRecord& record, Outcome outcome, int64_t endNs);
    void WritePending();
    void WriteDatagram(const Delivery& delivery, uint64_t part, uint64_t parts);

    /// Whether all has gone well so far. Notes the reason while errno still has it.
    bool IsWritten();

    std::string m_path;
    std::string m_failure;
    Ptr<PcapFileWrapper> m_file;

    /// Held back so that thousands of worlds with short episodes need no descriptor each.
    std::vector<Delivery> m_pending;

    TraceConnections m_connections;
};

} // namespace ns3::sched

#endif // NS3SCHED_CAPTURE_FILE_H
