#include "access-users.h"

#include "attribute-list.h"

#include <ns3/simulator.h>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(AccessUsers);

TypeId
AccessUsers::GetTypeId()
{
    static TypeId id = AttributeList<AccessUsers>("ns3::AccessUsers")
                           .Id()
                           .AddTraceSource("End",
                                           "Fires exactly once for each activation",
                                           MakeTraceSourceAccessor(&AccessUsers::m_endTrace),
                                           "ns3::AccessUsers::EndTracedCallback");
    return id;
}

void
AccessUsers::Configure(AccessNetwork network)
{
    m_network = std::move(network);
    m_candidates.resize((GetN() + size_t{1}) * m_network.coverage->GetOptions());
    m_classes = {{m_network.parameters}};
}

uint8_t
AccessUsers::AddClass(const std::map<std::string, std::string>& attributes)
{
    NS_ABORT_MSG_IF(m_classes.size() > INT8_MAX, "there may be " << INT8_MAX << " classes at most");
    const auto parameters = CopyObject(m_network.parameters);
    for (const auto& [name, value] : attributes)
    {
        parameters->SetAttribute(name, StringValue(value));
    }
    m_classes.push_back(
        {parameters, attributes.contains("Backoff"), attributes.contains("BarringFactor")});
    m_classOf.resize(GetN());
    return m_classes.size() - 1;
}

void
AccessUsers::SetClass(uint32_t user, uint8_t userClass)
{
    NS_ABORT_MSG_IF(user >= m_classOf.size() || userClass >= m_classes.size(),
                    "there is no user " << user << ", or no class " << +userClass);
    m_classOf[user] = userClass;
}

void
AccessUsers::SetSelector(Ptr<TrxpSelector> selector)
{
    m_selector = selector;
}

int64_t
AccessUsers::AssignStreams(int64_t stream)
{
    int64_t used = m_network.coverage->GetLinkModel().AssignStreams(stream);
    used += DoAssignStreams(stream + used);
    return used + m_selector->AssignStreams(stream + used);
}

void
AccessUsers::Reset()
{
    m_network.prach->SetOrigin(Simulator::Now());
    m_network.coverage->GetLinkModel().Reset();
    m_status.assign(m_network.trxps.size(),
                    {static_cast<float>(m_network.parameters->barringFactor)});
    if (m_network.parameters->delayFrom == RachParameters::DelayFrom::WAKING)
    {
        m_wokeAt.assign(GetN(), Time::Max());
        m_accounts.resize(GetN() + 1);
    }
}

bool
AccessUsers::Begin(uint32_t user, bool busy, Request& request)
{
    Request refused;
    Request& begun = busy ? refused : (request = {});
    const size_t options = m_network.coverage->GetOptions();
    begun.user = user;
    begun.userClass = m_classOf.empty() ? 0 : m_classOf[user];
    begun.start = Simulator::Now();
    if (CountsFromWaking())
    {
        begun.start = Min(begun.start, std::exchange(m_wokeAt[user], Time::Max()));
        begun.account = &(m_accounts[busy ? GetN() : user] = {begun.start.GetTimeStep()});
    }
    begun.candidates = std::span(m_candidates).subspan((busy ? GetN() : user) * options, options);
    // A busy user measures too, so that what agents chose never alters the channel's draws.
    m_network.coverage->Measure(begun);
    if (busy || begun.visible == 0)
    {
        m_endTrace(begun, busy ? Fate::BUSY : Fate::NO_COVERAGE);
        return false;
    }
    begun.eligible = true;
    return true;
}

bool
AccessUsers::Select(std::span<Request* const> requests)
{
    for (Request* request : requests)
    {
        if (request->option != NO_OPTION)
        {
            LeaveBacklog(*request);
            if (m_network.coverage->GetLinkModel().Varies())
            {
                m_network.coverage->Refresh(*request);
            }
        }
    }
    if (!requests.empty() && !m_selector->Select(requests, m_status))
    {
        return false;
    }
    for (Request* request : requests)
    {
        NS_ABORT_MSG_IF(request->option >= std::ssize(request->candidates) ||
                            request->Trxp() == NO_TRXP,
                        "user " << request->user << " was sent to a TRxP that it cannot see");
        TrxpStatus& chosen = m_status[request->Trxp()];
        ++chosen.backlog;
        request->load = chosen.load;
    }
    return true;
}

} // namespace ns3
