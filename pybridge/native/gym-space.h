// A space of ns3-ai's Gym interface, which turns its data containers into Python values and back.
#ifndef NS3BRIDGE_NATIVE_GYM_SPACE_H
#define NS3BRIDGE_NATIVE_GYM_SPACE_H

#include "column.h"
#include "wire.h"

#include <optional>

namespace ns3bridge
{

class GymSpace
{
  public:
    /// Reads a SpaceDescription. `makeColumn(dtype, shape, low, high)` gives an ns3bridge.Column.
    /// With `asNs3Ai`, a Box is flat and of any length, is read in 64 bits, and sends no doubles.
    GymSpace(std::string_view description,
             const std::string& parentPath,
             nb::handle makeColumn,
             bool asNs3Ai)
        : m_asNs3Ai(asNs3Ai),
          m_kind(wire::Find(description, KIND).varint),
          m_name(wire::Find(description, NAME).bytes),
          m_path(m_name.empty() ? parentPath : parentPath + '.' + m_name),
          m_key(nb::str(m_name.c_str()))
    {
        std::string_view body = Body(description);
        if (m_kind == DISCRETE)
        {
            m_element = INT;
            m_column = makeColumn("i4", nb::tuple(), 0, int64_t(wire::Find(body, 1).varint) - 1);
        }
        else if (m_kind == BOX)
        {
            m_element = wire::Find(body, 3).varint;
            m_element = m_element >= INT && m_element <= DOUBLE ? m_element : FLOAT;
            for (std::string_view shape = wire::Find(body, 4).bytes; !shape.empty();)
            {
                m_shape.push_back(wire::TakeVarint(shape));
                m_size *= m_shape.back();
            }
            m_column = makeColumn(DTYPES[m_element],
                                  Checked(PyArray_IntTupleFromIntp(m_shape.size(), m_shape.data())),
                                  wire::Find(body, 1).Float(),
                                  wire::Find(body, 2).Float());
        }
        else
        {
            while (!body.empty())
            {
                const std::string index = '[' + std::to_string(m_parts.size()) + ']';
                const std::string path = m_kind == TUPLE ? m_path + index : m_path;
                m_parts.emplace_back(wire::TakeField(body).bytes, path, makeColumn, asNs3Ai);
            }
            return;
        }
        m_element = asNs3Ai ? std::min(m_element, FLOAT) : m_element;
        m_codec.emplace(nb::str(m_path.c_str()),
                        asNs3Ai ? makeColumn(DTYPES[m_element], nb::tuple(), 0, 0) : m_column,
                        ColumnCodec::ALL_THAT_FITS);
    }

    /// A Column, or a tuple or dict of descriptions. None if the program declared no space.
    nb::object Describe() const
    {
        nb::list parts;
        nb::dict named;
        for (const GymSpace& part : m_parts)
        {
            parts.append(named[part.m_key] = part.Describe());
        }
        return m_kind == TUPLE ? nb::tuple(parts) : m_kind == DICT ? named : m_column;
    }

    /// Reads a DataContainer. The space only lends its shapes: programs often declare it loosely.
    nb::object Decode(std::string_view container) const
    {
        const uint64_t kind = wire::Find(container, KIND).varint;
        std::string_view body = Body(container);
        if (kind == DISCRETE)
        {
            return nb::int_(static_cast<int32_t>(wire::Find(body, 1).varint));
        }
        if (kind == BOX)
        {
            return DecodeBox(body);
        }
        nb::list parts;
        nb::dict named;
        for (size_t i = 0; !body.empty(); ++i)
        {
            const std::string_view part = wire::TakeField(body).bytes;
            const std::string_view name = wire::Find(part, NAME).bytes;
            if (kind == TUPLE)
            {
                parts.append((i < m_parts.size() ? m_parts[i] : *this).Decode(part));
                continue;
            }
            const auto space = std::ranges::find(m_parts, name, &GymSpace::m_name);
            named[nb::str(name.data(), name.size())] =
                (space != m_parts.end() ? *space : *this).Decode(part);
        }
        return kind == TUPLE ? nb::tuple(parts) : kind == DICT ? named : nb::object(nb::none());
    }

    /// Checks `value`, and appends its DataContainer.
    void Encode(nb::handle value, std::string& out, bool withName = false)
    {
        wire::PutNumber(out, KIND, m_kind);
        wire::PutNested(out, CONTENT, [&] {
            wire::PutBytes(out, ANY_TYPE, TYPE_URLS[m_kind <= DICT ? m_kind : 0]);
            wire::PutNested(out, ANY_VALUE, [&] {
                m_codec ? EncodeNumbers(value, out) : EncodeParts(value, out);
            });
        });
        if (withName)
        {
            wire::PutBytes(out, NAME, m_name);
        }
    }

