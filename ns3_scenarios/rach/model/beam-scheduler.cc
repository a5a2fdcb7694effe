#include "beam-scheduler.h"

#include "attribute-list.h"

#include <ns3/simulator.h>

#include <algorithm>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(BeamScheduler);

TypeId
BeamScheduler::GetTypeId()
{
    using B = BeamScheduler;
    static TypeId id =
        AttributeList<B, RachScheduler>("ns3::BeamScheduler")
            .Add("BeamsPerSlot", &B::m_beamsPerSlot, 1, "1 for analogue beamforming")
            .Add("UsersPerSlot", &B::m_usersPerSlot, 16, "The preambles that one response answers")
            .Add("MaxGrantSlots", &B::m_maxGrantSlots, 38, "The most from a response to its Msg3")
            .Id();
    return id;
}

fr2::Timing
BeamScheduler::GetTiming() const
{
    const auto slots = [](const Time& time) {
        return (time.GetNanoSeconds() + fr2::SLOT_NS - 1) / fr2::SLOT_NS;
    };
    return {slots(m_parameters->preambleProcessing),
            slots(m_parameters->rarProcessing),
            slots(m_parameters->msg3Processing),
            m_maxGrantSlots};
}

std::optional<std::string>
BeamScheduler::FindFault(uint32_t beams) const
{
    const auto nr = DynamicCast<const NrPrachConfiguration>(m_prach);
    if (!nr || m_parameters->collisions != RachParameters::Collisions::UNSEEN)
    {
        return "a BeamScheduler needs an NrPrachConfiguration, and Collisions that are unseen";
    }
    fr2::Setup setup = nr->Describe(beams);
    setup.timing = GetTiming();
    setup.windowSlots = m_parameters->rarWindowSlots;
    setup.timerSlots = m_parameters->contentionTimer.GetNanoSeconds() / fr2::SLOT_NS;
    setup.twoStep = m_parameters->IsTwoStep(1);
    return fr2::FindFault(setup);
}

void
BeamScheduler::Reset()
{
    m_nr = dynamic_cast<const NrPrachConfiguration*>(PeekPointer(m_prach));
    m_timing = GetTiming();
    m_timerSlots = m_parameters->contentionTimer.GetNanoSeconds() / fr2::SLOT_NS;
    m_queues = {};
    m_uplink = {};
    m_slot = 0;
    m_expectedGrants = 0;
    m_resuming = false;
    m_resume.Cancel();
}

uint32_t
BeamScheduler::Serve(std::span<Attempt> attempts)
{
    const int64_t slot = m_nr->SlotOf(Simulator::Now());
    while (!attempts.empty())
    {
        const uint8_t beam = attempts[0].beam;
        const uint32_t place = m_nr->PlaceOf(attempts[0].preamble);
        const auto end = std::ranges::find_if(attempts, [&](const Attempt& attempt) {
            return attempt.beam != beam || m_nr->PlaceOf(attempt.preamble) != place;
        });
        Enqueue({attempts.begin(), end}, slot);
        attempts = {end, attempts.end()};
    }
    WorkAhead(slot + 1);
    const int64_t grants = std::max<int64_t>(m_expectedGrants, 0);
    m_expectedGrants -= grants;
    return grants;
}

/// Takes the attempts on one beam at one occasion.
void
BeamScheduler::Enqueue(std::span<Attempt> occasion, int64_t slot)
{
    const fr2::Frame& frame = m_nr->GetFrame();
    const fr2::Window windows[] = {fr2::RarWindow(m_timing, slot),
                                   fr2::MsgBWindow(frame, m_timing, slot)};
    Service service{.msg1 = slot,
                    .payload = windows[1].after,
                    .place = m_nr->PlaceOf(occasion[0].preamble)};
    for (size_t first = 0; first < occasion.size(); first += occasion[first].senders)
    {
        service.detected += occasion[first].detected;
    }
    m_expectedGrants += service.detected;

    std::array<uint32_t, MSG4> preambles{};
    for (size_t first = 0; first < occasion.size(); first += occasion[first].senders)
    {
        const auto senders = occasion.subspan(first, occasion[first].senders);
        // A preamble that both types of access have sent goes on in four steps.
        const Kind kind = !std::ranges::all_of(senders, &Attempt::twoStep) ? RAR
                          : senders[0].decodable                           ? SUCCESS
                                                                           : FALLBACK;
        preambles[kind] += senders[0].detected;
        for (const Attempt& attempt : senders)
        {
            if (attempt.detected)
            {
                m_queues[kind].attempts.push_back(attempt);
                continue;
            }
            const int64_t last = windows[attempt.twoStep].after + m_parameters->rarWindowSlots;
            End(attempt, Attempt::Result::NO_RESPONSE, m_nr->StartOf(last + 1), service);
        }
    }
    for (Kind kind : {RAR, FALLBACK, SUCCESS})
    {
        if (const auto& [after, ready] = windows[kind != RAR]; preambles[kind] > 0)
        {
            service.payload = kind == RAR ? Service::NEVER : after;
            m_queues[kind].debts.push_back({ready,
                                            after + m_parameters->rarWindowSlots,
                                            fr2::FastestHandshake(frame, m_timing, ready),
                                            preambles[kind],
                                            service});
        }
    }
}

