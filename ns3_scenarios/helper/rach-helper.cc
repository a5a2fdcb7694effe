#include "rach-helper.h"

namespace ns3
{

RachHelper::RachHelper(Environment& environment, TrxpSelector& selector)
    : users(CreateObject<RachUsers>()),
      m_environment(environment)
{
    for (const Site& site : environment.deployment->sites)
    {
        const auto& trxp = trxps.emplace_back(CreateObject<RachTrxp>());
        trxp->Configure(environment.parameters, site.state == Site::State::DEAF);
        site.mobility->AggregateObject(trxp); // so that Config paths reach it through the node
    }
    users->Configure(environment.parameters,
                     environment.deployment->users,
                     environment.coverage,
                     trxps,
                     &selector);
}

void
RachHelper::StartEpisode(uint64_t seed)
{
    int64_t stream = m_environment.Draw(seed);
    stream += users->AssignStreams(stream);
    for (const auto& trxp : trxps)
    {
        stream += trxp->AssignStreams(stream);
    }
    users->Reset();
    m_environment.traffic->Start(m_environment.deployment->users.size(),
                                 m_environment.parameters->occasionPeriod,
                                 [this](auto activated) { users->Activate(activated); });
}

} // namespace ns3
