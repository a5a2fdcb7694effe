// ns3bridge's C++ side of plain messages. Usage: messages struct|vector|sum SEGMENT [STEPS]
#include <ns3bridge/messages.h>

#include "records.h"

#include <array>

int
main(int argc, char** argv)
{
    const int steps = argc > 3 ? std::stoi(argv[3]) : 3;
    if (std::string(argv[1]) == "sum") // the structs of ns3-ai's a-plus-b example
    {
        ns3bridge::Messages<std::array<uint32_t, 2>, uint32_t> python(argv[2]);
        uint32_t total = 0;
        for (int step = 1; step <= steps; ++step)
        {
            python.Send({total, static_cast<uint32_t>(step)});
            total = python.Receive();
        }
        return 0;
    }
    Action last{};
    if (std::string(argv[1]) == "struct")
    {
        ns3bridge::Messages<State, Action> python(argv[2]);
        for (int step = 1; step <= steps; ++step)
        {
            python.Send(MakeState(step, last));
            last = python.Receive();
        }
        return 0;
    }
    ns3bridge::Messages<std::vector<State>, std::vector<Action>> python(argv[2]);
    for (int step = 1; step <= steps; ++step)
    {
        python.Send(std::vector(3, MakeState(step, last)));
        last = python.Receive().at(2);
    }
}
