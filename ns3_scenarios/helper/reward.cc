#include "reward.h"

#include "../model/attribute-list.h"
#include "../model/time-grid.h"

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
                       "cost")
            .Add("FailedPreamble", &Reward::m_failedPreamble, "The delay that one counts as")
            .Id();
    return id;
}

float
Reward::Of(const Decision& decision,
           const Request& request,
           Fate fate,
           const Time& end,
           const Time& budget) const
{
    const bool completed = fate == Fate::COMPLETED;
    if (m_model == Model::INVERSE_DELAY)
    {
        // Bekele and Choi, Eq. 20, in 1/ms.
        const Time delay = end - request.start;
        return completed && delay <= budget ? 1 / InMilliseconds(delay) : 0;
    }
    // Delay alone never rewards backing off, since the cost of a preamble falls on the others.
    const int failures = request.preambles - decision.preambles - completed;
    const Time cost =
        end - decision.time + m_failedPreamble * failures + (completed ? Time() : budget);
    return -InMilliseconds(cost) / 1000;
}

} // namespace ns3
