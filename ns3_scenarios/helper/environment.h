#ifndef RACHLAB_ENVIRONMENT_H
#define RACHLAB_ENVIRONMENT_H

#include "../model/burst-traffic.h"
#include "../model/coverage.h"
#include "../model/rach-parameters.h"
#include "deployment-helper.h"

#include <ns3/command-line.h>

namespace ns3
{

/// All that no agent's choice can touch: placement, mobility, the channel and traffic.
struct Environment
{
    /// Reads the attributes and the sites from the command line, and makes the nodes.
    Environment(CommandLine& commandLine, int argc, char** argv);

    /**
     * Draws an episode's users and channel, and seeds its traffic.
     * @return the first stream number that is free
     */
    int64_t Draw(uint64_t seed);

    Ptr<RachParameters> parameters;
    Ptr<DeploymentHelper> deployment;
    Ptr<Coverage> coverage;
    Ptr<BurstTraffic> traffic;
};

} // namespace ns3

#endif
