// A program shaped like a multi-user scenario, which misbehaves on request. It needs no ns-3.
#include <ns3bridge/agent.h>

#include <iostream>
#include <random>
#include <thread>

namespace
{

std::map<std::string, std::string> g_options;

long
Option(const std::string& name, long otherwise)
{
    return g_options.contains(name) ? std::stol(g_options[name]) : otherwise;
}

} // namespace

int
main(int argc, char** argv)
{
    std::vector<size_t> rowCounts;
    for (int i = 1; i < argc; ++i)
    {
        const std::string argument = argv[i];
        const size_t equals = argument.find('=');
        g_options[argument.substr(0, equals)] = argument.substr(equals + 1);
        if (argument.starts_with("rows="))
        {
            rowCounts.push_back(Option("rows", 0));
        }
    }
    if (rowCounts.empty())
    {
        rowCounts.push_back(3);
    }
    const std::string fault = g_options["fault"];
    const long steps = Option("steps", 5);

    ns3bridge::Agent agent;
    auto& requests = agent.AddTable("requests");
    auto id = requests.AddColumn<int64_t>("id");
    auto noise = requests.AddColumn<uint8_t>("noise");
    auto observation = requests.AddArrayColumn<float>("observation", Option("width", 2));
    auto mask = requests.AddArrayColumn<bool>("mask", 3);
    auto& echoes = agent.AddTable("echoes");
    auto echo = echoes.AddColumn<int32_t>("action");
    auto half = echoes.AddColumn<double>("half");
    auto& records = agent.AddTable("records");
    auto seed = records.AddColumn<uint64_t>("seed");
    for (int i = 0; i < 11; ++i)
    {
        records.AddColumn<int16_t>("spare" + std::to_string(i));
    }
    auto& actions = agent.AddActions(requests);
    auto action = actions.AddColumn<int32_t>("action", {0, 9});
    if (Option("power", 0))
    {
        actions.AddArrayColumn<float>("power", 2, {-0.1, 0.1});
    }
    for (const auto& [name, value] : g_options)
    {
        agent.SetMetadata(name, value);
    }

    std::this_thread::sleep_for(std::chrono::milliseconds(Option("set_up_ms", 0)));

    for (long episodes = Option("episodes", -1); episodes != 0 && agent.NextEpisode(); --episodes)
    {
        std::mt19937_64 random(agent.Seed());
        for (long step = 0; step < steps; ++step)
        {
            const size_t rows = rowCounts[step % rowCounts.size()];
            const uint64_t draw = random();
            requests.AddRows(rows);
            for (size_t row = 0; row < rows; ++row)
            {
                id[row] = (int64_t{1} << 40) + row;
                noise[row] = draw >> (row % 8 * 8);
                std::ranges::fill(observation[row], step + 0.5);
                mask[row][step % 3] = true;
            }
            if (!agent.Exchange())
            {
                break;
            }
            for (size_t row = 0; row < rows; ++row)
            {
                echo[echoes.AddRow()] = action[row];
                half[row] = action[row] / 2.0;
            }
            if (fault.empty())
            {
                continue;
            }
            std::cerr << "about to " << fault << std::endl;
            if (fault == "abort")
            {
                std::abort();
            }
            if (fault == "fail" || fault == "return")
            {
                return fault == "fail" ? 3 : 0;
            }
            if (fault == "stall")
            {
                std::this_thread::sleep_for(std::chrono::hours(1));
            }
            if (fault == "print")
            {
                const std::string text(10'000'000, 'x');
                std::cout << text << std::flush;
                std::cerr << text;
            }
        }
        seed[records.AddRow()] = agent.Seed();
        agent.EndEpisode(Option("terminate", 0) ? ns3bridge::Ending::TERMINATED
                                                : ns3bridge::Ending::TRUNCATED);
    }
    std::cerr << "left main" << std::endl;
}
