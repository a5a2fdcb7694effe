#include "rach-users.h"

#include "attribute-list.h"
#include "streams.h"
#include "time-grid.h"

#include <ns3/simulator.h>

#include <algorithm>
#include <numbers>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(RachUsers);

TypeId
RachUsers::GetTypeId()
{
    static TypeId id =
        AttributeList<RachUsers, AccessUsers>("ns3::RachUsers")
            .Id()
            .AddTraceSource("Event",
                            "Each step of a request, with the user's RRC state after it",
                            MakeTraceSourceAccessor(&RachUsers::m_eventTrace),
                            "ns3::RachUsers::EventTracedCallback");
    return id;
}

void
RachUsers::Configure(AccessNetwork network)
{
    AccessUsers::Configure(std::move(network));
    m_parameters = PeekPointer(m_network.parameters);
    for (const auto& trxp : m_network.trxps)
    {
        trxp->SetListener([this](std::span<const Attempt> attempts) {
            for (const Attempt& attempt : attempts)
            {
                Conclude(attempt);
            }
        });
    }
    m_linksVary = m_network.coverage->GetLinkModel().Varies();
    m_users.resize(GetN());
    m_inTurn = Prefetcher(GetN());
    m_inTurn.Add(m_users);
    m_inTurn.Add(m_candidates, m_network.coverage->GetOptions());
    m_inTurnToMeasure = m_inTurn;
    m_network.coverage->GetLinkModel().ListMemory(m_inTurnToMeasure);
}

int64_t
RachUsers::DoAssignStreams(int64_t stream)
{
    m_uniform->SetStream(stream);
    int64_t used = 1;
    for (const auto& trxp : m_network.trxps)
    {
        used += trxp->AssignStreams(stream + used);
    }
    return used;
}

void
RachUsers::Reset()
{
    AccessUsers::Reset();
    for (const auto& trxp : m_network.trxps)
    {
        trxp->Reset();
    }
    for (BatchTimer* timer : {&m_waking, &m_waiting, &m_finishing, &m_releasing})
    {
        timer->CancelAll();
    }
    std::ranges::fill(m_users, User{});
    m_activated.clear();
    m_due.clear();
    m_prachSlot = Simulator::Now() - TimeStep(1);
}

void
RachUsers::Activate(std::span<const uint32_t> users)
{
    NS_ABORT_MSG_IF(!users.empty() && std::ranges::max(users) >= GetN(),
                    "there is no user " << std::ranges::max(users));
    const Time start = NextPrachSlot(Simulator::Now());
    if (start == Simulator::Now())
    {
        m_activated.insert(m_activated.end(), users.begin(), users.end());
        RequestPrachSlot();
        return;
    }
    for (uint32_t user : users)
    {
        m_waking.Set(user, start);
        if (CountsFromWaking())
        {
            NoteWaking(user, Simulator::Now());
        }
    }
}

/// It runs after the other events of its instant, so that it sees all of them.
void
RachUsers::RequestPrachSlot()
{
    if (!std::exchange(m_prachSlotRequested, true))
    {
        Simulator::ScheduleNow(&RachUsers::RunPrachSlot, this);
    }
}

void
RachUsers::RunPrachSlot()
{
    m_prachSlotRequested = false;
    m_prachSlot = Simulator::Now();
    ReadBroadcasts();
    // In one order whatever woke them, so that recorded arrivals replay to the same requests.
    if (!std::ranges::is_sorted(m_activated))
    {
        std::ranges::sort(m_activated);
    }
    m_inTurnToMeasure.ForEach(m_activated, [this](uint32_t index) { Wake(index); });
    m_activated.clear();
    if (!Choose())
    {
        Reset();
        return;
    }
    m_inTurn.ForEach(m_due, [this](uint32_t index) {
        User& user = m_users[index];
        if (user.next == Next::TEST_BARRING)
        {
            TestBarring(user);
        }
        else if (user.next == Next::SEND && user.until <= m_prachSlot)
        {
            Send(user);
        }
    });
    m_due.clear();
    for (uint32_t trxp : m_sentTo)
    {
        m_network.trxps[trxp]->EndPrachSlot();
    }
    m_sentTo.clear();
}

