// The Python agent, as a simulator sees it.
//
//     ns3bridge::Agent agent;
//     auto& requests = agent.AddTable("requests");
//     auto user = requests.AddColumn<int32_t>("user");
//     auto observation = requests.AddArrayColumn<float>("observation", width);
//     auto action = agent.AddActions(requests).AddColumn<int32_t>("action", {0, 3});
//     agent.SetMetadata("slot_ms", "1");
//
//     while (agent.NextEpisode()) // or `if`, in a program that serves one episode
//     {
//         Start(agent.Seed());
//         ...
//         size_t row = requests.AddRow(); // zeros; any number of rows, in any table
//         user[row] = 7;
//         observation[row][0] = 0.5;
//         if (agent.Exchange()) // sends and empties every table, then waits
//             Use(action[row]);
//         else
//             Simulator::Stop(); // Python has abandoned this episode
//         ...
//         agent.EndEpisode(ns3bridge::Ending::TRUNCATED); // sends the tables once more
//     }
#ifndef NS3BRIDGE_AGENT_H
#define NS3BRIDGE_AGENT_H

#include "envelope.h"
#include "link.h"
#include "mapping.h"
#include "schema.h"
#include "table.h"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <functional>

namespace ns3bridge
{

enum class Ending
{
    TERMINATED, ///< the task itself is over
    TRUNCATED   ///< time ran out
};

class Agent
{
  public:
    /// Opens Python's segment. A program started without Python says so and exits.
    Agent()
        : m_segment(SegmentPath(), 0),
          m_payload(SegmentPath(), PAYLOAD_OFFSET),
          m_link(Object<Lockable>(&Directory::lockable),
                 &Object<Presence>(&Directory::presence),
                 SIMULATOR),
          m_outgoing(Object<Envelope>(&Directory::toPython)),
          m_incoming(Object<Envelope>(&Directory::toSimulator))
    {
    }

    /// An episode that is still open is truncated, provided that the program exits with status 0.
    ~Agent()
    {
        if (m_state == State::RUNNING)
        {
            Send(Kind::TRUNCATED, PackTables(), true);
        }
        else if (m_state != State::DECLARING && m_state != State::CLOSED)
        {
            Send(Kind::GOODBYE, 0, true);
        }
    }

    Table& AddTable(const std::string& name)
    {
        RequireDeclaring("table '" + name + "'");
        for (const Table& other : m_tables)
        {
            if (other.Name() == name)
            {
                throw std::logic_error("there are two tables '" + name + "'");
            }
        }
        return m_tables.emplace_back(name);
    }

    /// The table that Python fills, with one row for each row of `answered`.
    /// Python refuses values outside a column's range. Each answered table has actions of its own.
    Table& AddActions(const Table& answered)
    {
        RequireDeclaring("the actions table");
        for (Reply& reply : m_replies)
        {
            if (&reply.answered == &answered)
            {
                return reply.actions;
            }
        }
        return m_replies.emplace_back(answered).actions;
    }

    void SetMetadata(const std::string& key, const std::string& value)
    {
        RequireDeclaring("metadata '" + key + "'");
        m_metadata[key] = value;
    }

    /// Each message then carries the simulated time that `nowMs` gives. ServeEpisodes sets ns-3's.
    void SetClock(std::function<double()> nowMs)
    {
        m_nowMs = std::move(nowMs);
    }

    /// Waits for Python's reset, and empties the tables. False means that it is time to exit.
    bool NextEpisode()
    {
        EndEpisode(Ending::TRUNCATED);
        if (m_state == State::DECLARING)
        {
            SendSchema();
        }
        if (m_state == State::IDLE)
        {
            Receive();
        }
        if (m_state == State::CLOSED)
        {
            return false;
        }
        for (Table& table : m_tables)
        {
            table.Clear();
        }
        m_seed = m_nextSeed;
        m_timeMs = Envelope{}.timeMs;
        m_state = State::RUNNING;
        return true;
    }

    uint64_t Seed() const
    {
        return m_seed;
    }

    /// Sends and empties the tables, and waits for the actions, which stay until the next exchange.
    /// False means that Python has abandoned the episode: the actions are then zeros, and until
    /// NextEpisode, further exchanges are false at once and EndEpisode does nothing.
    [[nodiscard]] bool Exchange()
    {
        if (m_state == State::DECLARING)
        {
            throw std::logic_error("call NextEpisode before Exchange");
        }
        for (Reply& reply : m_replies)
        {
            reply.actions.Clear();
            reply.actions.AddRows(reply.answered.Rows());
        }
        if (m_state == State::RUNNING)
        {
            ReadClock();
            Send(Kind::REQUEST, PackTables());
            Receive();
        }
        return m_state == State::RUNNING;
    }

