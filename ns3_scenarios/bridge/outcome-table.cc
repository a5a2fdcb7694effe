#include "outcome-table.h"

#include "metadata.h"
#include <ns3/time-grid.h>

#include <ns3/simulator.h>

#include <cmath>
#include <cstring>

namespace ns3
{

namespace
{
/// In place of a fate, for a decision whose request goes on.
constexpr int8_t DECIDES_AGAIN = FATE_NAMES.size();

/// They travel as one column of bytes, since an array for each would slow every step, read or not.
struct Facts
{
    double timeMs, elapsedMs, delayMs;
    int32_t user, trxp, preambles, collisions;
    float barringFactor, load, energyMj;
    int8_t fate, userClass;
};

struct AllFacts
{
    Facts decision;
    AttemptFacts attempt;
};

/// The NumPy type and the offset of each fact, as JSON.
std::string
DescribeFacts(const Environment& environment)
{
    const AllFacts all{};
    const auto& [facts, attempt] = all;
    std::ostringstream json;
    const auto add = [&]<typename T>(const char* name, const T& member) {
        const auto offset =
            reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&all);
        json << (json.view().empty() ? "{\"" : ",\"") << name << "\":[\""
             << (std::is_integral_v<T> ? 'i' : 'f') << sizeof(T) << "\"," << offset << ']';
    };
    add("user", facts.user);
    add("trxp", facts.trxp);
    add("time_ms", facts.timeMs);
    add("elapsed_ms", facts.elapsedMs);
    add("delay_ms", facts.delayMs);
    add("preambles", facts.preambles);
    add("collisions", facts.collisions);
    add("fate", facts.fate);
    add("barring_factor", facts.barringFactor);
    if (environment.CountsEnergy())
    {
        add("energy_mj", facts.energyMj);
    }
    if (environment.classes.size() > 1)
    {
        add("user_class", facts.userClass);
    }
    if (!environment.network.parameters->loadWindow.IsZero())
    {
        add("load", facts.load);
    }
    if (environment.users->CountsFromWaking())
    {
        add("beam", attempt.beam);
        add("place", attempt.place);
        add("wait_ms", attempt.waitMs);
        add("queue_ms", attempt.queueMs);
        add("answered", attempt.answered);
        add("detected", attempt.detected);
        add("occasions_behind", attempt.occasionsBehind);
        add("preambles_behind", attempt.preamblesBehind);
    }
    return json.str() + '}';
}
} // namespace

OutcomeTable::OutcomeTable(ns3bridge::Agent& agent, const Environment& environment)
    : m_environment(environment),
      m_decidesAgain(environment.network.parameters->DecidesAgain()),
      m_slot(environment.network.parameters->slot),
      m_tolls(environment.network.trxps.size()),
      m_open(environment.users->GetN()),
      m_attempts(environment.users->CountsFromWaking() ? m_open.size() : 0),
      m_table(agent.AddTable("outcomes"))
{
    m_id = m_table.AddColumn<int64_t>("decision_id");
    m_earned = m_table.AddColumn<float>("reward");
    m_facts =
        m_table.AddArrayColumn<uint8_t>("facts",
                                        m_attempts.empty() ? sizeof(Facts) : sizeof(AllFacts));
    agent.SetMetadata("facts", DescribeFacts(environment));
    if (m_decidesAgain)
    {
        m_continues = m_table.AddColumn<bool>("continues");
    }
    std::vector fates(FATE_NAMES.begin(), FATE_NAMES.end());
    agent.SetMetadata("request_fates", ListAsJson(fates));
    fates.push_back("decides_again");
    agent.SetMetadata("fate", ListAsJson(fates));
}

void
OutcomeTable::StartEpisode()
{
    m_origin = Simulator::Now();
    for (auto& decisions : m_open)
    {
        decisions.clear();
    }
}

