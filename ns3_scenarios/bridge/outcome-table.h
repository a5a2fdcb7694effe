#ifndef RACHLAB_OUTCOME_TABLE_H
#define RACHLAB_OUTCOME_TABLE_H

#include "environment.h"

#include <ns3bridge/agent.h>

namespace ns3
{

/// On NR, where a decision is one attempt: what its TRxP could count, and tell in its answer.
struct AttemptFacts
{
    float waitMs;  ///< from the decision until the PRACH slot of its occasion
    float queueMs; ///< the rest are Service's
    int32_t beam, place, detected, occasionsBehind, preamblesBehind;
    int8_t answered;
};

/// A row for each decision, with its reward and its facts. A request's rows go out at its end.
class OutcomeTable
{
  public:
    OutcomeTable(ns3bridge::Agent& agent, const Environment& environment);

    /// Times are counted from now.
    void StartEpisode();
    /// Notes the choices that have just been made, whose decisions are numbered from `firstId`.
    void Open(int64_t firstId,
              std::span<Request* const> requests,
              std::span<const TrxpStatus> trxps);
    /// Writes the rows of a request that has ended now.
    void Settle(const Request& request, Fate fate, const Time& now);

  private:
    /// Where a request stood when it was decided on.
    struct Decision
    {
        int64_t id;
        Time time;
        int32_t trxp;
        uint16_t preambles, collisions;
        float barringFactor, load, radioMj, toll;
    };

    void CloseAttempt(const Request& request);

    const Environment& m_environment;
    bool m_decidesAgain;
    Time m_slot;
    Time m_origin;
    std::vector<float> m_tolls;                ///< of each TRxP, while choices are being noted
    std::vector<std::vector<Decision>> m_open; ///< of each user
    std::vector<std::vector<AttemptFacts>> m_attempts; ///< beside them, where delays have accounts

    ns3bridge::Table& m_table;
    ns3bridge::Column<int64_t> m_id;
    ns3bridge::Column<bool> m_continues;
    ns3bridge::Column<float> m_earned;
    ns3bridge::ArrayColumn<uint8_t> m_facts;
};

} // namespace ns3

#endif
