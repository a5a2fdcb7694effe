// How tables travel. The two message objects are Envelope structs. The bytes that one announces
// follow the segment in the same file, where they can grow; the two sides take turns there.
#ifndef NS3BRIDGE_ENVELOPE_H
#define NS3BRIDGE_ENVELOPE_H

#include <cstddef>
#include <cstdint>
#include <limits>

namespace ns3bridge
{

/// Python puts the segment's path in this environment variable.
inline constexpr const char* SEGMENT_VARIABLE = "NS3BRIDGE_SEGMENT";

/// Where the segment's objects lie in the file. Boost has changed how they are found by name, so
/// with this a program works whichever Boost it sees, or none.
struct Directory
{
    static constexpr uint64_t FORMAT = 1;

    uint64_t format;
    uint64_t toPython;
    uint64_t toSimulator;
    uint64_t lockable;
    uint64_t presence;
};

// The file holds the segment, the directory and the payload, in that order.
inline constexpr size_t DIRECTORY_OFFSET = 4032;
inline constexpr size_t PAYLOAD_OFFSET = 4096;

enum class Kind : uint64_t
{
    // To Python. SCHEMA carries JSON. The next three carry, per table, a 64-bit row count and then
    // each column, padded to 8 bytes.
    SCHEMA,
    REQUEST,
    TERMINATED,
    TRUNCATED,
    GOODBYE,
    // To the simulator. ACTIONS carries each action column of each answered table, padded likewise.
    ACTIONS,
    RESET,
    CLOSE
};

struct Envelope
{
    Kind kind;
    uint64_t value; ///< the seed of a RESET, otherwise the size of the payload
    double timeMs = std::numeric_limits<double>::quiet_NaN(); ///< if the program has a clock
};

constexpr size_t
Padded(size_t size)
{
    return (size + 7) & ~size_t{7};
}

} // namespace ns3bridge

#endif
