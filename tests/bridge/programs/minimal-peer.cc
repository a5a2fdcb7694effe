// ns3-ai's protocol on plain Boost.Interprocess, with none of ns3bridge's code. It never wakes
// its peer. Usage: minimal-peer MODE SEGMENT [ARGUMENT...]
#include <boost/interprocess/allocators/allocator.hpp>
#include <boost/interprocess/containers/vector.hpp>
#include <boost/interprocess/managed_shared_memory.hpp>

#include <atomic>
#include <cstring>
#include <iostream>
#include <thread>
#include <vector>

#include "records.h"

namespace
{

namespace ipc = boost::interprocess;

template <typename T>
using Vector = ipc::vector<T, ipc::allocator<T, ipc::managed_shared_memory::segment_manager>>;

constexpr const char* UP = "My Cpp to Python Msg";
constexpr const char* DOWN = "My Python to Cpp Msg";
constexpr const char* LOCKABLE = "My Lockable";
constexpr int UP_EMPTY = 0, DOWN_EMPTY = 2, FINISHED = 4;

struct Bytes
{
    std::atomic<uint8_t> at[5] = {1, 0, 1, 0, 0};
}* g_bytes;

struct GymBuffer
{
    char bytes[1024];
    uint32_t size;
};

template <typename Use>
void
Between(int take, int post, Use use)
{
    while (g_bytes->at[take] == 0)
    {
        std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    --g_bytes->at[take];
    use();
    ++g_bytes->at[post];
}

void
Write(int empty, auto write)
{
    Between(empty, empty + 1, write);
}

void
Read(int empty, auto read)
{
    Between(empty + 1, empty, read);
}

/// Five messages, each of which holds the last reply.
void
Simulate(auto report, auto remember)
{
    for (int step = 0; step < 5; ++step)
    {
        Write(UP_EMPTY, [&] { report(step); });
        Read(DOWN_EMPTY, remember);
    }
}

std::string
FromHex(const std::string& hex)
{
    std::string bytes;
    for (size_t i = 0; i < hex.size(); i += 2)
    {
        bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
    }
    return bytes;
}

/// Sends `init` and `first`, then each action back as the observation. The third is followed by
/// `ending`, or if that is empty the program just returns.
int
SimulateGym(ipc::managed_shared_memory& segment, char** hex)
{
    auto* up = segment.find<GymBuffer>(UP).first;
    auto* down = segment.find<GymBuffer>(DOWN).first;
    const auto exchange = [&](std::string message) {
        Write(UP_EMPTY, [&] { up->size = message.copy(up->bytes, sizeof up->bytes); });
        Read(DOWN_EMPTY, [&] { message.assign(down->bytes, down->size); });
        return message;
    };
    if (exchange(FromHex(hex[0])) != "\x08\x01")
    {
        return 1;
    }
    const std::string info = getenv("NS_GLOBAL_VALUE") ? getenv("NS_GLOBAL_VALUE") : "";
    const std::string stop = "\x10\x01";
    std::string reply = exchange(FromHex(hex[1]) + '\x2a' + static_cast<char>(info.size()) + info);
    for (int step = 0; step < 2 && reply != stop; ++step)
    {
        reply = exchange(reply + FromHex("150000c03f")); // a reward of 1.5
    }
    return reply == stop || !*hex[2] || exchange(reply + FromHex(hex[2])) == stop ? 0 : 1;
}

/// Python's part: answers each State's step with twice that, and prints what it gets.
template <bool IS_VECTOR>
int
Host(const char* name)
{
    ipc::managed_shared_memory segment(ipc::create_only, name, 4096);
    State* state = nullptr;
    Action* action = nullptr;
    if constexpr (IS_VECTOR)
    {
        auto* manager = segment.get_segment_manager();
        state = segment.construct<Vector<State>>(UP)(3, State{}, manager)->data() + 2;
        action = segment.construct<Vector<Action>>(DOWN)(3, Action{}, manager)->data() + 2;
    }
    else
    {
        state = segment.construct<State>(UP)();
        action = segment.construct<Action>(DOWN)();
    }
    g_bytes = segment.construct<Bytes>(LOCKABLE)();
    std::cout << "ready" << std::endl;
    for (State seen{};; std::cout << int{seen.step} << ':' << seen.last.level << std::endl)
    {
        Read(UP_EMPTY, [&] { seen = *state; });
        if (g_bytes->at[FINISHED])
        {
            return 0;
        }
        Write(DOWN_EMPTY, [&] { action->level = 2 * seen.step; });
    }
}

} // namespace

int
main(int argc, char** argv)
{
    const std::string mode = argv[1];
    if (mode.starts_with("host"))
    {
        return mode == "host-vector" ? Host<true>(argv[2]) : Host<false>(argv[2]);
    }
    ipc::managed_shared_memory segment(ipc::open_only, argv[2]);
    g_bytes = segment.find<Bytes>(LOCKABLE).first;
    if (mode == "gym")
    {
        return SimulateGym(segment, argv + 3);
    }
    if (mode == "bursts") // three messages each way in a row, then what the last three added up to
    {
        Action total{};
        for (int step = 0; step < 3; ++step)
        {
            Write(UP_EMPTY, [&] { *segment.find<State>(UP).first = MakeState(step, total); });
        }
        for (int step = 0; step < 3; ++step)
        {
            Read(DOWN_EMPTY, [&] { total.level += segment.find<Action>(DOWN).first->level; });
        }
        Write(UP_EMPTY, [&] { *segment.find<State>(UP).first = MakeState(3, total); });
    }
    else if (mode == "struct")
    {
        Action last{};
        Simulate([&](int step) { *segment.find<State>(UP).first = MakeState(step, last); },
                 [&] { last = *segment.find<Action>(DOWN).first; });
    }
    else
    {
        auto& states = *segment.find<Vector<State>>(UP).first;
        auto& actions = *segment.find<Vector<Action>>(DOWN).first;
        std::vector<Action> last(actions.size());
        Simulate(
            [&](int step) {
                states.resize(states.size() + (mode == "growing" ? 50 : 0));
                for (size_t i = 0; i < states.size(); ++i)
                {
                    states[i] = MakeState(step, last[i % last.size()]);
                }
            },
            [&] { last.assign(actions.begin(), actions.end()); });
    }
    const std::string ending = argc > 3 ? argv[3] : "";
    if (ending != "silently")
    {
        Write(UP_EMPTY, [] { g_bytes->at[FINISHED] = 1; });
    }
    return ending == "badly" ? 4 : 0;
}
