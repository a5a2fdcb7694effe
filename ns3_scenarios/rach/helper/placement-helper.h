#ifndef RACHLAB_PLACEMENT_HELPER_H
#define RACHLAB_PLACEMENT_HELPER_H

#include <ns3/node-container.h>
#include <ns3/radio-map.h>
#include <ns3/random-variable-stream.h>
#include <ns3/reflecting-mobility-model.h>

namespace ns3
{

/// Scatters users over a rectangle or a map's streets, each with a speed and a heading.
class PlacementHelper : public Object
{
  public:
    enum class Placement
    {
        UNIFORM,
        HOTSPOT
    };

    static TypeId GetTypeId();

    /// Gives each node a mobility model and places it, so assign the streams first.
    void Install(const NodeContainer& users);
    int64_t AssignStreams(int64_t stream);
    /// Places all of them afresh.
    void PlaceUsers();

    double widthM;
    double heightM;
    double userHeightM;

  private:
    void SetHotspotCentre(std::string metres);
    void SetSpeeds(std::string metresPerSecond);
    Vector DrawPosition();
    Vector DrawAnywhere(bool inHotspot);
    double DrawNear(double centre, double length);

    Placement m_placement;
    double m_hotspotShare;
    std::vector<double> m_hotspotCentre;
    double m_hotspotSigmaM;
    std::vector<double> m_speeds;
    std::string m_streetsPath;

    Ptr<RadioMap> m_streets;
    std::vector<Ptr<ReflectingMobilityModel>> m_users;
    Ptr<UniformRandomVariable> m_place = CreateObject<UniformRandomVariable>();
    Ptr<NormalRandomVariable> m_scatter = CreateObject<NormalRandomVariable>();
    Ptr<UniformRandomVariable> m_motion = CreateObject<UniformRandomVariable>();
};

} // namespace ns3

#endif
