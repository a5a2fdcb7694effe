#include "recorder.h"

#include "metadata.h"
#include <ns3/time-grid.h>

#include <ns3/simulator.h>

#include <cmath>

namespace ns3
{

namespace
{
int16_t
BeamOf(const Request& request)
{
    return request.option < 0 ? -1 : request.candidates[request.option].beam;
}
} // namespace

Recorder::Recorder(ns3bridge::Agent& agent, const Environment& environment)
    : m_classes(environment.users->GetClasses()),
      m_slot(environment.network.parameters->slot),
      m_ends(agent, "records"),
      m_events(agent, "events")
{
    const RachParameters& parameters = *environment.network.parameters;
    m_ends.Column("user", &End::user)
        .Column("trxp", &End::trxp)
        .Column("fate", &End::fate)
        .Column("start_ms", &End::startMs)
        .Column("end_ms", &End::endMs)
        .Column("delay_ms", &End::delayMs)
        .Column("preambles", &End::preambles)
        .Column("collisions", &End::collisions)
        .Column("collision_share", &End::collisionShare)
        .Column("x_m", &End::x)
        .Column("y_m", &End::y)
        .Column("rsrp_dbm", &End::rsrpDbm)
        .Column("candidates", &End::candidates);
    if (environment.CountsEnergy())
    {
        m_ends.Column("energy_mj", &End::energyMj);
    }
    if (m_classes.size() > 1)
    {
        m_ends.Column("user_class", &End::userClass);
    }
    if (!parameters.loadWindow.IsZero())
    {
        m_ends.Column("load", &End::load);
    }
    m_events.Column("time_ms", &Event::timeMs)
        .Column("user", &Event::user)
        .Column("event", &Event::event)
        .Column("trxp", &Event::trxp)
        .Column("preambles", &Event::preambles)
        .Column("rrc_state", &Event::rrc)
        .Column("eligible", &Event::eligible);
    if (parameters.delayFrom == RachParameters::DelayFrom::WAKING)
    {
        m_events.Column("beam", &Event::beam).Column("slot", &Event::slot);
        m_parts.emplace(agent, "parts").Column("beam", &Parts::beam).Column("place", &Parts::place);
        for (size_t part = 0; part < DELAY_PART_NAMES.size(); ++part)
        {
            m_parts->Column(std::string(DELAY_PART_NAMES[part]) + "_ms",
                            [part](const Parts& parts) { return parts.ms[part]; });
        }
    }
    agent.SetMetadata("delay_parts", ListAsJson(DELAY_PART_NAMES));
    agent.SetMetadata("event", ListAsJson(ACCESS_EVENT_NAMES));
    agent.SetMetadata("rrc_state", ListAsJson(RRC_STATE_NAMES));
}

void
Recorder::StartEpisode()
{
    m_origin = Simulator::Now();
    m_ends.rows.clear();
    m_events.rows.clear();
    if (m_parts)
    {
        m_parts->rows.clear();
    }
}

void
Recorder::RecordEnd(const Request& request, Fate fate)
{
    const Time now = Simulator::Now();
    const RachParameters& own = *m_classes[request.userClass].parameters;
    m_ends.rows.push_back({
        .startMs = InMilliseconds(request.start - m_origin),
        .endMs = InMilliseconds(now - m_origin),
        .delayMs = fate == Fate::COMPLETED ? InMilliseconds(now - request.start) : NAN,
        .user = static_cast<int32_t>(request.user),
        .trxp = request.Trxp(),
        .collisionShare = request.collisionShare,
        .x = request.x,
        .y = request.y,
        .rsrpDbm = request.option < 0 ? NAN : request.candidates[request.option].rsrpDbm,
        .load = request.option < 0 ? NAN : request.load,
        .energyMj = own.GetEnergyMj(request.radioMj, InMilliseconds(now - request.start)),
        .preambles = static_cast<int16_t>(request.preambles),
        .collisions = static_cast<int16_t>(request.collisions),
        .candidates = static_cast<int16_t>(request.visible),
        .fate = static_cast<int8_t>(fate),
        .userClass = static_cast<int8_t>(request.userClass),
    });
    if (request.account)
    {
        Parts& parts = m_parts->rows.emplace_back();
        parts.beam = BeamOf(request);
        parts.place = request.preambles ? request.account->last.place : -1;
        std::ranges::transform(request.account->steps, parts.ms.begin(), [=](int64_t steps) {
            return fate == Fate::COMPLETED ? InMilliseconds(TimeStep(steps)) : NAN;
        });
    }
}

/// A scheduler reports an attempt all at once, before or after the moments that it tells of.
Time
Recorder::WhenWas(AccessEvent event, const DelayAccount& account) const
{
    const Service& service = account.last;
    switch (event)
    {
    case AccessEvent::MSG1:
        return m_origin + m_slot * service.msg1;
    case AccessEvent::PAYLOAD:
        return m_origin + m_slot * service.payload;
    case AccessEvent::RESPONSE:
    case AccessEvent::GRANTED:
    case AccessEvent::FELL_BACK:
        return m_origin + m_slot * service.response;
    case AccessEvent::MSG3:
        return m_origin + m_slot * service.msg3;
    case AccessEvent::MSG4:
        return m_origin + m_slot * service.msg4;
    case AccessEvent::COLLIDED:
    case AccessEvent::UNDETECTED:
    case AccessEvent::NO_GRANT:
    case AccessEvent::HARQ_FAILED:
        return TimeStep(account.until);
    default:
        return Simulator::Now();
    }
}

void
Recorder::RecordEvent(const Request& request, AccessEvent event, RrcState rrc)
{
    const Time time =
        (request.account ? WhenWas(event, *request.account) : Simulator::Now()) - m_origin;
    m_events.rows.push_back({
        .timeMs = InMilliseconds(time),
        .slot = Div(time, m_slot),
        .user = static_cast<int32_t>(request.user),
        .trxp = request.Trxp(),
        .beam = BeamOf(request),
        .preambles = static_cast<int16_t>(request.preambles),
        .event = static_cast<int8_t>(event),
        .rrc = static_cast<int8_t>(rrc),
        .eligible = request.eligible,
    });
}

void
Recorder::HandOver()
{
    m_ends.HandOver();
    m_events.HandOver();
    if (m_parts)
    {
        m_parts->HandOver();
    }
}

} // namespace ns3
