#ifndef RACHLAB_RECORDER_H
#define RACHLAB_RECORDER_H

#include "environment.h"
#include "held-table.h"

namespace ns3
{

/// Keeps a record of each request and, if asked, of each event, for Python's tables.
class Recorder
{
  public:
    Recorder(ns3bridge::Agent& agent, const Environment& environment);

    /// Times are counted from now.
    void StartEpisode();
    void RecordEnd(const Request& request, Fate fate);
    void RecordEvent(const Request& request, AccessEvent event, RrcState rrc);
    /// Puts the records into the next message.
    void HandOver();

  private:
    struct End
    {
        double startMs, endMs, delayMs;
        int32_t user, trxp;
        float collisionShare, x, y, rsrpDbm, load, energyMj;
        int16_t preambles, collisions, candidates;
        int8_t fate, userClass;
    };

    /// Beside each End, where delays have accounts.
    struct Parts
    {
        std::array<double, DELAY_PART_NAMES.size()> ms;
        int16_t beam, place;
    };

    struct Event
    {
        double timeMs;
        int64_t slot;
        int32_t user, trxp;
        int16_t beam, preambles;
        int8_t event, rrc;
        bool eligible;
    };

    Time WhenWas(AccessEvent event, const DelayAccount& account) const;

    std::span<const UserClass> m_classes;
    Time m_origin;
    Time m_slot;
    HeldTable<End> m_ends;
    std::optional<HeldTable<Parts>> m_parts;
    HeldTable<Event> m_events;
};

} // namespace ns3

#endif
