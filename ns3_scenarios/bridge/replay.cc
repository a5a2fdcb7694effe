#include "replay.h"

#include <ns3/simulator.h>

#include <algorithm>
#include <cstring>

namespace ns3
{

namespace
{

/// The rows of an array, each as one item.
template <typename Item>
std::vector<Item>
ReadRows(const NpzFile& file, const std::string& name)
{
    const NpzFile::Array* array = file.Find(name);
    std::vector<Item> items(array ? array->shape.at(0) : 0);
    if (!items.empty())
    {
        std::memcpy(items.data(), array->data, items.size() * sizeof(Item));
    }
    return items;
}

/// Straight from each waypoint to the next. It rests before the first and after the last.
class TrackMobilityModel : public MobilityModel
{
  public:
    TrackMobilityModel(std::span<const Replay::Waypoint> track, const Time& origin, double heightM)
        : m_track(track),
          m_origin(origin),
          m_heightM(heightM)
    {
    }

  private:
    /// The waypoints before and after now, which are one and the same at rest.
    std::pair<const Replay::Waypoint&, const Replay::Waypoint&> GetLeg() const
    {
        const auto next = std::ranges::upper_bound(m_track, NowNs(), {}, &Replay::Waypoint::timeNs);
        return {next[next == m_track.begin() ? 0 : -1], next[next == m_track.end() ? -1 : 0]};
    }

    int64_t NowNs() const
    {
        return (Simulator::Now() - m_origin).GetNanoSeconds();
    }

    Vector DoGetPosition() const override
    {
        const auto [from, to] = GetLeg();
        const double share = static_cast<double>(NowNs() - from.timeNs) /
                             std::max<int64_t>(to.timeNs - from.timeNs, 1);
        return {from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share, m_heightM};
    }

    Vector DoGetVelocity() const override
    {
        const auto [from, to] = GetLeg();
        const double seconds = std::max<int64_t>(to.timeNs - from.timeNs, 1) / 1e9;
        return {(to.x - from.x) / seconds, (to.y - from.y) / seconds, 0};
    }

    void DoSetPosition(const Vector&) override
    {
        NS_FATAL_ERROR("a recorded track cannot be moved");
    }

    std::span<const Replay::Waypoint> m_track;
    const Time& m_origin;
    double m_heightM;
};

} // namespace

Replay::Replay(const std::string& path, const Time& duration)
    : m_duration(duration)
{
    const NpzFile file(path);
    m_episodes = ReadRows<int64_t>(file, "episodes");
    m_arrivalNs = ReadRows<int64_t>(file, "arrival_ns");
    m_arriving = ReadRows<uint32_t>(file, "arriving");
    m_classOf = ReadRows<int8_t>(file, "class_of");
    m_waypoints = ReadRows<Waypoint>(file, "waypoints");
    m_firstWaypoint = ReadRows<int64_t>(file, "first_waypoint");
}

void
Replay::InstallMovement(const NodeContainer& nodes, double heightM)
{
    for (uint32_t user = 0; user < nodes.GetN(); ++user)
    {
        const std::span track(m_waypoints.begin() + m_firstWaypoint.at(user),
                              m_waypoints.begin() + m_firstWaypoint.at(user + 1));
        nodes.Get(user)->AggregateObject(
            CreateObject<TrackMobilityModel>(track, m_origin, heightM));
    }
}

void
Replay::AssignClasses(AccessUsers& users) const
{
    for (uint32_t user = 0; user < m_classOf.size(); ++user)
    {
        users.SetClass(user, m_classOf[user]);
    }
}

void
Replay::Start(Ptr<AccessUsers> users, uint64_t seed)
{
    const uint64_t odd = m_episodes.size() > 1 ? seed % 2 : 0;
    const uint64_t choices = (m_episodes.size() + 1 - odd) / 2;
    const Time start = m_duration * m_episodes.at(seed / 2 % choices * 2 + odd);
    const auto countUntil = [this](const Time& time) {
        return std::ranges::upper_bound(m_arrivalNs, time.GetNanoSeconds()) - m_arrivalNs.begin();
    };
    m_users = users;
    m_origin = Simulator::Now() - start;
    m_next = start.IsZero() ? 0 : countUntil(start);
    m_end = countUntil(start + m_duration);
    ScheduleArrivals();
}

void
Replay::Stop()
{
    Simulator::Remove(m_delivery);
}

void
Replay::ScheduleArrivals()
{
    if (m_next < m_end)
    {
        const Time waking = m_origin + NanoSeconds(m_arrivalNs[m_next]);
        const Time slot = m_users->GetNetwork().prach->NextPrachSlot(waking);
        m_delivery = Simulator::Schedule(slot - Simulator::Now(), &Replay::Deliver, this);
    }
}

void
Replay::Deliver()
{
    const size_t first = m_next;
    const int64_t nowNs = (Simulator::Now() - m_origin).GetNanoSeconds();
    for (; m_next < m_end && m_arrivalNs[m_next] <= nowNs; ++m_next)
    {
        if (m_users->CountsFromWaking())
        {
            m_users->NoteWaking(m_arriving[m_next], m_origin + NanoSeconds(m_arrivalNs[m_next]));
        }
    }
    ScheduleArrivals();
    m_users->Activate(std::span(m_arriving).subspan(first, m_next - first));
}

} // namespace ns3