void
RachUsers::ReadBroadcasts()
{
    if (m_parameters->barring == RachParameters::Barring::FIXED &&
        m_parameters->loadWindow.IsZero())
    {
        return;
    }
    for (size_t trxp = 0; trxp < m_status.size(); ++trxp)
    {
        m_status[trxp].barringFactor = m_network.trxps[trxp]->GetBarringFactor();
        m_status[trxp].load = m_network.trxps[trxp]->GetLoad();
        m_status[trxp].offsetDb = m_network.trxps[trxp]->GetBroadcast().offsetDb;
    }
}

void
RachUsers::Wake(uint32_t index)
{
    User& user = m_users[index];
    Request& request = user.request;
    if (std::exchange(user.rrc, RrcState::IDLE) == RrcState::CONNECTED)
    {
        Report(user, AccessEvent::RELEASED);
    }
    const bool busy = user.next != Next::NOTHING;
    if (!Begin(index, busy, request))
    {
        if (!busy)
        {
            Report(user, AccessEvent::ACTIVATED);
            Report(user, AccessEvent::GAVE_UP);
        }
        return;
    }
    user.until = m_prachSlot;
    user.lastOption = NO_OPTION;
    user.rampSteps = 0;
    // Until it has chosen, a user goes by the factor of the strongest TRxP (Eq. 15).
    const auto offsetDb = [this](int16_t trxp) { return m_status[trxp].offsetDb; };
    user.barringDraw = DrawBarring(user);
    request.eligible =
        user.barringDraw == 0 ||
        user.barringDraw <
            GetBarringFactor(user, request.candidates[request.StrongestOption(offsetDb)].trxp);
    user.next = Next::SELECT;
    m_due.push_back(index);
    Report(user, AccessEvent::ACTIVATED);
}

bool
RachUsers::Choose()
{
    m_selecting.clear();
    m_inTurn.ForEach(m_due, [this](uint32_t index) {
        if (User& user = m_users[index]; user.next == Next::SELECT)
        {
            m_selecting.push_back(&user.request);
        }
    });
    if (!Select(m_selecting))
    {
        return false;
    }
    for (const Request* request : m_selecting)
    {
        User& user = m_users[request->user];
        Report(user, AccessEvent::SELECTED);
        user.next = request->preambles == 0 ? Next::TEST_BARRING : Next::SEND;
        if (request->mayBackOff && !m_parameters->backoffChoices.empty())
        {
            BackOff(user, m_parameters->backoffChoices.at(request->backoff));
            if (user.until > m_prachSlot)
            {
                m_waiting.Set(request->user, NextPrachSlot(user.until));
            }
        }
    }
    return true;
}

/// 0 passes any factor, and costs no draw where nobody is barred.
float
RachUsers::DrawBarring(const User& user)
{
    const UserClass& own = ClassOf(user);
    const bool isFixed = own.ownBarring || m_parameters->barring == RachParameters::Barring::FIXED;
    const bool barsNobody = isFixed && own.parameters->barringFactor >= 1;
    return barsNobody ? 0 : std::min<float>(m_uniform->GetValue(0, 1), 1 - 0x1p-24F);
}

float
RachUsers::GetBarringFactor(const User& user, int16_t trxp) const
{
    const UserClass& own = ClassOf(user);
    return own.ownBarring ? own.parameters->barringFactor : m_status[trxp].barringFactor;
}

void
RachUsers::TestBarring(User& user)
{
    TrxpStatus& status = m_status[user.request.Trxp()];
    user.request.eligible = user.barringDraw < GetBarringFactor(user, user.request.Trxp());
    ++status.barringTests;
    status.barred += !user.request.eligible - std::exchange(user.barred, !user.request.eligible);
    if (user.request.eligible)
    {
        Send(user);
        return;
    }
    Report(user, AccessEvent::BARRED);
    user.barringDraw = DrawBarring(user);
    // TS 36.331, 5.3.3.11
    const Time wait = Scale(ClassOf(user).parameters->barringTime, m_uniform->GetValue(0.7, 1.3));
    Spend(user, DelayPart::OCCASION, m_prachSlot);
    Spend(user, DelayPart::BARRING, m_prachSlot + wait);
    m_waiting.Set(user.request.user, NextPrachSlot(m_prachSlot + wait));
}

