#include "burst-traffic.h"

#include "attribute-list.h"
#include "streams.h"
#include "time-grid.h"

#include <ns3/simulator.h>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(BurstTraffic);

TypeId
BurstTraffic::GetTypeId()
{
    static TypeId id =
        AttributeList<BurstTraffic>("ns3::BurstTraffic")
            .AddChoice("Model",
                       &BurstTraffic::m_model,
                       "How activations spread over a burst",
                       Model::BETA,
                       "beta",
                       Model::UNIFORM,
                       "uniform")
            .Add("Alpha", &BurstTraffic::m_alpha, "The beta distribution's first shape")
            .Add("Beta", &BurstTraffic::m_beta, "The beta distribution's second shape")
            .Add("Burst", &BurstTraffic::m_burst, "The length of a burst")
            .Add("Period", &BurstTraffic::m_period, "From the start of one burst to the next")
            .Add("Occasions", &BurstTraffic::m_occasions, "How many occasions have activations")
            .Id();
    return id;
}

int64_t
BurstTraffic::AssignStreams(int64_t stream)
{
    m_uniform = CreateOnStream(stream);
    m_gamma = CreateOnStream<GammaRandomVariable>(stream + 1);
    return 2;
}

void
BurstTraffic::Start(uint32_t users, const Time& occasionPeriod, BatchTimer::Handler activate)
{
    NS_ABORT_MSG_UNLESS(m_period.IsStrictlyPositive() && m_uniform,
                        "set the traffic's attributes and assign its streams before it starts");
    m_users = users;
    m_occasionPeriod = occasionPeriod;
    m_activate = std::move(activate);
    m_origin = Simulator::Now();
    m_end = m_origin + occasionPeriod * m_occasions;
    StartBurst();
}

void
BurstTraffic::Stop()
{
    Simulator::Remove(m_nextBurst);
    m_activations.CancelAll();
}

double
BurstTraffic::DrawFraction()
{
    if (m_model == Model::UNIFORM)
    {
        return m_uniform->GetValue(0, 1);
    }
    // ns-3 has no beta variable, but X / (X + Y) of two gammas is one.
    const double x = m_gamma->GetValue(m_alpha, 1);
    return x / (x + m_gamma->GetValue(m_beta, 1));
}

void
BurstTraffic::StartBurst()
{
    const Time now = Simulator::Now();
    for (uint32_t user = 0; user < m_users; ++user)
    {
        const Time activation = now + Max(Scale(m_burst, DrawFraction()), TimeStep(1));
        if (activation <= m_end)
        {
            m_activations.Set(user, RoundUpToGrid(activation, m_origin, m_occasionPeriod));
        }
    }
    if (now + m_period < m_end)
    {
        m_nextBurst = Simulator::Schedule(m_period, &BurstTraffic::StartBurst, this);
    }
}

} // namespace ns3
