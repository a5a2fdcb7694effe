#ifndef RACHLAB_BURST_TRAFFIC_H
#define RACHLAB_BURST_TRAFFIC_H

#include "access-users.h"
#include "batch-timer.h"

#include <ns3/object.h>
#include <ns3/random-variable-stream.h>

namespace ns3
{

/**
 * Activates each user once in a period: in the bursts of 3GPP TR 37.868, Table 6.1.1, at a phase of
 * its own, or on average, as a Poisson process.
 *
 * Nothing can act on an activation before the next occasion, so that is when it is delivered.
 */
class BurstTraffic : public Object
{
  public:
    enum class Model
    {
        BETA,
        UNIFORM,
        POISSON,
        PERIODIC
    };

    static TypeId GetTypeId();

    /// Start the first burst now. Nobody is activated after its duration.
    /// It then lasts until Simulator::Destroy.
    void Start(Ptr<AccessUsers> users);
    /// The same, for only `count` of the users, from the one numbered `first`.
    void Start(Ptr<AccessUsers> users, uint32_t first, uint32_t count);
    void Stop();
    int64_t AssignStreams(int64_t stream);

    Time GetDuration() const
    {
        return m_duration;
    }

  private:
    /// How far into a burst a user is activated, from 0 to 1.
    double DrawFraction();
    Time DrawGap();
    void StartBurst();
    void Wake(uint32_t user, const Time& time);
    void Deliver(std::span<const uint32_t> wakings);

    Model m_model;
    double m_alpha;
    double m_beta;
    Time m_burst;
    Time m_period;
    Time m_duration;

    Ptr<AccessUsers> m_users;
    uint32_t m_first = 0;
    uint32_t m_count = 0;
    std::vector<Time> m_next; ///< of each user, if they wake outside bursts
    Time m_end;
    EventId m_nextBurst;
    BatchTimer m_activations{[this](auto users) { m_users->Activate(users); }};
    /// In place of that, if delays run from waking: each activation with its time.
    std::vector<std::pair<uint32_t, Time>> m_wakings;
    BatchTimer m_deliveries{[this](auto wakings) { Deliver(wakings); }};
    size_t m_delivered = 0;
    std::vector<uint32_t> m_woken;
    Ptr<UniformRandomVariable> m_uniform = CreateObject<UniformRandomVariable>();
    Ptr<GammaRandomVariable> m_gamma = CreateObject<GammaRandomVariable>();
};

} // namespace ns3

#endif
