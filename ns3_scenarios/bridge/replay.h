#ifndef RACHLAB_REPLAY_H
#define RACHLAB_REPLAY_H

#include <ns3/access-users.h>
#include <ns3/npz-file.h>

#include <ns3/event-id.h>
#include <ns3/node-container.h>

namespace ns3
{

/**
 * Recorded arrivals and movement, from the arrays that Python made of the user's files.
 *
 * A long recording is cut into episodes. Odd seeds play the odd ones and even seeds the even ones,
 * so that training never meets a stretch that evaluation plays.
 */
class Replay
{
  public:
    struct Waypoint
    {
        int64_t timeNs;
        double x, y;
    };

    Replay(const std::string& path, const Time& duration);

    bool HasArrivals() const
    {
        return !m_arrivalNs.empty();
    }

    bool HasMovement() const
    {
        return !m_waypoints.empty();
    }

    /// Gives each node a mobility model that follows its waypoints.
    void InstallMovement(const NodeContainer& nodes, double heightM);
    /// Puts users into the classes that the recording names, if it does.
    void AssignClasses(AccessUsers& users) const;

    /// Plays this seed's episode from now.
    void Start(Ptr<AccessUsers> users, uint64_t seed);
    void Stop();

  private:
    void ScheduleArrivals();
    void Deliver();

    Time m_duration;
    std::vector<int64_t> m_episodes;  ///< which lengths of `m_duration` are worth playing
    std::vector<int64_t> m_arrivalNs; ///< in order
    std::vector<uint32_t> m_arriving;
    std::vector<int8_t> m_classOf;        ///< of each user, if the recording says
    std::vector<Waypoint> m_waypoints;    ///< by user, and then by time
    std::vector<int64_t> m_firstWaypoint; ///< of each user, and then their end

    Ptr<AccessUsers> m_users;
    Time m_origin; ///< where the recording's time 0 lies on the simulator's clock
    size_t m_next = 0;
    size_t m_end = 0;
    EventId m_delivery;
};

} // namespace ns3

#endif