/// Schedules every slot that no preamble from the slot `firstUnheard` on could be answered in.
void
BeamScheduler::WorkAhead(int64_t firstUnheard)
{
    const fr2::Frame& frame = m_nr->GetFrame();
    const int64_t horizon =
        fr2::RarWindow(m_timing, frame.Next(fr2::Frame::PRACH, firstUnheard)).ready;
    int64_t slot;
    for (; (slot = NextBusySlot()) < horizon; m_slot = slot + 1)
    {
        if (frame.Next(fr2::Frame::DOWNLINK, slot) == slot)
        {
            for (uint32_t beam = 0; beam < m_beamsPerSlot && Transmit(slot); ++beam)
            {
            }
        }
        for (Kind kind : {RAR, FALLBACK, SUCCESS, MSG4})
        {
            while (!m_queues[kind].debts.empty() && m_queues[kind].debts.front().last <= slot)
            {
                Expire(kind);
            }
        }
    }
    if (slot != INT64_MAX && !std::exchange(m_resuming, true))
    {
        m_resume = Simulator::Schedule(m_nr->StartOf(horizon) - Simulator::Now(), [this, horizon] {
            m_resuming = false;
            WorkAhead(horizon);
        });
    }
}

/// The first in which something may be sent, or must be dropped.
int64_t
BeamScheduler::NextBusySlot() const
{
    const fr2::Frame& frame = m_nr->GetFrame();
    int64_t next = INT64_MAX;
    for (Kind kind : {RAR, FALLBACK, SUCCESS, MSG4})
    {
        if (m_queues[kind].debts.empty())
        {
            continue;
        }
        const Debt& debt = m_queues[kind].debts.front();
        int64_t slot = std::max(m_slot, debt.ready);
        if (kind <= FALLBACK)
        {
            slot = std::max(slot, NextUplink(m_uplink, slot).slot - m_timing.maxGrant);
        }
        next = std::min({next, frame.Next(fr2::Frame::DOWNLINK, slot), debt.last});
    }
    return next;
}

/// Gives one beam of a downlink slot to what is most urgent. False if nothing can use it.
bool
BeamScheduler::Transmit(int64_t slot)
{
    Queue* oldest = nullptr;
    for (Queue* queue : {&m_queues[RAR], &m_queues[FALLBACK]})
    {
        if (queue->IsReady(slot) && (!oldest || queue->debts[0].last < oldest->debts[0].last))
        {
            oldest = queue;
        }
    }
    if (oldest && fr2::IsInReach(m_timing, slot, NextUplink(m_uplink, slot).slot))
    {
        Grant(*oldest, slot);
        return true;
    }
    for (Kind kind : {SUCCESS, MSG4})
    {
        if (m_queues[kind].IsReady(slot))
        {
            Resolve(kind, slot);
            return true;
        }
    }
    return false;
}

/// What would be taken once a response in this slot had given its grant.
BeamScheduler::Uplink
BeamScheduler::NextUplink(const Uplink& taken, int64_t response) const
{
    const fr2::Frame& frame = m_nr->GetFrame();
    if (const int64_t first = fr2::FirstMsg3Slot(frame, m_timing, response); first > taken.slot)
    {
        return {first, 1};
    }
    return taken.beams < m_beamsPerSlot ? Uplink{taken.slot, taken.beams + 1}
                                        : Uplink{frame.Next(fr2::Frame::PUSCH, taken.slot + 1), 1};
}

/// Visits the senders of the oldest debt's first preambles, each with whether its Msg3 has a
/// winner.
template <typename Visit>
void
BeamScheduler::Take(Queue& queue, uint32_t preambles, Visit visit)
{
    for (uint32_t taken = 0; taken < preambles; ++taken)
    {
        const bool won = queue.attempts.front().decodable;
        for (uint32_t left = queue.attempts.front().senders; left > 0; --left)
        {
            visit(queue.attempts.front(), won);
            queue.attempts.pop_front();
        }
    }
    if ((queue.debts.front().preambles -= preambles) == 0)
    {
        queue.debts.pop_front();
    }
}

