// Asks Python for sums of random numbers: the task of ns3-ai's own examples, on ns3bridge.
// Usage: bridge_sum ROWS, where 0 means one plain struct.
#include <ns3bridge/episodes.h>
#include <ns3bridge/messages.h>

#include <ns3/abort.h>

#include <random>

namespace
{

constexpr int STEPS = 10'000;

struct Terms
{
    uint32_t a;
    uint32_t b;
};

std::mt19937 g_generator;

uint32_t
Draw()
{
    return std::uniform_int_distribution<int>(1, 10)(g_generator);
}

void
AskInStructs()
{
    ns3bridge::Messages<Terms, uint32_t> python;
    for (int step = 0; step < STEPS; ++step)
    {
        const Terms terms{Draw(), Draw()};
        python.Send(terms);
        NS_ABORT_IF(python.Receive() != terms.a + terms.b);
    }
}

void
AskInTables(size_t rows)
{
    ns3bridge::Agent agent;
    auto& table = agent.AddTable("terms");
    auto terms = table.AddArrayColumn<uint32_t>("terms", 2, {0, 10});
    auto reward = table.AddColumn<float>("reward");
    auto sum = agent.AddActions(table).AddColumn<uint32_t>("sum", {0, 20});
    std::vector<uint32_t> expected(rows);
    ns3bridge::ServeEpisodes(agent, [&] {
        for (int step = 0; step < STEPS; ++step)
        {
            table.AddRows(rows);
            reward[0] = 1;
            for (size_t row = 0; row < rows; ++row)
            {
                const std::span pair = terms[row];
                pair[0] = Draw();
                pair[1] = Draw();
                expected[row] = pair[0] + pair[1];
            }
            if (!agent.Exchange())
            {
                return;
            }
            NS_ABORT_IF(!std::equal(expected.begin(), expected.end(), &sum[0]));
        }
    });
}

} // namespace

int
main(int argc, char** argv)
{
    const size_t rows = argc > 1 ? std::stoul(argv[1]) : 0;
    rows ? AskInTables(rows) : AskInStructs();
}
