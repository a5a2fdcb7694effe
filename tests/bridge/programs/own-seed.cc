// Sets its run number from an argument, as ns3-ai's examples do, and reports it.
// Usage: own-seed SEGMENT SEED
#include <ns3bridge/messages.h>

#include <ns3/abort.h>
#include <ns3/rng-seed-manager.h>

#include "records.h"

int
main(int argc, char** argv)
{
    NS_ABORT_MSG_IF(argc < 3, "give a seed");
    ns3::RngSeedManager::SetRun(std::stoul(argv[2]));
    ns3bridge::Messages<State, Action> python(argv[1]);
    python.Send({0, ns3::RngSeedManager::GetRun(), {}, {}});
    python.Receive();
}