void
RachUsers::Send(User& user)
{
    Request& request = user.request;
    const Candidate& target = request.candidates[request.option];
    const Occasion occasion = m_network.prach->NextOccasion(target.trxp, target.beam, m_prachSlot);
    user.next = Next::SEND;
    if (occasion.prachSlot > m_prachSlot)
    {
        m_waiting.Set(request.user, occasion.prachSlot);
        return;
    }
    // TS 38.321, 5.1.3: the power holds when the beam, and so also when the TRxP, has changed.
    user.rampSteps += std::exchange(user.lastOption, request.option) == request.option;
    const RachParameters& own = *ClassOf(user).parameters;
    const double aimDbm = own.targetPowerDbm + own.powerRampDb * user.rampSteps;
    Attempt attempt{
        .user = request.user,
        .preamble = occasion.firstPreamble + DrawBelow(*m_uniform, occasion.preambles),
        .powerDbm = static_cast<float>(std::min(aimDbm, own.maxPowerDbm - target.couplingLossDb)),
        .rampSteps = user.rampSteps,
        .beam = target.beam,
        .twoStep = own.IsTwoStep(++request.preambles),
    };
    user.powerDbm = attempt.powerDbm + target.couplingLossDb;
    user.until = m_prachSlot;
    if (m_linksVary)
    {
        // It sets its power by what it measured.
        attempt.powerDbm +=
            target.couplingLossDb - m_network.coverage->GetActualLossDb(request.user, target);
    }
    if (target.fades)
    {
        attempt.powerDbm += 10 * log10f(-logf(m_uniform->GetValue(0, 1 - 0x1p-24)));
    }
    Spend(user, DelayPart::OCCASION, m_prachSlot);
    if (m_network.trxps[target.trxp]->Receive(attempt))
    {
        m_sentTo.push_back(target.trxp);
    }
}

void
RachUsers::Conclude(const Attempt& attempt)
{
    User& user = m_users[attempt.user];
    const bool collided = attempt.senders > 1;
    user.request.collisions += collided;
    user.request.collisionShare += collided ? 1.F / attempt.senders : 0;
    Charge(user, attempt);
    if (user.request.account)
    {
        Itemize(user, attempt);
    }
    if (attempt.result == Attempt::Result::NO_RESPONSE)
    {
        Report(user, WhyUnanswered(attempt));
        Fail(user, attempt);
        return;
    }
    Report(user, AccessEvent::GRANTED);
    if (attempt.fellBack)
    {
        Report(user, AccessEvent::FELL_BACK);
    }
    if (attempt.result == Attempt::Result::UNRESOLVED)
    {
        Report(user,
               collided && !attempt.decodable ? AccessEvent::COLLIDED : AccessEvent::HARQ_FAILED);
        Fail(user, attempt);
        return;
    }
    LeaveBacklog(user.request);
    user.next = Next::COMPLETE;
    m_finishing.Set(attempt.user, attempt.end);
}

/// The radio is on from the preamble to the attempt's end. Every message has the preamble's power.
void
RachUsers::Charge(User& user, const Attempt& attempt) const
{
    constexpr float NEPERS_PER_DB = std::numbers::ln10 / 10;
    const RachParameters& own = *ClassOf(user).parameters;
    const int64_t sendingNs = own.preamble.GetNanoSeconds() +
                              own.slot.GetNanoSeconds() * (attempt.twoStep + attempt.msg3Sends);
    const double sendingMw = std::exp(user.powerDbm * NEPERS_PER_DB) / own.amplifierEfficiency;
    const int64_t onNs = (attempt.end - user.until).GetNanoSeconds();
    user.request.radioMj += 1e-9 * (sendingMw * sendingNs + (own.listenMw - own.waitMw) * onNs);
}

AccessEvent
RachUsers::WhyUnanswered(const Attempt& attempt) const
{
    if (attempt.senders > 1 && m_parameters->collisions == RachParameters::Collisions::SEEN)
    {
        return AccessEvent::COLLIDED;
    }
    return attempt.detected ? AccessEvent::NO_GRANT : AccessEvent::UNDETECTED;
}

