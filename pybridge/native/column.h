// Between a declared column's bytes and NumPy.
#ifndef NS3BRIDGE_NATIVE_COLUMN_H
#define NS3BRIDGE_NATIVE_COLUMN_H

#include "native.h"

#include <ns3bridge/table.h>

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace ns3bridge
{

/// Calls `visit` with a zero of the C++ type behind a NumPy type. False if there is none.
template <typename Visitor>
bool
VisitType(int numpyType, Visitor visit)
{
    switch (numpyType)
    {
        // clang-format off
    case NPY_BOOL: visit(bool{}); return true;
    case NPY_INT8: visit(int8_t{}); return true;
    case NPY_INT16: visit(int16_t{}); return true;
    case NPY_INT32: visit(int32_t{}); return true;
    case NPY_INT64: case NPY_LONGLONG: visit(int64_t{}); return true;
    case NPY_UINT8: visit(uint8_t{}); return true;
    case NPY_UINT16: visit(uint16_t{}); return true;
    case NPY_UINT32: visit(uint32_t{}); return true;
    case NPY_UINT64: case NPY_ULONGLONG: visit(uint64_t{}); return true;
    case NPY_FLOAT32: visit(float{}); return true;
    case NPY_FLOAT64: visit(double{}); return true;
    default: return false;
        // clang-format on
    }
}

/// Whether `To` holds the value, give or take a float's rounding. NaN never fits.
template <typename To, typename From>
bool
Fits(From value)
{
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_floating_point_v<To>)
    {
        return std::abs(static_cast<double>(value)) <= Limits::max();
    }
    else if constexpr (std::is_floating_point_v<From>)
    {
        return value >= Limits::min() && value < Limits::max() + 1.0 && value == std::trunc(value);
    }
    else
    {
        return std::cmp_greater_equal(+value, +Limits::min()) &&
               std::cmp_less_equal(+value, +Limits::max());
    }
}

/// Of an ns3bridge.Column.
inline std::vector<Range>
RangesOf(nb::handle column)
{
    std::vector<Range> ranges;
    for (nb::handle pair : column.attr("ranges"))
    {
        ranges.push_back({nb::cast<double>(pair[0]), nb::cast<double>(pair[1])});
    }
    return ranges;
}

class ColumnCodec
{
  public:
    /// ns3-ai checks no limits, so its programs have come to rely on values outside them.
    enum Accepts
    {
        WITHIN_LIMITS,
        ALL_THAT_FITS
    };

    /// `column` is an ns3bridge.Column.
    ColumnCodec(nb::handle name, nb::handle column, Accepts accepts = WITHIN_LIMITS)
        : name(nb::borrow(name)),
          m_dtype(column.attr("dtype")),
          m_accepts(accepts),
          m_ranges(accepts == WITHIN_LIMITS ? RangesOf(column) : std::vector<Range>(1))
    {
        for (nb::handle length : column.attr("shape"))
        {
            m_shape.push_back(nb::cast<npy_intp>(length));
            m_width *= m_shape.back();
        }
        m_rowSize = m_width * PyDataType_ELSIZE(AsDtype(m_dtype));
    }

    size_t Size(size_t rows) const
    {
        return rows * m_rowSize;
    }

    nb::object Read(const std::byte* data, size_t rows)
    {
        m_shape[0] = rows;
        return CopyToArray(m_dtype, m_shape.size(), m_shape.data(), data, Size(rows));
    }

    /// One row, as a Python number if the column is not an array.
    nb::object ReadRow(const std::byte* data)
    {
        if (m_shape.size() > 1)
        {
            return CopyToArray(m_dtype, m_shape.size() - 1, &m_shape[1], data, m_rowSize);
        }
        nb::object number;
        VisitType(AsDtype(m_dtype)->type_num, [&]<typename T>(T value) {
            std::memcpy(&value, data, sizeof value);
            number = nb::cast(value);
        });
        return number;
    }

    /// Checks and converts `values`. A single row may come without its row axis.
    void Write(nb::handle values, std::byte* data, size_t rows)
    {
        const bool isSingle = rows == 1 && m_shape.size() == 1;
        if (isSingle && PyFloat_CheckExact(values.ptr()))
        {
            const double value = PyFloat_AS_DOUBLE(values.ptr());
            return Convert(&value, data, 1);
        }
        if (isSingle && PyLong_CheckExact(values.ptr()))
        {
            int overflow = 0;
            const int64_t value = PyLong_AsLongAndOverflow(values.ptr(), &overflow);
            if (!overflow)
            {
                return Convert(&value, data, 1);
            }
        }
        const nb::object array = AsNumbers(values);
        CheckShape(array, rows);
        VisitType(PyArray_TYPE(AsArray(array)), [&]<typename From>(From) {
            Convert(static_cast<const From*>(PyArray_DATA(AsArray(array))), data, rows * m_width);
        });
    }