  private:
    // Field numbers and enumerations of ns3-ai's messages.proto.
    static constexpr uint64_t KIND = 1, CONTENT = 2, NAME = 3, ANY_TYPE = 1, ANY_VALUE = 2;
    static constexpr uint64_t DISCRETE = 1, BOX = 2, TUPLE = 3, DICT = 4;
    static constexpr uint64_t INT = 1, UINT = 2, FLOAT = 3, DOUBLE = 4;
    static constexpr uint64_t BOX_DATA = 2; ///< plus the element type
    static constexpr const char* DTYPES[] = {"", "i4", "u4", "f4", "f8"};
    static constexpr std::string_view TYPE_URLS[] = {
        "",
        "type.googleapis.com/ns3_ai_gym.DiscreteDataContainer",
        "type.googleapis.com/ns3_ai_gym.BoxDataContainer",
        "type.googleapis.com/ns3_ai_gym.TupleDataContainer",
        "type.googleapis.com/ns3_ai_gym.DictDataContainer"};

    static std::string_view Body(std::string_view message)
    {
        return wire::Find(wire::Find(message, CONTENT).bytes, ANY_VALUE).bytes;
    }

    nb::object DecodeBox(std::string_view body) const
    {
        const uint64_t element = wire::Find(body, 1).varint;
        std::string_view data = wire::Find(body, BOX_DATA + element).bytes;
        const bool isInteger = element == INT || element == UINT;
        const size_t floatSize = element == DOUBLE ? 8 : 4;
        const npy_intp size = isInteger
                                  ? std::ranges::count_if(data, [](uint8_t c) { return c < 0x80; })
                                  : data.size() / floatSize;
        const bool asDeclared = m_kind == BOX && size == m_size && !m_asNs3Ai;
        nb::object array = Checked(PyArray_SimpleNew(asDeclared ? m_shape.size() : 1,
                                                     asDeclared ? m_shape.data() : &size,
                                                     isInteger           ? NPY_INT64
                                                     : element == DOUBLE ? NPY_FLOAT64
                                                                         : NPY_FLOAT32));
        if (isInteger)
        {
            std::generate_n(static_cast<int64_t*>(PyArray_DATA(AsArray(array))), size, [&] {
                return wire::TakeVarint(data);
            });
        }
        else
        {
            std::copy_n(data.data(), size * floatSize, PyArray_BYTES(AsArray(array)));
        }
        return m_asNs3Ai && !isInteger ? Checked(PyArray_Cast(AsArray(array), NPY_FLOAT64)) : array;
    }

    void EncodeNumbers(nb::handle value, std::string& out)
    {
        size_t rows = 1;
        if (m_asNs3Ai && m_kind == BOX)
        {
            rows = nb::len(value);
            m_shape.assign(1, rows);
        }
        m_numbers.resize(m_codec->Size(rows));
        m_codec->Write(value, reinterpret_cast<std::byte*>(m_numbers.data()), rows);
        std::string_view numbers = m_numbers;
        if (m_kind == DISCRETE)
        {
            return wire::PutNumber(out, 1, wire::TakeFixed<int32_t>(numbers));
        }
        wire::PutNumber(out, 1, m_element);
        wire::PutNested(out, 2, [&] {
            for (const npy_intp length : m_shape)
            {
                wire::PutVarint(out, length);
            }
        });
        if (m_element == FLOAT || m_element == DOUBLE)
        {
            return wire::PutBytes(out, BOX_DATA + m_element, numbers);
        }
        wire::PutNested(out, BOX_DATA + m_element, [&] {
            while (!numbers.empty())
            {
                wire::PutVarint(out,
                                m_element == INT ? int64_t{wire::TakeFixed<int32_t>(numbers)}
                                                 : int64_t{wire::TakeFixed<uint32_t>(numbers)});
            }
        });
    }

    void EncodeParts(nb::handle value, std::string& out)
    {
        const bool named = m_kind == DICT;
        const bool isSequence = PyTuple_Check(value.ptr()) || PyList_Check(value.ptr());
        const bool isContainer = named ? PyDict_Check(value.ptr()) : isSequence;
        for (size_t i = 0; i < m_parts.size(); ++i)
        {
            GymSpace& part = m_parts[i];
            if (!isContainer || nb::len(value) != m_parts.size() ||
                (named && !PyDict_GetItem(value.ptr(), part.m_key.ptr())))
            {
                const nb::object names = named ? nb::list(Describe()) : nb::cast(m_parts.size());
                const nb::str problem(named ? "{!r} needs a dict with the keys {}, got {!r:.60}"
                                            : "{!r} needs a tuple of {} items, got {!r:.60}");
                throw Refused(problem.format(m_path, names, value).c_str());
            }
            const nb::object item = value[named ? part.m_key : nb::int_(i)];
            wire::PutNested(out, 1, [&] { part.Encode(item, out, named); });
        }
    }

    bool m_asNs3Ai;
    uint64_t m_kind;
    std::string m_name;
    std::string m_path; ///< names this part in an error
    nb::object m_key;
    std::vector<GymSpace> m_parts;
    uint64_t m_element = 0;
    std::vector<npy_intp> m_shape;
    npy_intp m_size = 1;
    nb::object m_column = nb::none();
    std::optional<ColumnCodec> m_codec;
    std::string m_numbers;
};

} // namespace ns3bridge

#endif