/// Enters an attempt's time into the request's account, and reports its messages.
void
RachUsers::Itemize(User& user, const Attempt& attempt)
{
    DelayAccount& account = *user.request.account;
    const Service& service = account.last = attempt.service ? *attempt.service : Service{};
    DelayPart rest = DelayPart::EXCHANGE;
    if (attempt.result == Attempt::Result::UNRESOLVED)
    {
        rest = attempt.senders > 1 && !attempt.decodable ? DelayPart::COLLISION : DelayPart::QUEUE;
    }
    else if (attempt.result == Attempt::Result::NO_RESPONSE)
    {
        const AccessEvent cause = WhyUnanswered(attempt);
        rest = cause == AccessEvent::COLLIDED   ? DelayPart::COLLISION
               : cause == AccessEvent::NO_GRANT ? DelayPart::QUEUE
                                                : DelayPart::UNDETECTED;
    }
    account.Spend(DelayPart::QUEUE,
                  TimeStep(account.until + m_parameters->slot.GetTimeStep() * service.queuedSlots));
    account.Spend(rest, attempt.end);

    if (m_eventTrace.IsEmpty())
    {
        return;
    }
    for (const auto& [event, slot] :
         {std::pair(AccessEvent::MSG1, service.msg1),
          std::pair(AccessEvent::PAYLOAD, attempt.twoStep ? service.payload : Service::NEVER),
          std::pair(AccessEvent::RESPONSE, service.response),
          std::pair(AccessEvent::MSG3, service.msg3),
          std::pair(AccessEvent::MSG4, service.msg4)})
    {
        if (slot != Service::NEVER)
        {
            Report(user, event);
        }
    }
}

void
RachUsers::Fail(User& user, const Attempt& attempt)
{
    Request& request = user.request;
    const UserClass& own = ClassOf(user);
    user.until = attempt.end;
    if (request.preambles >= own.parameters->maxAttempts)
    {
        LeaveBacklog(request);
        user.next = Next::GIVE_UP;
        m_finishing.Set(request.user, attempt.end);
        return;
    }
    // TS 38.321, 5.1.4a and 5.1.5: the switch from two steps to four has no backoff.
    request.mayBackOff = attempt.twoStep == own.parameters->IsTwoStep(request.preambles + 1);
    // A user that picks its own window does so at the next PRACH slot.
    if (request.mayBackOff && m_parameters->backoffChoices.empty())
    {
        const Time& broadcast = m_network.trxps[request.Trxp()]->GetBroadcast().backoff;
        BackOff(user, own.ownBackoff ? own.parameters->backoff : broadcast);
    }
    user.next = m_parameters->DecidesAgain() ? Next::SELECT : Next::SEND;
    if (m_parameters->reselectBeam && !m_parameters->reselect)
    {
        request.KeepTrxp();
    }
    m_waiting.Set(request.user, NextPrachSlot(user.until));
}

/// The backoff counts from when the failure was known.
void
RachUsers::BackOff(User& user, const Time& window)
{
    if (!window.IsZero())
    {
        user.until += Scale(window, m_uniform->GetValue(0, 1));
        Spend(user, DelayPart::BACKOFF, user.until);
    }
}

void
RachUsers::Finish(std::span<const uint32_t> users)
{
    const Time release = m_network.prach->NextPrachSlot(Simulator::Now() + m_parameters->connected);
    m_inTurn.ForEach(users, [&](uint32_t index) {
        User& user = m_users[index];
        const bool completed = std::exchange(user.next, Next::NOTHING) == Next::COMPLETE;
        user.request.eligible = false;
        if (completed && !m_eventTrace.IsEmpty()) // nothing else shows the RRC state
        {
            user.rrc = RrcState::CONNECTED;
            user.until = release;
            m_releasing.Set(index, release);
        }
        Report(user, completed ? AccessEvent::CONNECTED : AccessEvent::GAVE_UP);
        m_endTrace(user.request, completed ? Fate::COMPLETED : Fate::OUT_OF_ATTEMPTS);
    });
}

void
RachUsers::Release(std::span<const uint32_t> users)
{
    const Time now = Simulator::Now();
    for (uint32_t index : users)
    {
        if (User& user = m_users[index]; user.rrc == RrcState::CONNECTED && user.until == now)
        {
            user.rrc = RrcState::IDLE;
            Report(user, AccessEvent::RELEASED);
        }
    }
}

/// The first that is not before `time`, and has not run yet.
Time
RachUsers::NextPrachSlot(const Time& time) const
{
    return m_network.prach->NextPrachSlot(time > m_prachSlot ? time : m_prachSlot + TimeStep(1));
}

} // namespace ns3
