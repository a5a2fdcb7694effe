#include "environment.h"

#include <ns3/rng-seed-manager.h>

namespace ns3
{

Environment::Environment(CommandLine& commandLine, int argc, char** argv)
{
    commandLine.Parse(argc, argv);
    std::vector<std::string> sites;
    for (size_t index = 0; index < commandLine.GetNExtraNonOptions(); ++index)
    {
        // A bare site with a negative x would read as an option.
        sites.push_back(commandLine.GetExtraNonOption(index).substr(std::size("site:") - 1));
    }
    parameters = CreateObject<RachParameters>();
    deployment = CreateObject<DeploymentHelper>();
    coverage = CreateObject<Coverage>();
    traffic = CreateObject<BurstTraffic>();
    deployment->Install(sites);
    coverage->SetSites(deployment->sites);
}

int64_t
Environment::Draw(uint64_t seed)
{
    // A stream of ns-3's generator has 2^51 runs. NS_GLOBAL_VALUE must not alter a replay.
    constexpr int RUN_BITS = 51;
    RngSeedManager::SetSeed(1 + (seed >> RUN_BITS));
    RngSeedManager::SetRun(seed & ((uint64_t{1} << RUN_BITS) - 1));

    // The channel comes last: its models take different numbers of streams.
    int64_t stream = deployment->AssignStreams(0);
    stream += traffic->AssignStreams(stream);
    stream += coverage->AssignStreams(stream);
    deployment->PlaceUsers();
    return stream;
}

} // namespace ns3