/// A response, and the Msg3 that everyone who sent one of its preambles then sends.
void
BeamScheduler::Grant(Queue& queue, int64_t slot)
{
    m_uplink = NextUplink(m_uplink, slot);
    const int64_t msg3 = m_uplink.slot;
    const Debt& debt = queue.debts.front();
    Debt msg4{msg3 + 1 + m_timing.msg3Processing,
              msg3 + m_timerSlots,
              debt.fastest,
              0,
              debt.service};
    msg4.service.response = slot;
    msg4.service.msg3 = msg3;
    msg4.service.queuedSlots = msg3 - debt.fastest.msg3;
    CountBehind(msg4.service, debt, slot);
    const Time timeout = m_nr->StartOf(msg3 + 1) + m_parameters->contentionTimer;
    Take(queue, std::min(debt.preambles, m_usersPerSlot), [&](Attempt& attempt, bool won) {
        attempt.fellBack = attempt.twoStep;
        attempt.msg3Sends = 1;
        msg4.preambles += attempt.decodable;
        if (won)
        {
            m_queues[MSG4].attempts.push_back(attempt);
        }
        else
        {
            End(attempt, Attempt::Result::UNRESOLVED, timeout, msg4.service);
        }
    });
    if (msg4.preambles > 0)
    {
        m_queues[MSG4].debts.push_back(msg4);
    }
}

/**
 * Msg4 or MsgB names the winners. Their rivals fail on hearing Msg4 (TS 38.321, 5.1.5), but
 * listen for a MsgB of their own until the window closes (5.1.4a).
 */
void
BeamScheduler::Resolve(Kind kind, int64_t slot)
{
    const Debt& debt = m_queues[kind].debts.front();
    Service service = debt.service;
    if (kind == MSG4)
    {
        service.msg4 = slot;
        service.queuedSlots = slot - debt.fastest.msg4;
    }
    else
    {
        service.response = slot;
        service.queuedSlots = slot - m_nr->GetFrame().Next(fr2::Frame::DOWNLINK, debt.ready);
        CountBehind(service, debt, slot);
    }
    const Time won = m_nr->StartOf(slot + 1);
    const Time lost = kind == MSG4 ? won : m_nr->StartOf(debt.last + 1);
    Take(m_queues[kind], std::min(debt.preambles, m_usersPerSlot), [&](Attempt& attempt, bool) {
        End(attempt,
            attempt.decodable ? Attempt::Result::CONNECTED : Attempt::Result::UNRESOLVED,
            attempt.decodable ? won : lost,
            service);
    });
}

/// The oldest debt's window closes, or its contention timer runs out.
void
BeamScheduler::Expire(Kind kind)
{
    const Debt& debt = m_queues[kind].debts.front();
    Service service = debt.service;
    service.queuedSlots = debt.last + 1 - service.msg1;
    Time end = m_nr->StartOf(debt.last + 1);
    if (kind == MSG4)
    {
        end = m_nr->StartOf(service.msg3 + 1) + m_parameters->contentionTimer;
    }
    else
    {
        CountBehind(service, debt, debt.last);
        m_expectedGrants -= debt.preambles;
    }
    const auto result = kind == MSG4 ? Attempt::Result::UNRESOLVED : Attempt::Result::NO_RESPONSE;
    Take(m_queues[kind], debt.preambles, [&](Attempt& attempt, bool) {
        End(attempt, result, end, service);
    });
}

void
BeamScheduler::CountBehind(Service& service, const Debt& debt, int64_t slot) const
{
    for (Kind kind : {RAR, FALLBACK, SUCCESS})
    {
        for (const Debt& other : m_queues[kind].debts)
        {
            if (other.ready > slot)
            {
                break;
            }
            service.occasionsBehind += &other != &debt;
            service.preamblesBehind += &other != &debt ? other.preambles : 0;
        }
    }
}

void
BeamScheduler::End(Attempt attempt, Attempt::Result result, const Time& end, const Service& service)
{
    attempt.result = result;
    attempt.end = end;
    attempt.service = &service;
    m_conclude({&attempt, 1});
}

float
BeamScheduler::GetCapacity() const
{
    const fr2::Frame& frame = m_nr->GetFrame();
    return static_cast<float>(frame.GetSlots(fr2::Frame::PUSCH).size() * m_beamsPerSlot) /
           (frame.GetSlots(fr2::Frame::PRACH).size() * frame.occasionsPerSlot);
}

int64_t
BeamScheduler::ForecastMsg3(std::span<const int64_t> prachSlots) const
{
    Uplink taken = m_uplink;
    const auto grant = [&](int64_t ready) {
        taken = NextUplink(taken, m_nr->GetFrame().Next(fr2::Frame::DOWNLINK, ready));
    };
    for (Kind kind : {RAR, FALLBACK})
    {
        for (const Debt& debt : m_queues[kind].debts)
        {
            grant(debt.ready);
        }
    }
    for (int64_t slot : prachSlots)
    {
        grant(fr2::RarWindow(m_timing, slot).ready);
    }
    return taken.slot;
}

} // namespace ns3
