#include "python-selector.h"

#include <ns3/time-grid.h>

#include <ns3/simulator.h>

namespace ns3
{

PythonSelector::PythonSelector(ns3bridge::Agent& agent,
                               const Environment& environment,
                               const std::string& features)
    : m_agent(agent),
      m_environment(environment),
      m_observer(environment, features),
      m_windows(std::max<size_t>(environment.network.parameters->backoffChoices.size(), 1)),
      m_requests(agent.AddTable("requests")),
      m_outcomes(agent, environment)
{
    const uint32_t actions = environment.network.coverage->GetOptions() * m_windows;
    m_decisionId = m_requests.AddColumn<int64_t>("decision_id");
    m_user = m_requests.AddColumn<int32_t>("user");
    m_observation = m_requests.AddArrayColumn<float>("observation", m_observer.GetWidth());
    m_mask = m_requests.AddArrayColumn<bool>("action_mask", actions);
    m_timeMs = m_requests.AddColumn<double>("time_ms");
    m_action = agent.AddActions(m_requests).AddColumn<int32_t>("action", {0, actions - 1.0});
    agent.SetMetadata("options", std::to_string(environment.network.coverage->GetOptions()));
    agent.SetMetadata("windows", std::to_string(m_windows));
    agent.SetMetadata("features", m_observer.Describe());
}

void
PythonSelector::StartEpisode()
{
    m_nextId = 0;
    m_observer.Forget();
    m_origin = Simulator::Now();
    m_outcomes.StartEpisode();
}

bool
PythonSelector::Select(std::span<Request* const> requests, std::span<const TrxpStatus> trxps)
{
    const double nowMs = InMilliseconds(Simulator::Now() - m_origin);
    m_requests.AddRows(requests.size());
    for (size_t row = 0; row < requests.size(); ++row)
    {
        const Request& request = *requests[row];
        m_decisionId[row] = m_nextId + row;
        m_timeMs[row] = nowMs;
        m_user[row] = request.user;
        m_observer.Observe(request, trxps, m_observation[row].data());
        bool* mask = m_mask[row].data();
        // Only a retry has a backoff to choose. A new row is all false.
        for (uint32_t window = 0; window < (request.mayBackOff ? m_windows : 1); ++window)
        {
            bool* allowed = mask + window;
            for (const size_t stride = m_windows; const Candidate& candidate : request.candidates)
            {
                *allowed = candidate.trxp != NO_TRXP;
                allowed += stride;
            }
        }
    }
    if (!m_agent.Exchange())
    {
        m_environment.StopTraffic();
        return false;
    }
    for (size_t row = 0; row < requests.size(); ++row)
    {
        requests[row]->option = m_action[row] / m_windows;
        requests[row]->backoff = m_action[row] % m_windows;
    }
    m_outcomes.Open(m_nextId, requests, trxps);
    m_nextId += requests.size();
    m_observer.NoteChoices(requests);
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
    m_outcomes.Settle(request, fate, now);
    const Time delay = now - request.start;
    const Time& budget = m_environment.classes[request.userClass].reward->delayBudget;
    m_observer.Remember(request, fate == Fate::COMPLETED ? delay : Max(delay, budget));
}

} // namespace ns3
