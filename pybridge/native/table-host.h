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
            for (ColumnCodec& column : table.columns)
            {
                table.empty[column.name] = column.Read(m_payload.Reserve(1), 0);
            }
        }
        for (auto [name, columns] : nb::cast<nb::dict>(schema.attr("replies")))
        {
            const auto isNamed = [&](const TableCodec& table) { return table.name.equal(name); };
            m_replies.push_back({&*std::ranges::find_if(m_tables, isNamed), Codecs(columns)});
        }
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
        return Exchange({Kind::ACTIONS, PackReplies(actions)});
    }

    void CheckRow(nb::handle action)
    {
        RequireNotWaiting();
        PackActions(m_replies.at(0).columns, action, 1, 0);
    }

    /// What Step would send, as arrays by table and column.
    nb::dict Parse(nb::handle actions)
    {
        RequireNotWaiting();
        const std::byte* next = m_payload.Reserve(PackReplies(actions));
        nb::dict tables;
        for (auto& [answered, columns] : m_replies)
        {
            nb::dict arrays;
            ReadColumns(columns, answered->rows, next, arrays);
            tables[answered->name] = arrays;
        }
        return tables;
    }

    /// Of the last message, or None if the program has no clock.
    nb::object TimeMs() const
    {
        return std::isnan(m_timeMs) ? nb::none() : nb::cast(m_timeMs);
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
        size_t rows = 0; ///< in the last message
    };

    struct ReplyCodec
    {
        const TableCodec* answered;
        std::vector<ColumnCodec> columns;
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

    /// With several answered tables, a dict has the actions of each that has rows.
    size_t PackReplies(nb::handle actions)
    {
        if (m_replies.size() == 1)
        {
            return PackActions(m_replies[0].columns, actions, m_replies[0].answered->rows, 0);
        }
        const bool named = PyDict_Check(actions.ptr());
        size_t size = 0;
        size_t used = 0;
        for (auto& [answered, columns] : m_replies)
        {
            const nb::handle own =
                named ? PyDict_GetItem(actions.ptr(), answered->name.ptr()) : nullptr;
            if (own.is_valid())
            {
                size = PackActions(columns, own, answered->rows, size);
                ++used;
            }
            else if (answered->rows > 0)
            {
                throw Refused(nb::str("the actions must be a dict by table, with the key {!r}")
                                  .format(answered->name)
                                  .c_str());
            }
        }
        if (named && nb::len(actions) != used)
        {
            throw Refused("the actions have a key that is not the name of an answered table");
        }
        return size;
    }

    /// Writes one table's actions from `offset` in the payload, and returns where they end.
    size_t PackActions(std::vector<ColumnCodec>& columns,
                       nb::handle actions,
                       size_t rows,
                       size_t offset)
    {
        const bool named = PyDict_Check(actions.ptr());
        if (named ? nb::len(actions) != columns.size() : columns.size() > 1)
        {
            RefuseNames(columns);
        }
        for (ColumnCodec& column : columns)
        {
            nb::handle values = named ? PyDict_GetItem(actions.ptr(), column.name.ptr()) : actions;
            if (!values.is_valid())
            {
                RefuseNames(columns);
            }
            const size_t start = std::exchange(offset, offset + Padded(column.Size(rows)));
            column.Write(values, m_payload.Reserve(offset) + start, rows);
        }
        return offset;
    }

    [[noreturn]] static void RefuseNames(const std::vector<ColumnCodec>& columns)
    {
        nb::list names;
        for (const ColumnCodec& column : columns)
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

    static void ReadColumns(std::vector<ColumnCodec>& columns,
                            size_t rows,
                            const std::byte*& next,
                            nb::handle arrays)
    {
        for (ColumnCodec& column : columns)
        {
            arrays[column.name] = column.Read(next, rows);
            next += Padded(column.Size(rows));
        }
    }

    nb::object ReadMessage()
    {
        m_timeMs = m_incoming.timeMs;
        const std::byte* next = m_payload.Reserve(m_incoming.value);
        nb::dict tables;
        for (TableCodec& table : m_tables)
        {
            uint64_t rows;
            std::memcpy(&rows, next, sizeof rows);
            next += sizeof rows;
            nb::object arrays = Checked(PyDict_Copy(table.empty.ptr()));
            if (rows > 0)
            {
                ReadColumns(table.columns, rows, next, arrays);
            }
            tables[table.name] = arrays;
            table.rows = rows;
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
    std::vector<ReplyCodec> m_replies;
    bool m_running = false;
    double m_timeMs = Envelope{}.timeMs;
};

} // namespace ns3bridge

#endif
