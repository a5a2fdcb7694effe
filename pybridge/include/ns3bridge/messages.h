// ns3-ai's plain messages, for a program whose Python side is stock ns3-ai or ns3bridge.ns3ai.
//
//     ns3bridge::Messages<State, Action> python;
//     python.Send(State{...});
//     Action action = python.Receive();
//
// In vector mode, the two types are std::vector<State> and std::vector<Action>.
#ifndef NS3BRIDGE_MESSAGES_H
#define NS3BRIDGE_MESSAGES_H

#include "segment.h"

#include <cstring>
#include <vector>

namespace ns3bridge
{

/// How a message lies in the segment.
template <typename Record>
struct Stored
{
    static_assert(std::is_trivially_copyable_v<Record>, "a message is a plain struct");

    void Write(const Record& message)
    {
        record = message;
    }

    Record Read() const
    {
        return record;
    }

    Record record;
};

template <typename Record>
struct Stored<std::vector<Record>>
{
    static_assert(std::is_trivially_copyable_v<Record>, "a message is a vector of plain structs");

    void Write(const std::vector<Record>& message)
    {
        if (message.size() > vector.capacity)
        {
            throw std::length_error("Python made room for " + std::to_string(vector.capacity) +
                                    " records, not " + std::to_string(message.size()));
        }
        std::ranges::copy(message, reinterpret_cast<Record*>(vector.data.get()));
        vector.size = message.size();
    }

    std::vector<Record> Read() const
    {
        const auto* records = reinterpret_cast<const Record*>(vector.data.get());
        return {records, records + vector.size};
    }

    SharedVector vector;
};

template <typename ToPython, typename FromPython>
class Messages
{
  public:
    explicit Messages(const std::string& segmentName = "My Seg", const ObjectNames& names = {})
        : m_segment(PathOf(segmentName)),
          m_link(*m_segment.Require<Lockable>(names.lockable),
                 m_segment.Find<Presence>(Presence::NAME),
                 SIMULATOR),
          m_outgoing(*m_segment.Require<Stored<ToPython>>(names.toPython)),
          m_incoming(*m_segment.Require<Stored<FromPython>>(names.toSimulator))
    {
        if (m_segment.IsSoleUser()) // left behind by an earlier run
        {
            ExitForLackOfAgent();
        }
    }

    /// Tells Python that the simulation has finished.
    ~Messages()
    {
        if (Await(m_link.Outgoing().empty))
        {
            m_link.Finished() = true;
            m_link.MarkWritten();
        }
    }

    void Send(const ToPython& message)
    {
        AwaitOrExit(m_link.Outgoing().empty);
        m_outgoing.Write(message);
        m_link.MarkWritten();
    }

    FromPython Receive()
    {
        AwaitOrExit(m_link.Incoming().full);
        FromPython message = m_incoming.Read();
        m_link.MarkRead();
        return message;
    }

  private:
    static std::string PathOf(const std::string& segmentName)
    {
        std::string path = "/dev/shm/" + segmentName;
        if (access(path.c_str(), F_OK) != 0)
        {
            ExitForLackOfAgent();
        }
        return path;
    }

    /// False if Python is gone. Stock ns3-ai does not end its simulator when it is killed.
    bool Await(Counter& counter)
    {
        bool posted = m_link.AwaitBriefly(counter) || m_link.AwaitOrPause(counter);
        while (!posted && !m_segment.IsSoleUser())
        {
            posted = m_link.AwaitOrPause(counter);
        }
        return posted || counter.load();
    }

    void AwaitOrExit(Counter& counter)
    {
        if (!Await(counter))
        {
            ExitForLackOfAgent();
        }
    }

    Segment m_segment;
    Link m_link;
    Stored<ToPython>& m_outgoing;
    const Stored<FromPython>& m_incoming;
};

} // namespace ns3bridge

#endif
