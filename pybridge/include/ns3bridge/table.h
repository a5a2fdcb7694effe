// Tables of typed columns, which Python sees as named NumPy arrays.
#ifndef NS3BRIDGE_TABLE_H
#define NS3BRIDGE_TABLE_H

#include <algorithm>
#include <cstddef>
#include <deque>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace ns3bridge
{

/// The inclusive limits of a column's values.
struct Range
{
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
};

/// A column's declaration and its bytes.
struct Field
{
    std::string name;
    char kind; ///< as NumPy has it: b, i, u or f
    size_t itemSize;
    bool isArray; ///< Python sees the shape (rows, width) and not (rows,)
    size_t width;
    std::vector<Range> ranges; ///< one for all of a row's values, or one for each
    std::vector<std::byte> bytes = {};

    size_t RowSize() const
    {
        return itemSize * width;
    }

    template <typename T>
    static Field Of(const std::string& name, bool isArray, size_t width, std::vector<Range> ranges)
    {
        static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "a column holds numbers or bools");
        const char kind = std::is_same_v<T, bool>       ? 'b'
                          : std::is_floating_point_v<T> ? 'f'
                          : std::is_signed_v<T>         ? 'i'
                                                        : 'u';
        return {name, kind, sizeof(T), isArray, width, std::move(ranges)};
    }
};

class Table;

/// A handle to a column with one value per row. Copy it freely.
template <typename T>
class Column
{
  public:
    Column() = default;

    Column(const Table& table, Field& field)
        : m_table(&table),
          m_field(&field)
    {
    }

    /// The reference lasts until the table gains a row.
    T& operator[](size_t row) const;

  protected:
    const Table* m_table = nullptr;
    Field* m_field = nullptr;
};

/// A handle to a column with a fixed number of values per row.
template <typename T>
class ArrayColumn : private Column<T>
{
  public:
    using Column<T>::Column;

    /// The span lasts until the table gains a row.
    std::span<T> operator[](size_t row) const
    {
        return {&Column<T>::operator[](row), this->m_field->width};
    }
};

/// Named columns that share a row count.
class Table
{
  public:
    explicit Table(std::string name)
        : m_name(std::move(name))
    {
    }

    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;

    /// Python sees the shape (rows,).
    template <typename T>
    Column<T> AddColumn(const std::string& name, Range range = {})
    {
        return {*this, AddField(Field::Of<T>(name, false, 1, {range}))};
    }

    /// Python sees the shape (rows, width). The width may be 0.
    template <typename T>
    ArrayColumn<T> AddArrayColumn(const std::string& name, size_t width, Range range = {})
    {
        return {*this, AddField(Field::Of<T>(name, true, width, {range}))};
    }

    /// The same, with limits for each element, as in {{0, 1}, {-90, 90}}.
    template <typename T>
    ArrayColumn<T> AddArrayColumn(const std::string& name, const std::vector<Range>& ranges)
    {
        return {*this, AddField(Field::Of<T>(name, true, ranges.size(), ranges))};
    }

    /// Appends rows of zeros, and returns the index of the first.
    size_t AddRows(size_t count)
    {
        const size_t first = m_rows;
        m_rows += count;
        if (m_rows > m_capacity)
        {
            m_capacity = m_rows + m_rows / 2;
            for (Field& field : m_fields)
            {
                Allocate(field);
            }
        }
        return first;
    }

    size_t AddRow()
    {
        return AddRows(1);
    }

    size_t Rows() const
    {
        return m_rows;
    }

    void Clear()
    {
        for (Field& field : m_fields)
        {
            std::fill_n(field.bytes.data(), m_rows * field.RowSize(), std::byte{0});
        }
        m_rows = 0;
    }

    const std::string& Name() const
    {
        return m_name;
    }

    std::deque<Field>& Fields()
    {
        return m_fields;
    }

    Field& AddField(Field field)
    {
        if (m_sealed)
        {
            throw std::logic_error("column '" + field.name +
                                   "' is declared after the first episode");
        }
        for (const Field& other : m_fields)
        {
            if (other.name == field.name)
            {
                throw std::logic_error("table '" + m_name + "' has two columns '" + field.name +
                                       "'");
            }
        }
        Allocate(field);
        return m_fields.emplace_back(std::move(field));
    }

    /// Refuses further columns, once Python has been told of these.
    void Seal()
    {
        m_sealed = true;
    }

  private:
    void Allocate(Field& field) const
    {
        // The spare item gives a row of width 0 an address.
        field.bytes.resize(m_capacity * field.RowSize() + field.itemSize);
    }

    std::string m_name;
    std::deque<Field> m_fields;
    size_t m_rows = 0;
    size_t m_capacity = 0;
    bool m_sealed = false;
};

/// The actions that Python gives for the rows of one table.
struct Reply
{
    explicit Reply(const Table& table)
        : answered(table)
    {
    }

    const Table& answered;
    Table actions{"actions"};
};

template <typename T>
T&
Column<T>::operator[](size_t row) const
{
    if (row >= m_table->Rows()) [[unlikely]]
    {
        throw std::out_of_range("table '" + m_table->Name() + "' has no row " +
                                std::to_string(row));
    }
    return reinterpret_cast<T*>(m_field->bytes.data())[row * m_field->width];
}

} // namespace ns3bridge

#endif
