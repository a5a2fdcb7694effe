// The usual episode loop of an ns-3 program. The only header here that needs ns-3.
#ifndef NS3BRIDGE_EPISODES_H
#define NS3BRIDGE_EPISODES_H

#include "agent.h"

#include <ns3/rng-seed-manager.h>
#include <ns3/simulator.h>

namespace ns3bridge
{

/// For Agent::SetClock.
inline double
NowMs()
{
    return ns3::Simulator::Now().GetNanoSeconds() / 1e6;
}

/// Calls `episode` at each reset, on a fresh simulator whose random streams follow Python's seed.
/// `episode` builds the scenario and runs it. If it does not end the episode, that is truncated.
template <typename Episode>
void
ServeEpisodes(Agent& agent, Episode episode)
{
    agent.SetClock(NowMs);
    while (agent.NextEpisode())
    {
        ns3::RngSeedManager::SetRun(agent.Seed());
        ns3::RngSeedManager::ResetNextStreamIndex();
        episode();
        agent.EndEpisode(Ending::TRUNCATED);
        ns3::Simulator::Destroy();
    }
}

} // namespace ns3bridge

#endif
