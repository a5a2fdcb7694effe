#ifndef RACHLAB_ENVIRONMENT_H
#define RACHLAB_ENVIRONMENT_H

#include "replay.h"
#include "reward.h"
#include <ns3/burst-traffic.h>
#include <ns3/command-line.h>
#include <ns3/nr-prach-configuration.h>
#include <ns3/placement-helper.h>
#include <ns3/rach-users.h>

namespace ns3
{

/// A scenario as a command line gives it: its nodes, its network and its traffic.
struct Environment
{
    /// A class of users, beside what the procedure knows of it.
    struct Class
    {
        uint32_t first, count; ///< the users whom its traffic wakes
        Ptr<BurstTraffic> traffic;
        Ptr<Reward> reward;
    };

    /// Reads the attributes and the sites, makes the nodes, and installs `procedure` on the users.
    Environment(CommandLine& commandLine, int argc, char** argv, Ptr<AccessUsers> procedure);

    /// Draws an episode and schedules its first burst. Simulator::Run then plays it.
    void StartEpisode(uint64_t seed);
    void StopTraffic() const;

    /// Only our own procedure reckons what its users draw.
    bool CountsEnergy() const
    {
        return dynamic_cast<const RachUsers*>(PeekPointer(users));
    }

    const std::vector<Site>& GetSites() const
    {
        return network.coverage->GetLinkModel().GetSites();
    }

    NodeContainer trxpNodes;
    NodeContainer userNodes;
    Ptr<PlacementHelper> placement;
    std::vector<Class> classes; ///< by their numbers; the first has the scenario's own settings
    std::unique_ptr<Replay> replay;
    Ptr<AccessUsers> users;
    AccessNetwork network;
    const NrPrachConfiguration* nr; ///< null unless the occasions are NR's

  private:
    void AddClass(const std::string& description);
};

} // namespace ns3

#endif
