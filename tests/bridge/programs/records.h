// Structs with padding, an array and a nested struct.
#ifndef RECORDS_H
#define RECORDS_H

#include <cstdint>

struct Action
{
    int16_t level;
    double power;
};

struct State
{
    uint8_t step;
    uint64_t time;
    float gains[3];
    Action last;
};

inline State
MakeState(int step, Action last)
{
    return {static_cast<uint8_t>(step), (uint64_t{1} << 63) + step, {0.5, 1.5, 2.5}, last};
}

#endif
