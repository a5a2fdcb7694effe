// The little of Protocol Buffers' wire format that ns3-ai's Gym messages use.
#ifndef NS3BRIDGE_NATIVE_WIRE_H
#define NS3BRIDGE_NATIVE_WIRE_H

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ns3bridge::wire
{

enum Type
{
    VARINT = 0,
    FIXED64 = 1,
    BYTES = 2,
    FIXED32 = 5
};

inline std::string_view
TakeBytes(std::string_view& rest, size_t size)
{
    if (size > rest.size())
    {
        throw std::invalid_argument("the program sent something other than an ns3-ai Gym message");
    }
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
}

inline uint64_t
TakeVarint(std::string_view& rest)
{
    uint64_t value = 0;
    uint8_t byte = 0x80;
    for (int shift = 0; byte >= 0x80 && shift < 64; shift += 7)
    {
        byte = TakeBytes(rest, 1)[0];
        value |= uint64_t{byte & 0x7Fu} << shift;
    }
    return value;
}

template <typename T>
T
TakeFixed(std::string_view& rest)
{
    T value;
    std::memcpy(&value, TakeBytes(rest, sizeof value).data(), sizeof value);
    return value;
}

struct Field
{
    uint64_t number = 0;
    uint64_t varint = 0;
    std::string_view bytes = {}; ///< for every type but a varint

    float Float() const
    {
        std::string_view rest = bytes;
        return rest.empty() ? 0 : TakeFixed<float>(rest);
    }
};

inline Field
TakeField(std::string_view& rest)
{
    const uint64_t tag = TakeVarint(rest);
    const int type = tag & 7;
    if (type == VARINT)
    {
        return {tag >> 3, TakeVarint(rest)};
    }
    const size_t size = type == BYTES ? TakeVarint(rest) : type == FIXED32 ? 4 : 8;
    return {tag >> 3, 0, TakeBytes(rest, size)};
}

/// A field that is left out is zero or empty.
inline Field
Find(std::string_view message, uint64_t number)
{
    while (!message.empty())
    {
        if (const Field field = TakeField(message); field.number == number)
        {
            return field;
        }
    }
    return {};
}

inline void
PutVarint(std::string& out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
    {
        out.push_back(value | 0x80);
    }
    out.push_back(value);
}

inline void
PutNumber(std::string& out, int number, uint64_t value)
{
    PutVarint(out, number << 3 | VARINT);
    PutVarint(out, value);
}

/// A field whose content is whatever `write` appends.
template <typename Write>
void
PutNested(std::string& out, int number, Write write)
{
    PutVarint(out, number << 3 | BYTES);
    const size_t start = out.size();
    write();
    std::string size;
    PutVarint(size, out.size() - start);
    out.insert(start, size);
}

inline void
PutBytes(std::string& out, int number, std::string_view bytes)
{
    PutVarint(out, number << 3 | BYTES);
    PutVarint(out, bytes.size());
    out += bytes;
}

} // namespace ns3bridge::wire

#endif