void
OutcomeTable::Open(int64_t firstId,
                   std::span<Request* const> requests,
                   std::span<const TrxpStatus> trxps)
{
    const Time now = Simulator::Now();
    const auto tollOf = [this](const Request* request) {
        return m_environment.classes[request->userClass].reward->toll;
    };
    for (const Request* request : requests)
    {
        m_tolls[request->Trxp()] += tollOf(request);
    }
    for (int64_t id = firstId; const Request* request : requests)
    {
        if (request->account)
        {
            CloseAttempt(*request);
            m_attempts[request->user].emplace_back().beam =
                request->candidates[request->option].beam;
        }
        const int32_t trxp = request->Trxp();
        m_open[request->user].push_back({id++,
                                         now,
                                         trxp,
                                         request->preambles,
                                         request->collisions,
                                         trxps[trxp].barringFactor,
                                         trxps[trxp].load,
                                         request->radioMj,
                                         tollOf(request) > 0 ? 0 : m_tolls[trxp]});
    }
    for (const Request* request : requests)
    {
        m_tolls[request->Trxp()] = 0;
    }
}

/// Fills in the facts of the user's latest decision, whose attempt has ended.
void
OutcomeTable::CloseAttempt(const Request& request)
{
    auto& attempts = m_attempts[request.user];
    if (m_open[request.user].empty())
    {
        attempts.clear();
        return;
    }
    const Service& service = request.account->last;
    const double slotMs = InMilliseconds(m_slot);
    AttemptFacts& facts = attempts.back();
    facts.waitMs =
        service.msg1 * slotMs - InMilliseconds(m_open[request.user].back().time - m_origin);
    facts.queueMs = service.queuedSlots * slotMs;
    facts.place = service.place;
    facts.detected = service.detected;
    facts.occasionsBehind = service.occasionsBehind;
    facts.preamblesBehind = service.preamblesBehind;
    facts.answered = service.response != Service::NEVER;
}

void
OutcomeTable::Settle(const Request& request, Fate fate, const Time& now)
{
    if (request.account)
    {
        CloseAttempt(request);
    }
    auto& decisions = m_open[request.user];
    const Decision
        end{0, now, NO_TRXP, request.preambles, request.collisions, 0, 0, request.radioMj, 0};
    const Time delay = end.time - request.start;
    const Reward& reward = *m_environment.classes[request.userClass].reward;
    const RachParameters& own = *m_environment.users->GetClasses()[request.userClass].parameters;
    for (size_t index = 0; index < decisions.size(); ++index)
    {
        const bool last = index + 1 == decisions.size();
        const Decision& decision = decisions[index];
        const Decision& next = last ? end : decisions[index + 1];
        const Time elapsed = next.time - decision.time;
        const int32_t preambles = next.preambles - decision.preambles;
        const AttemptFacts* attempt = request.account ? &m_attempts[request.user][index] : nullptr;
        const size_t row = m_table.AddRow();
        m_id[row] = decision.id;
        float earned = last ? reward.OfEnded(elapsed, preambles, fate, delay)
                            : reward.OfRetried(elapsed, preambles);
        const Facts facts{
            .timeMs = InMilliseconds(decision.time - m_origin),
            .elapsedMs = InMilliseconds(elapsed),
            .delayMs = last && fate == Fate::COMPLETED ? InMilliseconds(delay) : NAN,
            .user = static_cast<int32_t>(request.user),
            .trxp = decision.trxp,
            .preambles = preambles,
            .collisions = next.collisions - decision.collisions,
            .barringFactor = decision.barringFactor,
            .load = decision.load,
            .energyMj = own.GetEnergyMj(next.radioMj - decision.radioMj, InMilliseconds(elapsed)),
            .fate = last ? static_cast<int8_t>(fate) : DECIDES_AGAIN,
            .userClass = static_cast<int8_t>(request.userClass),
        };
        std::memcpy(m_facts[row].data(), &facts, sizeof facts);
        if (attempt)
        {
            earned += reward.OfAttempt(attempt->answered, attempt->detected, attempt->queueMs > 0);
            std::memcpy(&m_facts[row][offsetof(AllFacts, attempt)], attempt, sizeof *attempt);
        }
        m_earned[row] = earned - reward.costPerMj * facts.energyMj - decision.toll;
        if (m_decidesAgain)
        {
            m_continues[row] = !last;
        }
    }
    decisions.clear();
}

} // namespace ns3