    /// Sends the tables as the episode's last message, which gets no actions.
    void EndEpisode(Ending ending)
    {
        if (m_state == State::RUNNING)
        {
            ReadClock();
            Send(ending == Ending::TERMINATED ? Kind::TERMINATED : Kind::TRUNCATED, PackTables());
            m_state = State::IDLE;
        }
    }

    /// Whether an episode has begun, and has been neither ended nor abandoned.
    bool IsRunning() const
    {
        return m_state == State::RUNNING;
    }

  private:
    enum class State
    {
        DECLARING,
        IDLE,
        RESET_PENDING,
        RUNNING,
        CLOSED
    };

    static const char* SegmentPath()
    {
        const char* path = std::getenv(SEGMENT_VARIABLE);
        if (!path)
        {
            ExitForLackOfAgent();
        }
        return path;
    }

    template <typename T>
    T& Object(uint64_t Directory::* offset)
    {
        std::byte* start = m_segment.Reserve(PAYLOAD_OFFSET);
        const auto& directory = *reinterpret_cast<Directory*>(start + DIRECTORY_OFFSET);
        if (directory.format != Directory::FORMAT)
        {
            throw std::runtime_error("this program was built with another ns3bridge: rebuild it");
        }
        return *reinterpret_cast<T*>(start + directory.*offset);
    }

    void RequireDeclaring(const std::string& what) const
    {
        if (m_state != State::DECLARING)
        {
            throw std::logic_error(what + " is declared after the first episode");
        }
    }

    void ReadClock()
    {
        if (m_nowMs)
        {
            m_timeMs = std::fmax(m_timeMs, m_nowMs()); // Simulator::Destroy sets ns-3's back
        }
    }

    void SendSchema()
    {
        for (Reply& reply : m_replies)
        {
            reply.actions.Seal();
        }
        for (Table& table : m_tables)
        {
            table.Seal();
        }
        const std::string json = schema::Describe(m_tables, m_replies, m_metadata);
        std::memcpy(m_payload.Reserve(json.size()), json.data(), json.size());
        Send(Kind::SCHEMA, json.size());
        m_state = State::IDLE;
    }

    /// Moves the tables' rows to the payload, and returns its size.
    size_t PackTables()
    {
        size_t size = 0;
        for (Table& table : m_tables)
        {
            size += sizeof(uint64_t);
            for (const Field& field : table.Fields())
            {
                size += Padded(table.Rows() * field.RowSize());
            }
        }
        std::byte* next = m_payload.Reserve(size);
        for (Table& table : m_tables)
        {
            const uint64_t rows = table.Rows();
            std::memcpy(next, &rows, sizeof rows);
            next += sizeof rows;
            if (rows == 0)
            {
                continue;
            }
            for (const Field& field : table.Fields())
            {
                std::memcpy(next, field.bytes.data(), rows * field.RowSize());
                next += Padded(rows * field.RowSize());
            }
            table.Clear();
        }
        return size;
    }

    void Send(Kind kind, size_t size, bool finished = false)
    {
        m_link.Await(m_link.Outgoing().empty);
        m_outgoing = {kind, size, m_timeMs};
        m_link.Finished() = finished;
        m_link.MarkWritten();
    }

    void Receive()
    {
        m_link.Await(m_link.Incoming().full);
        if (m_incoming.kind == Kind::ACTIONS)
        {
            const std::byte* next = m_payload.Reserve(m_incoming.value);
            for (Reply& reply : m_replies)
            {
                for (Field& field : reply.actions.Fields())
                {
                    const size_t size = reply.actions.Rows() * field.RowSize();
                    std::memcpy(field.bytes.data(), next, size);
                    next += Padded(size);
                }
            }
        }
        else
        {
            m_state = m_incoming.kind == Kind::RESET ? State::RESET_PENDING : State::CLOSED;
            m_nextSeed = m_incoming.value;
        }
        m_link.MarkRead();
    }

    Mapping m_segment;
    Mapping m_payload;
    Link m_link;
    Envelope& m_outgoing;
    const Envelope& m_incoming;
    std::deque<Table> m_tables;
    std::deque<Reply> m_replies;
    std::map<std::string, std::string> m_metadata;
    State m_state = State::DECLARING;
    std::function<double()> m_nowMs;
    double m_timeMs = Envelope{}.timeMs;
    uint64_t m_seed = 0;
    uint64_t m_nextSeed = 0;
};

} // namespace ns3bridge

#endif
