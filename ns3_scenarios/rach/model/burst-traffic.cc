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
                       "How activations spread over a burst, or over the whole period",
                       Model::BETA,
                       "beta",
                       Model::UNIFORM,
                       "uniform",
                       Model::POISSON,
                       "poisson",
                       Model::PERIODIC,
                       "periodic")
            .Add("Alpha", &BurstTraffic::m_alpha, 3, "The beta distribution's first shape")
            .Add("Beta", &BurstTraffic::m_beta, 4, "The beta distribution's second shape")
            .Add("Burst", &BurstTraffic::m_burst, MilliSeconds(100), "The length of a burst")
            .Add("Period",
                 &BurstTraffic::m_period,
                 MilliSeconds(500),
                 "From the start of one burst to the next")
            .Add("Duration", &BurstTraffic::m_duration, Seconds(2.5), "How long users go on waking")
            .Id();
    return id;
}

int64_t
BurstTraffic::AssignStreams(int64_t stream)
{
    m_uniform->SetStream(stream);
    m_gamma = CreateOnStream<GammaRandomVariable>(stream + 1);
    return 2;
}

void
BurstTraffic::Start(Ptr<AccessUsers> users)
{
    Start(users, 0, users->GetN());
}

void
BurstTraffic::Start(Ptr<AccessUsers> users, uint32_t first, uint32_t count)
{
    NS_ABORT_MSG_IF(uint64_t{first} + count > users->GetN(), "there are not so many users");
    NS_ABORT_MSG_UNLESS(m_period.IsStrictlyPositive(), "the period of bursts must be above 0");
    if (!std::exchange(m_users, users))
    {
        Simulator::ScheduleDestroy(&Object::Dispose, Ptr(this));
    }
    m_first = first;
    m_count = count;
    m_end = Simulator::Now() + GetDuration();
    m_next.resize(m_model == Model::POISSON || m_model == Model::PERIODIC ? count : 0);
    for (Time& next : m_next)
    {
        const bool hasPhase = m_model == Model::PERIODIC;
        next = Simulator::Now() + TimeStep(1) +
               (hasPhase ? Scale(m_period, m_uniform->GetValue(0, 1)) : DrawGap());
    }
    StartBurst();
}

void
BurstTraffic::Stop()
{
    Simulator::Remove(m_nextBurst);
    m_activations.CancelAll();
    m_deliveries.CancelAll();
    m_delivered = m_wakings.size();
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

Time
BurstTraffic::DrawGap()
{
    return m_model == Model::PERIODIC ? m_period
                                      : Scale(m_period, -std::log1p(-m_uniform->GetValue(0, 1)));
}

void
BurstTraffic::StartBurst()
{
    const Time now = Simulator::Now();
    if (m_delivered == m_wakings.size())
    {
        m_wakings.clear();
        m_delivered = 0;
    }
    for (uint32_t index = 0; index < m_count; ++index)
    {
        if (m_next.empty())
        {
            Wake(m_first + index, now + Max(Scale(m_burst, DrawFraction()), TimeStep(1)));
            continue;
        }
        for (Time& next = m_next[index]; next <= now + m_period; next += DrawGap())
        {
            Wake(m_first + index, next);
        }
    }
    if (now + m_period < m_end)
    {
        m_nextBurst = Simulator::Schedule(m_period, &BurstTraffic::StartBurst, this);
    }
}

inline void
BurstTraffic::Wake(uint32_t user, const Time& time)
{
    if (time > m_end)
    {
        return;
    }
    const Time slot = m_users->GetNetwork().prach->NextPrachSlot(time);
    if (m_users->CountsFromWaking())
    {
        m_deliveries.Set(m_wakings.size(), slot);
        m_wakings.emplace_back(user, time);
    }
    else
    {
        m_activations.Set(user, slot);
    }
}

void
BurstTraffic::Deliver(std::span<const uint32_t> wakings)
{
    m_woken.clear();
    for (uint32_t waking : wakings)
    {
        const auto& [user, time] = m_wakings[waking];
        m_users->NoteWaking(user, time);
        m_woken.push_back(user);
    }
    m_delivered += wakings.size();
    m_users->Activate(m_woken);
}

} // namespace ns3
