// Prints the nanoseconds that ns-3 takes to schedule and run an event that does nothing.
// It is the yardstick of the simulator's benchmark.

#include <ns3/command-line.h>
#include <ns3/simulator.h>

#include <chrono>
#include <iostream>

using namespace ns3;

namespace
{

int64_t g_left = 2'000'000;

void
ScheduleNext(uint32_t delay)
{
    if (--g_left > 0)
    {
        Simulator::Schedule(NanoSeconds(delay), &ScheduleNext, delay);
    }
}

} // namespace

int
main(int argc, char** argv)
{
    uint32_t pending = 1;
    CommandLine commandLine;
    commandLine.AddValue("pending", "How many events wait in the queue", pending);
    commandLine.Parse(argc, argv);

    const auto start = std::chrono::steady_clock::now();
    for (uint32_t chain = 0; chain < pending; ++chain)
    {
        ScheduleNext(pending + chain);
    }
    Simulator::Run();
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    std::cout << took.count() / Simulator::GetEventCount() << '\n';
    Simulator::Destroy();
}
