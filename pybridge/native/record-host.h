// Python's end of an ns3-ai program that uses the message interface, in struct or vector mode.
#ifndef NS3BRIDGE_NATIVE_RECORD_HOST_H
#define NS3BRIDGE_NATIVE_RECORD_HOST_H

#include "column.h"

#include <optional>

namespace ns3bridge
{

/// One message object: a struct, or a vector of them, described by a NumPy dtype.
class Records
{
  public:
    /// `layout` is an ns3bridge.ns3ai.messages.Layout.
    Records(Segment& segment, const std::string& name, nb::handle layout)
        : m_dtype(layout.attr("dtype")),
          m_assign(layout.attr("assign")),
          m_recordType(layout.attr("record_type")),
          m_recordSize(PyDataType_ELSIZE(AsDtype(m_dtype)))
    {
        for (nb::handle field : layout.attr("fields"))
        {
            Member& member = m_members.emplace_back(field[0], nb::cast<size_t>(field[1]));
            if (!field[2].is_none())
            {
                member.codec.emplace(field[0], field[2], ColumnCodec::ALL_THAT_FITS);
            }
        }
        // Twice the room: a program whose struct is larger than the dtype writes into the margin.
        const nb::object vectorSize = layout.attr("vector_size");
        const size_t rows = vectorSize.is_none() ? 1 : nb::cast<size_t>(vectorSize);
        m_marginSize = rows * m_recordSize;
        if (vectorSize.is_none())
        {
            m_data = segment.Construct<std::byte>(name, 2 * m_marginSize);
        }
        else
        {
            m_data = static_cast<std::byte*>(segment.GetManager()->allocate(2 * m_marginSize));
            m_vector = segment.Construct<SharedVector>(name);
            *m_vector = {segment.GetManager(), m_data, rows, rows};
        }
        segment.GetManager()->allocate(64); // keeps the next object off this one's cache line
        std::fill_n(m_data, m_marginSize, std::byte{0});
        std::fill_n(m_data + m_marginSize, m_marginSize, UNTOUCHED);
    }

    std::byte* Data() const
    {
        return m_vector ? m_vector->data.get() : m_data;
    }

    /// The records' own bytes, as an array that keeps `owner` alive.
    nb::object InPlace(nb::handle owner) const
    {
        const npy_intp size = Rows() * m_recordSize;
        nb::object bytes = Checked(PyArray_SimpleNewFromData(1, &size, NPY_UINT8, Data()));
        PyArray_SetBaseObject(AsArray(bytes), owner.inc_ref().ptr());
        return bytes;
    }

    /// As a vector's resize does, so new records are zeros.
    void Resize(size_t rows)
    {
        const size_t kept = std::min(rows, Rows()) * m_recordSize;
        if (rows > m_vector->capacity)
        {
            void* data = m_vector->manager->allocate(rows * m_recordSize, std::nothrow);
            if (!data)
            {
                throw Refused("the segment has no room for so long a vector: raise shmSize");
            }
            std::memcpy(data, Data(), kept);
            m_vector->manager->deallocate(Data());
            m_vector->data = static_cast<std::byte*>(data);
            m_vector->capacity = rows;
        }
        std::fill(Data() + kept, Data() + rows * m_recordSize, std::byte{0});
        m_vector->size = rows;
    }

    bool IsOverrun() const
    {
        const std::byte* margin = m_data + m_marginSize;
        const bool resized = m_vector && m_vector->capacity * m_recordSize != m_marginSize;
        return !resized && std::any_of(margin, margin + m_marginSize, [](std::byte value) {
            return value != UNTOUCHED;
        });
    }

    nb::object Read()
    {
        if (m_vector)
        {
            return Copy();
        }
        nb::object record = NewTuple(m_recordType, m_members.size());
        for (size_t i = 0; i < m_members.size(); ++i)
        {
            Member& member = m_members[i];
            nb::object value = member.codec ? member.codec->ReadRow(m_data + member.offset)
                                            : Copy()[member.name][nb::int_(0)];
            PyTuple_SET_ITEM(record.ptr(), i, value.release().ptr());
        }
        return record;
    }

    /// Checks and converts the next message. Fields that a dict leaves out keep their last values.
    void Stage(nb::handle values)
    {
        m_staged = m_sent;
        m_staged.resize(Rows() * m_recordSize);
        if (PyDict_Check(values.ptr()))
        {
            for (auto [name, value] : nb::borrow<nb::dict>(values))
            {
                Stage(Named(name), value);
            }
        }
        else if (PyTuple_Check(values.ptr()) && nb::len(values) == m_members.size())
        {
            for (size_t i = 0; i < m_members.size(); ++i)
            {
                Stage(m_members[i], PyTuple_GET_ITEM(values.ptr(), i));
            }
        }
        else if (IsStructured(values))
        {
            for (nb::handle name : values.attr("dtype").attr("names"))
            {
                Stage(Named(name), values[name]);
            }
        }
        else if (m_members.size() == 1)
        {
            Stage(m_members[0], values);
        }
        else
        {
            RefuseNames(values);
        }
    }

