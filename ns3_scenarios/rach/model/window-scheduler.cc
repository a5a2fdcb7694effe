#include "window-scheduler.h"

#include "attribute-list.h"
#include "streams.h"

#include <ns3/simulator.h>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(WindowScheduler);

TypeId
WindowScheduler::GetTypeId()
{
    using W = WindowScheduler;
    static TypeId id =
        AttributeList<W, RachScheduler>("ns3::WindowScheduler")
            .Add("GrantsPerOccasion", &W::m_grantsPerOccasion, 15, "The most that one TRxP gives")
            .AddNumber("Msg4PerSlot",
                       &W::m_msg4PerSlot,
                       0,
                       "Beyond this they queue; 0 for no limit")
            .Id();
    return id;
}

void
WindowScheduler::Reset()
{
    m_origin = Simulator::Now();
    m_msg4s.clear();
    m_full = {};
}

uint32_t
WindowScheduler::Serve(std::span<Attempt> attempts)
{
    const RachParameters& parameters = *m_parameters;
    const Time now = Simulator::Now();
    const Time windowEnds[] = {now + parameters.GetWindowEnd(false),
                               now + parameters.GetWindowEnd(true)};
    m_detected.clear();
    for (Attempt& attempt : attempts)
    {
        attempt.end = windowEnds[attempt.twoStep];
        if (attempt.detected &&
            (m_detected.empty() || m_detected.back()->preamble != attempt.preamble))
        {
            m_detected.push_back(&attempt);
        }
    }
    const uint32_t grants = std::min<uint32_t>(m_detected.size(), m_grantsPerOccasion);
    for (uint32_t i = 0; i < grants; ++i)
    {
        std::swap(m_detected[i], m_detected[i + DrawBelow(*m_uniform, m_detected.size() - i)]);
        const uint32_t slotsLeft =
            parameters.rarWindowSlots - 1 - i * parameters.rarWindowSlots / m_grantsPerOccasion;
        Attempt& attempt = *m_detected[i];
        Handshake(attempt, attempt.end - parameters.slot * slotsLeft + parameters.rarProcessing);
        for (Attempt& rival : std::span(&attempt, attempt.senders).subspan(1))
        {
            // Rivals share the winner's Msg4 or its timer. A MsgB for another tells them nothing.
            const bool byMsgB = attempt.twoStep && !attempt.fellBack;
            rival.result = Attempt::Result::UNRESOLVED;
            rival.fellBack = rival.twoStep && !byMsgB;
            rival.msg3Sends = attempt.msg3Sends;
            rival.end = byMsgB ? rival.end : attempt.end;
        }
    }
    m_conclude(attempts);
    return grants;
}

/// What follows once the user has processed its response (TS 38.321, 5.1.4a and 5.1.5).
void
WindowScheduler::Handshake(Attempt& attempt, const Time& responded)
{
    const RachParameters& parameters = *m_parameters;
    attempt.result = Attempt::Result::CONNECTED;
    if (attempt.senders > 1 && !attempt.decodable)
    {
        attempt.result = Attempt::Result::UNRESOLVED;
        attempt.fellBack = attempt.twoStep;
        attempt.msg3Sends = 1;
        attempt.end = responded + parameters.slot + parameters.contentionTimer;
        return;
    }
    if (attempt.twoStep && DrawLosses(1) == 0)
    {
        attempt.end = responded;
        return;
    }
    attempt.fellBack = attempt.twoStep;

    // The contention timer restarts with each Msg3, and a repeat must come before it runs out.
    const Time& timer = parameters.contentionTimer;
    const uint32_t msg3Sends = parameters.msg3HarqRtt <= timer ? parameters.harqMax : 1;
    const uint32_t msg3Losses = DrawLosses(msg3Sends);
    attempt.msg3Sends = std::min(msg3Losses + 1, msg3Sends);
    const Time lastMsg3 =
        responded + parameters.slot + parameters.msg3HarqRtt * (attempt.msg3Sends - 1);
    const uint32_t msg4Losses = DrawLosses(parameters.harqMax);
    const Time soonest = parameters.msg3Processing + parameters.slot;
    Time wait = soonest + parameters.msg4HarqRtt * msg4Losses;
    bool late = msg4Losses > 0;
    if (m_msg4PerSlot > 0 && msg3Losses < msg3Sends)
    {
        const Time queued = QueueMsg4(lastMsg3 + soonest, lastMsg3 + timer);
        wait += queued;
        late |= queued.IsStrictlyPositive();
    }
    if (msg3Losses == msg3Sends || msg4Losses == parameters.harqMax || (late && wait > timer))
    {
        attempt.result = Attempt::Result::UNRESOLVED;
        attempt.end = lastMsg3 + timer;
        return;
    }
    attempt.end = lastMsg3 + wait;
}

/// How long a Msg4 that could end at `end` waits. It takes no slot if it would miss its deadline.
Time
WindowScheduler::QueueMsg4(const Time& end, const Time& deadline)
{
    const Time& length = m_parameters->slot;
    m_msg4s.erase(m_msg4s.begin(), m_msg4s.lower_bound(Div(Simulator::Now() - m_origin, length)));
    const int64_t first = Div(end - m_origin, length);
    int64_t slot = first >= m_full.first ? std::max(first, m_full.second) : first;
    while (m_msg4s[slot] == m_msg4PerSlot)
    {
        slot = slot + 1 == m_full.first ? m_full.second : slot + 1;
    }
    m_full = {first, slot};
    const Time queued = length * (slot - first);
    m_msg4s[slot] += slot == first || end + queued <= deadline;
    return queued;
}

/// How many sends are lost before one arrives; `limit` if they all are.
uint32_t
WindowScheduler::DrawLosses(uint32_t limit)
{
    const double error = m_parameters->harqError;
    uint32_t losses = 0;
    while (error > 0 && losses < limit && m_uniform->GetValue(0, 1) < error)
    {
        ++losses;
    }
    return losses;
}

} // namespace ns3