    nb::object name;

  private:
    template <typename... Arguments>
    [[noreturn]] void Refuse(const char* problem, Arguments... arguments) const
    {
        throw Refused(
            nb::str("{!r} {}").format(name, nb::str(problem).format(arguments...)).c_str());
    }

    nb::object AsNumbers(nb::handle values) const
    {
        const auto isPlain = [](nb::handle array) {
            return PyArray_ISCARRAY_RO(AsArray(array)) &&
                   VisitType(PyArray_TYPE(AsArray(array)), [](auto) {});
        };
        if (PyArray_Check(values.ptr()) && isPlain(values))
        {
            return nb::borrow(values);
        }
        nb::object array =
            nb::steal(PyArray_FROM_OF(values.ptr(), NPY_ARRAY_CARRAY_RO | NPY_ARRAY_NOTSWAPPED));
        if (!array.is_valid())
        {
            PyErr_Clear();
        }
        else if (isPlain(array))
        {
            return array;
        }
        else if (PyArray_ISFLOAT(AsArray(array)))
        {
            return array.attr("astype")("float64");
        }
        Refuse("needs numbers, got {!r:.60}", values);
    }

    void CheckShape(nb::handle array, size_t rows)
    {
        m_shape[0] = rows;
        const npy_intp* shape = PyArray_DIMS(AsArray(array));
        const size_t dimensions = PyArray_NDIM(AsArray(array));
        const bool withoutRowAxis = rows == 1 && dimensions + 1 == m_shape.size();
        const bool noRows = rows == 0 && dimensions == 1 && shape[0] == 0;
        if (!noRows &&
            !std::equal(shape, shape + dimensions, m_shape.begin() + withoutRowAxis, m_shape.end()))
        {
            Refuse("needs the shape {}, got {}",
                   Checked(PyArray_IntTupleFromIntp(m_shape.size(), m_shape.data())),
                   nb::object(array.attr("shape")));
        }
    }

    template <typename From>
    void Convert(const From* from, std::byte* data, size_t count) const
    {
        VisitType(AsDtype(m_dtype)->type_num, [&]<typename To>(To) {
            // A float column's limits are rounded as its values are, so that a limit is in range.
            using Compared = std::conditional_t<std::is_floating_point_v<To>, To, double>;
            const auto isBad = [this](From value, const Range& range) {
                if (!Fits<To>(value))
                {
                    return m_accepts == WITHIN_LIMITS || std::is_integral_v<To> ||
                           std::isfinite(value);
                }
                return Compared(value) < Compared(range.low) ||
                       Compared(value) > Compared(range.high);
            };
            // Integers are all good if the extremes are, and that loop vectorizes.
            From least = count ? from[0] : From{};
            From greatest = least;
            for (size_t i = 0; std::is_integral_v<From> && i < count; ++i)
            {
                least = std::min(least, from[i]);
                greatest = std::max(greatest, from[i]);
            }
            const bool isShared = m_ranges.size() == 1;
            const bool suspect = !std::is_integral_v<From> || !isShared ||
                                 isBad(least, m_ranges[0]) || isBad(greatest, m_ranges[0]);
            for (size_t i = 0; suspect && i < count; ++i)
            {
                const Range& range = m_ranges[isShared ? 0 : i % m_width];
                if (isBad(from[i], range))
                {
                    Refuse("needs {} values from {:g} to {:g}{}, got {}{}",
                           m_dtype,
                           std::max<double>(range.low, std::numeric_limits<To>::lowest()),
                           std::min<double>(range.high, std::numeric_limits<To>::max()),
                           isShared ? "" : " at element " + std::to_string(i % m_width),
                           from[i],
                           count > m_width ? " in row " + std::to_string(i / m_width) : "");
                }
            }
            std::copy_n(from, count, reinterpret_cast<To*>(data));
        });
    }

    nb::object m_dtype;
    Accepts m_accepts;
    std::vector<Range> m_ranges;      ///< one for all of a row's values, or one for each
    std::vector<npy_intp> m_shape{0}; ///< the rows, then one row's shape
    size_t m_width = 1;
    size_t m_rowSize;
};

} // namespace ns3bridge

#endif
