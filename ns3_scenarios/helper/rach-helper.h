#ifndef RACHLAB_RACH_HELPER_H
#define RACHLAB_RACH_HELPER_H

#include "../model/rach-users.h"
#include "environment.h"

namespace ns3
{

/// Wires the access model onto an environment's nodes.
class RachHelper
{
  public:
    RachHelper(Environment& environment, TrxpSelector& selector);

    /// Draws an episode and schedules its first burst. Simulator::Run then plays it to its end.
    void StartEpisode(uint64_t seed);

    Ptr<RachUsers> users;
    std::vector<Ptr<RachTrxp>> trxps;

  private:
    Environment& m_environment;
};

} // namespace ns3

#endif
