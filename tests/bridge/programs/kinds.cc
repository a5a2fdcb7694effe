// Three kinds of agent, each with its own spaces and period. Flow i lives from 10 i + 5 ms for
// 30 ms. Each agent's reward is the first number of its last action.
#include <ns3bridge/episodes.h>

using namespace ns3;

int
main()
{
    ns3bridge::Agent agent;
    auto& flows = agent.AddTable("flows");
    auto flow = flows.AddColumn<int32_t>("user", {0, 3});
    auto done = flows.AddColumn<bool>("done");
    auto age = flows.AddColumn<int32_t>("age_ms", {0, 30});
    auto mask = flows.AddArrayColumn<bool>("action_mask", 3);
    auto flowReward = flows.AddColumn<float>("reward");
    auto path = agent.AddActions(flows).AddColumn<int32_t>("path", {1, 3});

    auto& cells = agent.AddTable("cells");
    auto load = cells.AddArrayColumn<float>("load", {{0, 1}, {-90, 90}});
    auto cellReward = cells.AddColumn<float>("reward");
    auto beam = agent.AddActions(cells).AddArrayColumn<float>("beam", {{0, 1}, {10, 20}});

    auto& core = agent.AddTable("core");
    core.AddColumn<int32_t>("sessions", {0, 9});
    core.AddColumn<bool>("alarm");
    auto coreReward = core.AddColumn<float>("reward");
    auto admit = agent.AddActions(core).AddColumn<bool>("admit");
    agent.AddActions(core).AddArrayColumn<int32_t>("quota", {{0, 2}, {5, 6}});

    auto& bonuses = agent.AddTable("bonuses");
    auto bonus = bonuses.AddColumn<float>("reward");

    ns3bridge::ServeEpisodes(agent, [&] {
        float earned[7] = {};
        const auto tick = [&](int ms) {
            std::vector<int> asked;
            for (int i = 0; i < 4; ++i)
            {
                if (const int lived = ms - 10 * i - 5; lived >= 0 && lived <= 30 && lived % 10 == 0)
                {
                    const size_t row = flows.AddRow();
                    flow[row] = asked.emplace_back(i);
                    age[row] = lived;
                    done[row] = lived == 30;
                    mask[row][0] = mask[row][2] = true;
                    flowReward[row] = earned[i];
                }
            }
            for (int i = 0; i < 2 && ms % 20 == 0; ++i)
            {
                cellReward[cells.AddRow()] = earned[4 + i];
                load[i][1] = -i;
            }
            if (ms % 50 == 0)
            {
                coreReward[core.AddRow()] = earned[6];
                bonus[bonuses.AddRow()] = 100;
            }
            if (!agent.Exchange())
            {
                return Simulator::Stop();
            }
            for (size_t row = 0; row < asked.size(); ++row)
            {
                earned[asked[row]] = path[row];
            }
            for (int i = 0; i < 2 && ms % 20 == 0; ++i)
            {
                earned[4 + i] = beam[i][0];
            }
            earned[6] = ms % 50 == 0 ? admit[0] : earned[6];
        };
        for (int ms = 0; ms <= 80; ms += 5)
        {
            Simulator::Schedule(MilliSeconds(ms), [=] { tick(ms); });
        }
        Simulator::Run();
    });
}
