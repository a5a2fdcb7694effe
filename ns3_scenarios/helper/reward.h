#ifndef RACHLAB_REWARD_H
#define RACHLAB_REWARD_H

#include "../model/request.h"

#include <ns3/object.h>

namespace ns3
{

/// What a decision earns, once its request has ended.
class Reward : public Object
{
  public:
    enum class Model
    {
        INVERSE_DELAY,
        COST
    };

    /// Where a request stood when it was decided on.
    struct Decision
    {
        int64_t id;
        Time time;
        uint32_t preambles;
    };

    static TypeId GetTypeId();

    float Of(const Decision& decision,
             const Request& request,
             Fate fate,
             const Time& end,
             const Time& budget) const;

  private:
    Model m_model;
    Time m_failedPreamble;
};

} // namespace ns3

#endif
