#include "reward.h"

#include <ns3/attribute-list.h>
#include <ns3/time-grid.h>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(Reward);

TypeId
Reward::GetTypeId()
{
    static TypeId id =
        AttributeList<Reward>("ns3::Reward")
            .AddChoice("Model",
                       &Reward::m_model,
                       "What a decision earns",
                       Model::INVERSE_DELAY,
                       "inverse-delay",
                       Model::COST,
                       "cost",
                       Model::DEADLINE,
                       "deadline")
            .Add("Toll",
                 &Reward::toll,
                 0,
                 "What others lose by choosing its TRxP at the same moment")
            .Add("CostPerMj", &Reward::costPerMj, 0, "What it loses for the energy that it drew")
            .Add("FailedPreamble",
                 &Reward::m_failedPreamble,
                 MilliSeconds(10),
                 "The delay that one counts as")
            .Add("SoleGrant",
                 &Reward::m_soleGrant,
                 MilliSeconds(40),
                 "The delay that a slot taken for one preamble counts as, in a queue")
            .Add("DelayBudget",
                 &Reward::delayBudget,
                 MilliSeconds(500),
                 "A later completion earns no reward")
            .Id();
    return id;
}

float
Reward::OfRetried(const Time& elapsed, uint32_t preambles) const
{
    // Delay alone never rewards backing off, since the cost of a preamble falls on the others.
    return m_model == Model::COST ? -InMilliseconds(elapsed + m_failedPreamble * preambles) / 1000
                                  : 0;
}

float
Reward::OfEnded(const Time& elapsed, uint32_t preambles, Fate fate, const Time& delay) const
{
    const bool completed = fate == Fate::COMPLETED;
    if (m_model == Model::DEADLINE)
    {
        return completed && delay <= delayBudget;
    }
    if (m_model == Model::INVERSE_DELAY)
    {
        // Bekele and Choi, Eq. 20, in 1/ms.
        return completed && delay <= delayBudget ? 1 / InMilliseconds(delay) : 0;
    }
    return completed ? OfRetried(elapsed, preambles - 1)
                     : OfRetried(elapsed + delayBudget, preambles);
}

float
Reward::OfAttempt(bool answered, int32_t detected, bool queued) const
{
    // Without this user the slot would have been free, and all later in the queue served sooner.
    const bool harms = m_model == Model::COST && answered && detected == 1 && queued;
    return harms ? -InMilliseconds(m_soleGrant) / 1000 : 0;
}

} // namespace ns3
