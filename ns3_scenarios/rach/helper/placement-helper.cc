#include "placement-helper.h"

#include <ns3/attribute-list.h>
#include <ns3/object-factory.h>
#include <ns3/streams.h>
#include <ns3/street-mobility-model.h>

#include <cmath>
#include <numbers>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(PlacementHelper);

TypeId
PlacementHelper::GetTypeId()
{
    using P = PlacementHelper;
    static TypeId id =
        AttributeList<P>("ns3::PlacementHelper")
            .Add("AreaWidthM", &P::widthM, 250, "The area along x")
            .Add("AreaHeightM", &P::heightM, 250, "The area along y")
            .AddChoice("Placement",
                       &P::m_placement,
                       "Where users start",
                       Placement::UNIFORM,
                       "uniform",
                       Placement::HOTSPOT,
                       "hotspot")
            .Add("HotspotShare", &P::m_hotspotShare, 0, "The chance that a user is in the hotspot")
            .AddNumbers("HotspotCentreM", &P::SetHotspotCentre, "0,0", "x,y")
            .Add("HotspotSigmaM", &P::m_hotspotSigmaM, 30, "The hotspot's standard deviation")
            .AddNumbers("SpeedMps", &P::SetSpeeds, "1,15", "slowest,fastest")
            .Add("HeightM", &P::userHeightM, 1.5, "A user's antenna above the ground")
            .Add("Streets", &P::m_streetsPath, "", "A radio map, to whose streets users keep")
            .Id();
    return id;
}

void
PlacementHelper::SetHotspotCentre(std::string metres)
{
    m_hotspotCentre = ParseNumbers(metres);
}

void
PlacementHelper::SetSpeeds(std::string metresPerSecond)
{
    m_speeds = ParseNumbers(metresPerSecond);
}

void
PlacementHelper::Install(const NodeContainer& users)
{
    m_streets = m_streetsPath.empty() ? nullptr : Create<RadioMap>(m_streetsPath);
    const ObjectFactory factory(m_streets ? "ns3::StreetMobilityModel"
                                          : "ns3::ReflectingMobilityModel",
                                "Width",
                                DoubleValue(widthM),
                                "Height",
                                DoubleValue(heightM));
    for (auto node = users.Begin(); node != users.End(); ++node)
    {
        (*node)->AggregateObject(m_users.emplace_back(factory.Create<ReflectingMobilityModel>()));
        if (m_streets)
        {
            StaticCast<StreetMobilityModel>(m_users.back())->SetStreets(m_streets);
        }
    }
    PlaceUsers();
}

int64_t
PlacementHelper::AssignStreams(int64_t stream)
{
    m_place->SetStream(stream);
    m_scatter = CreateOnStream<NormalRandomVariable>(stream + 1);
    m_motion->SetStream(stream + 2);
    return 3;
}

void
PlacementHelper::PlaceUsers()
{
    for (const auto& user : m_users)
    {
        user->SetPosition(DrawPosition());
        const double speed = m_motion->GetValue(m_speeds.at(0), m_speeds.at(1));
        const double heading = m_motion->GetValue(0, 2 * std::numbers::pi);
        user->SetVelocity({speed * std::cos(heading), speed * std::sin(heading), 0});
    }
}

Vector
PlacementHelper::DrawPosition()
{
    constexpr int MAX_DRAWS = 1'000'000;
    const bool inHotspot =
        m_placement == Placement::HOTSPOT && m_place->GetValue(0, 1) < m_hotspotShare;
    for (int draws = 0; draws < MAX_DRAWS; ++draws)
    {
        const Vector position = DrawAnywhere(inHotspot);
        if (!m_streets || m_streets->IsStreet(position))
        {
            return position;
        }
    }
    NS_FATAL_ERROR("there is no street " << (inHotspot ? "near the hotspot" : "in the area"));
}

Vector
PlacementHelper::DrawAnywhere(bool inHotspot)
{
    if (inHotspot)
    {
        return {DrawNear(m_hotspotCentre.at(0), widthM),
                DrawNear(m_hotspotCentre.at(1), heightM),
                userHeightM};
    }
    return {m_place->GetValue(0, widthM), m_place->GetValue(0, heightM), userHeightM};
}

/// A normal law cut to 0 to `length`. Whatever its width, a draw is kept one time in three or more.
double
PlacementHelper::DrawNear(double centre, double length)
{
    NS_ABORT_MSG_IF(centre < 0 || centre > length, "the hotspot's centre is outside the area");
    while (m_hotspotSigmaM < length)
    {
        const double draw = centre + m_hotspotSigmaM * m_scatter->GetValue(0, 1);
        if (draw >= 0 && draw <= length)
        {
            return draw;
        }
    }
    // Most draws of a wider law would fall outside, so uniform ones are thinned to its density.
    while (true)
    {
        const double draw = m_place->GetValue(0, length);
        const double sigmas = (draw - centre) / m_hotspotSigmaM;
        if (m_place->GetValue(0, 1) < std::exp(-sigmas * sigmas / 2))
        {
            return draw;
        }
    }
}

} // namespace ns3
