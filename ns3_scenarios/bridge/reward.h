#ifndef RACHLAB_REWARD_H
#define RACHLAB_REWARD_H

#include <ns3/request.h>

#include <ns3/object.h>

namespace ns3
{

/// What a decision earns. The rewards of a request's decisions add up to that of the request.
class Reward : public Object
{
  public:
    enum class Model
    {
        INVERSE_DELAY,
        COST,
        DEADLINE
    };

    static TypeId GetTypeId();

    /// The part of a request from a decision until the next one, which is all that it earns.
    float OfRetried(const Time& elapsed, uint32_t preambles) const;
    /// The part from its last decision until its end, `delay` after its start.
    float OfEnded(const Time& elapsed, uint32_t preambles, Fate fate, const Time& delay) const;
    /// What one attempt on NR is charged besides, for the harm that it did to others.
    float OfAttempt(bool answered, int32_t detected, bool queued) const;

    Time delayBudget;
    double toll;
    double costPerMj;

  private:
    Model m_model;
    Time m_failedPreamble;
    Time m_soleGrant;
};

} // namespace ns3

#endif
