// Python's end of a program that uses ns3bridge::Agent.
#ifndef NS3BRIDGE_NATIVE_TABLE_HOST_H
#define NS3BRIDGE_NATIVE_TABLE_HOST_H

#include "column.h"

#include <ns3bridge/envelope.h>

namespace ns3bridge
{

class TableHost : public Host
{
  public:
    explicit TableHost(const std::string& path)
        : Host(path, DIRECTORY_OFFSET, ObjectNames{}.lockable),
          m_incoming(*segment.Construct<Envelope>(ObjectNames{}.toPython)),
          m_outgoing(*segment.Construct<Envelope>(ObjectNames{}.toSimulator)),
          m_payload(path, PAYLOAD_OFFSET)
    {
        const Directory directory{Directory::FORMAT,
                                  segment.OffsetOf(&m_incoming),
                                  segment.OffsetOf(&m_outgoing),
                                  segment.OffsetOf(segment.Find<Lockable>(ObjectNames{}.lockable)),
                                  segment.OffsetOf(segment.Find<Presence>(Presence::NAME))};
        Mapping start(path, 0);
        std::memcpy(start.Reserve(PAYLOAD_OFFSET) + DIRECTORY_OFFSET, &directory, sizeof directory);
    }

    int Descriptor() const
    {
        return m_payload.Descriptor();
    }

    nb::bytes ReceiveSchema()
    {
        return Receive(
            [&] { return nb::bytes(m_payload.Reserve(m_incoming.value), m_incoming.value); });
    }

    /// `schema` is an ns3bridge.Schema, and `messageType` the tuple type to return.
    void Declare(nb::handle schema, nb::type_object messageType)
    {
        m_messageType = std::move(messageType);
        for (auto [name, columns] : nb::cast<nb::dict>(schema.attr("tables")))
        {
            TableCodec& table = m_tables.emplace_back(nb::borrow(name), Codecs(columns));
            table.isAnswered = name.equal(schema.attr("answered"));
            for (ColumnCodec& column : table.columns)
            {
                table.empty[column.name] = column.Read(m_payload.Reserve(1), 0);
            }
        }
        m_actions = Codecs(schema.attr("actions"));
    }

    nb::object Reset(uint64_t seed)
    {
        RequireNotWaiting();
        return Exchange({Kind::RESET, seed});
    }

    nb::object Step(nb::handle actions)
    {
        RequireNotWaiting();
        if (!m_running)
        {
            throw Refused("the episode is over: call reset");
        }
        return Exchange({Kind::ACTIONS, PackActions(actions, m_answeredRows)});
    }

    void CheckRow(nb::handle action)
    {
        RequireNotWaiting();
        PackActions(action, 1);
    }

    /// Tells the program to exit, if it is listening.
    bool Close()
    {
        return TrySend([&] { m_outgoing = {Kind::CLOSE, 0}; });
    }

    /// What came with the finished flag: a message, or None. It counts if the exit status is 0.
    nb::object lastWords = nb::none();

  private:
    struct TableCodec
    {
        nb::object name;
        std::vector<ColumnCodec> columns;
        nb::dict empty = {};
        bool isAnswered = false;
    };

    bool HasConnected() const override
    {
        return link.PeerIsPresent();
    }

    static std::vector<ColumnCodec> Codecs(nb::handle columns)
    {
        std::vector<ColumnCodec> codecs;
        for (auto [name, column] : nb::cast<nb::dict>(columns))
        {
            codecs.emplace_back(name, column);
        }
        return codecs;
    }

    size_t PackActions(nb::handle actions, size_t rows)
    {
        size_t size = 0;
        for (const ColumnCodec& column : m_actions)
        {
            size += Padded(column.Size(rows));
        }
        std::byte* next = m_payload.Reserve(size);
        const bool named = PyDict_Check(actions.ptr());
        if (named ? nb::len(actions) != m_actions.size() : m_actions.size() > 1)
        {
            RefuseNames();
        }
        for (ColumnCodec& column : m_actions)
        {
            nb::handle values = named ? PyDict_GetItem(actions.ptr(), column.name.ptr()) : actions;
            if (!values.is_valid())
            {
                RefuseNames();
            }
            column.Write(values, next, rows);
            next += Padded(column.Size(rows));
        }
        return size;
    }

    [[noreturn]] void RefuseNames() const
    {
        nb::list names;
        for (const ColumnCodec& column : m_actions)
        {
            names.append(column.name);
        }
        throw Refused(nb::str("the actions must be a dict with the keys {}").format(names).c_str());
    }

    nb::object Exchange(Envelope envelope)
    {
        Send([&] { m_outgoing = envelope; });
        bool finished = false;
        nb::object message = Receive([&] {
            finished = link.Finished();
            m_running = m_incoming.kind == Kind::REQUEST;
            return m_incoming.kind == Kind::GOODBYE ? nb::none() : ReadMessage();
        });
        if (!m_running)
        {
            link.Release(); // a program that serves one episode can now exit
        }
        if (finished)
        {
            lastWords = std::move(message);
            throw Finished();
        }
        return message;
    }

    nb::object ReadMessage()
    {
        const std::byte* next = m_payload.Reserve(m_incoming.value);
        nb::dict tables;
        for (TableCodec& table : m_tables)
        {
            uint64_t rows;
            std::memcpy(&rows, next, sizeof rows);
            next += sizeof rows;
            nb::object arrays = Checked(PyDict_Copy(table.empty.ptr()));
            for (size_t i = 0; rows > 0 && i < table.columns.size(); ++i)
            {
                ColumnCodec& column = table.columns[i];
                arrays[column.name] = column.Read(next, rows);
                next += Padded(column.Size(rows));
            }
            tables[table.name] = arrays;
            if (table.isAnswered)
            {
                m_answeredRows = rows;
            }
        }
        nb::object message = NewTuple(m_messageType, 3);
        PyTuple_SET_ITEM(message.ptr(), 0, tables.release().ptr());
        PyTuple_SET_ITEM(message.ptr(), 1, PyBool_FromLong(m_incoming.kind == Kind::TERMINATED));
        PyTuple_SET_ITEM(message.ptr(), 2, PyBool_FromLong(m_incoming.kind == Kind::TRUNCATED));
        return message;
    }

    const Envelope& m_incoming;
    Envelope& m_outgoing;
    Mapping m_payload;
    nb::object m_messageType;
    std::vector<TableCodec> m_tables;
    std::vector<ColumnCodec> m_actions;
    size_t m_answeredRows = 0;
    bool m_running = false;
};

} // namespace ns3bridge

#endif
