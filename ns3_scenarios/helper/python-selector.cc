#include "python-selector.h"

#include <ns3/simulator.h>

namespace ns3
{

PythonSelector::PythonSelector(ns3bridge::Agent& agent,
                               const Environment& environment,
                               const std::string& features)
    : m_agent(agent),
      m_environment(environment),
      m_observer(environment, features),
      m_reward(CreateObject<Reward>()),
      m_windows(std::max<size_t>(environment.parameters->backoffChoices.size(), 1)),
      m_open(environment.deployment->users.size()),
      m_requests(agent.AddTable("requests")),
      m_outcomes(agent.AddTable("outcomes"))
{
    const uint32_t actions = environment.coverage->GetSlots() * m_windows;
    m_decisionId = m_requests.AddColumn<int64_t>("decision_id");
    m_user = m_requests.AddColumn<int32_t>("user");
    m_observation = m_requests.AddArrayColumn<float>("observation", m_observer.GetWidth());
    m_mask = m_requests.AddArrayColumn<bool>("action_mask", actions);
    m_action = agent.AddActions(m_requests).AddColumn<int32_t>("action", {0, actions - 1.0});
    m_settledId = m_outcomes.AddColumn<int64_t>("decision_id");
    m_earned = m_outcomes.AddColumn<float>("reward");
    agent.SetMetadata("slots", std::to_string(environment.coverage->GetSlots()));
    agent.SetMetadata("windows", std::to_string(m_windows));
    agent.SetMetadata("widths", m_observer.DescribeWidths());
}

void
PythonSelector::StartEpisode()
{
    m_nextId = 0;
    m_observer.Forget();
    for (auto& decisions : m_open)
    {
        decisions.clear();
    }
}

bool
PythonSelector::Select(std::span<Request* const> requests, std::span<const TrxpStatus> trxps)
{
    const Time now = Simulator::Now();
    m_requests.AddRows(requests.size());
    for (size_t row = 0; row < requests.size(); ++row)
    {
        const Request& request = *requests[row];
        m_open[request.user].push_back({m_nextId, now, request.preambles});
        m_decisionId[row] = m_nextId++;
        m_user[row] = request.user;
        m_observer.Observe(request, trxps, m_observation[row].data());
        bool* mask = m_mask[row].data();
        for (const Candidate& candidate : request.candidates)
        {
            // Only a retry has a backoff to choose.
            for (uint32_t window = 0; window < m_windows; ++window)
            {
                *mask++ = (candidate.trxp != NO_TRXP) & (window == 0 || request.preambles > 0);
            }
        }
    }
    if (!m_agent.Exchange())
    {
        m_environment.traffic->Stop();
        return false;
    }
    for (size_t row = 0; row < requests.size(); ++row)
    {
        requests[row]->slot = m_action[row] / m_windows;
        requests[row]->backoff = m_action[row] % m_windows;
    }
    return true;
}

void
PythonSelector::Settle(const Request& request, Fate fate)
{
    if (request.Trxp() == NO_TRXP)
    {
        return;
    }
    const Time now = Simulator::Now();
    const Time& budget = m_environment.parameters->delayBudget;
    for (const Reward::Decision& decision : m_open[request.user])
    {
        const size_t row = m_outcomes.AddRow();
        m_settledId[row] = decision.id;
        m_earned[row] = m_reward->Of(decision, request, fate, now, budget);
    }
    m_open[request.user].clear();
    const Time delay = now - request.start;
    m_observer.Remember(request, fate == Fate::COMPLETED ? delay : Max(delay, budget));
}

} // namespace ns3