    void Commit()
    {
        std::memcpy(Data(), m_staged.data(), std::min(m_staged.size(), Rows() * m_recordSize));
        m_sent.swap(m_staged);
    }

  private:
    static constexpr std::byte UNTOUCHED{0xA5};

    struct Member
    {
        nb::object name;
        size_t offset;
        std::optional<ColumnCodec> codec = {}; ///< none for a nested struct or a string
    };

    static bool IsStructured(nb::handle values)
    {
        return PyArray_Check(values.ptr()) ? PyDataType_HASFIELDS(PyArray_DESCR(AsArray(values)))
                                           : PyArray_IsScalar(values.ptr(), Void);
    }

    // The program may resize a vector, and so move it.
    size_t Rows() const
    {
        return m_vector ? m_vector->size : 1;
    }

    nb::object Copy() const
    {
        const npy_intp rows = Rows();
        return CopyToArray(m_dtype, 1, &rows, Data(), rows * m_recordSize);
    }

    Member& Named(nb::handle name)
    {
        for (Member& member : m_members)
        {
            if (member.name.equal(name))
            {
                return member;
            }
        }
        RefuseNames(name);
    }

    [[noreturn]] void RefuseNames(nb::handle given) const
    {
        const nb::str problem("the reply has the fields {}, got {!r:.60}");
        throw Refused(problem.format(m_dtype.attr("names"), given).c_str());
    }

    void Stage(Member& member, nb::handle values)
    {
        const size_t rows = m_staged.size() / m_recordSize;
        if (!member.codec)
        {
            return StageWithNumpy(member, values, rows);
        }
        const size_t size = member.codec->Size(1);
        if (rows == 1 || size == m_recordSize)
        {
            return member.codec->Write(values, m_staged.data() + member.offset, rows);
        }
        m_column.resize(rows * size);
        member.codec->Write(values, m_column.data(), rows);
        for (size_t row = 0; row < rows; ++row)
        {
            std::memcpy(&m_staged[row * m_recordSize + member.offset], &m_column[row * size], size);
        }
    }

    void StageWithNumpy(const Member& member, nb::handle values, npy_intp rows)
    {
        nb::object records = CopyToArray(m_dtype, 1, &rows, m_staged.data(), m_staged.size());
        try
        {
            m_assign(records[member.name], values);
        }
        catch (nb::python_error& error)
        {
            throw Refused(nb::str("{!r}: {}").format(member.name, error.value()).c_str());
        }
        std::memcpy(m_staged.data(), PyArray_DATA(AsArray(records)), m_staged.size());
    }

    nb::object m_dtype;
    nb::object m_assign;
    nb::object m_recordType;
    size_t m_recordSize;
    size_t m_marginSize;
    std::vector<Member> m_members;
    std::byte* m_data;
    SharedVector* m_vector = nullptr;
    std::vector<std::byte> m_staged;
    std::vector<std::byte> m_sent;
    std::vector<std::byte> m_column;
};

class RecordHost : public Host
{
  public:
    RecordHost(const std::string& path,
               size_t size,
               const ObjectNames& names,
               nb::handle incoming,
               nb::handle outgoing)
        : Host(path, size, names.lockable),
          m_incoming(segment, names.toPython, incoming),
          m_outgoing(segment, names.toSimulator, outgoing)
    {
    }

    nb::object ReceiveRecords()
    {
        BeginReceive();
        if (hasFinished)
        {
            throw Finished();
        }
        nb::object records = m_incoming.Read();
        link.MarkRead();
        return records;
    }

    void BeginReceive()
    {
        RequireNotWaiting();
        Await(link.Incoming().full);
        hasFinished = link.Finished();
        if (!std::exchange(hasSpoken, true) && m_incoming.IsOverrun())
        {
            throw std::length_error("the program's struct is larger than the dtype to receive");
        }
    }

    void SendRecords(nb::handle values)
    {
        RequireNotWaiting();
        m_outgoing.Stage(values);
        Send([&] { m_outgoing.Commit(); });
    }

    Records& Message(bool outgoing)
    {
        return outgoing ? m_outgoing : m_incoming;
    }

    bool hasFinished = false;

  private:
    Records m_incoming;
    Records m_outgoing;
};

} // namespace ns3bridge

#endif
