#include "deployment-helper.h"

#include "../model/attribute-list.h"
#include "../model/streams.h"

#include <ns3/constant-position-mobility-model.h>
#include <ns3/object-factory.h>

#include <algorithm>
#include <numbers>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(DeploymentHelper);

TypeId
DeploymentHelper::GetTypeId()
{
    using D = DeploymentHelper;
    static TypeId id =
        AttributeList<D>("ns3::DeploymentHelper")
            .Add("AreaWidthM", &D::widthM, "The area along x")
            .Add("AreaHeightM", &D::heightM, "The area along y")
            .Add("Count", &D::m_count, "How many users")
            .AddChoice("Placement",
                       &D::m_placement,
                       "Where users start",
                       Placement::UNIFORM,
                       "uniform",
                       Placement::HOTSPOT,
                       "hotspot")
            .Add("HotspotShare", &D::m_hotspotShare, "The chance that a user is in the hotspot")
            .AddNumbers("HotspotCentreM", &D::SetHotspotCentre, "x,y")
            .Add("HotspotSigmaM", &D::m_hotspotSigmaM, "The hotspot's standard deviation")
            .AddNumbers("SpeedMps", &D::SetSpeeds, "slowest,fastest")
            .Add("HeightM", &D::m_userHeightM, "A user's antenna above the ground")
            .Id();
    return id;
}

void
DeploymentHelper::SetHotspotCentre(std::string metres)
{
    m_hotspotCentre = ParseNumbers(metres);
}

void
DeploymentHelper::SetSpeeds(std::string metresPerSecond)
{
    m_speeds = ParseNumbers(metresPerSecond);
}

void
DeploymentHelper::Install(const std::vector<std::string>& descriptions)
{
    for (const std::string& description : descriptions)
    {
        const std::vector<double> values = ParseNumbers(description);
        NS_ABORT_MSG_UNLESS(values.size() == 6,
                            "a site is x,y,z,power,gain,state: " << description);
        auto mobility = CreateObject<ConstantPositionMobilityModel>();
        mobility->SetPosition({values[0], values[1], values[2]});
        trxpNodes.Create(1);
        trxpNodes.Get(sites.size())->AggregateObject(mobility);
        sites.push_back({mobility, values[3], values[4], static_cast<Site::State>(values[5])});
    }
    const ObjectFactory factory("ns3::ReflectingMobilityModel",
                                "Width",
                                DoubleValue(widthM),
                                "Height",
                                DoubleValue(heightM));
    userNodes.Create(m_count);
    for (auto node = userNodes.Begin(); node != userNodes.End(); ++node)
    {
        (*node)->AggregateObject(users.emplace_back(factory.Create<MobilityModel>()));
    }
}

int64_t
DeploymentHelper::AssignStreams(int64_t stream)
{
    m_place = CreateOnStream(stream);
    m_scatter = CreateOnStream<NormalRandomVariable>(stream + 1);
    m_motion = CreateOnStream(stream + 2);
    return 3;
}

void
DeploymentHelper::PlaceUsers()
{
    for (const Ptr<MobilityModel>& user : users)
    {
        user->SetPosition(DrawPosition());
        const double speed = m_motion->GetValue(m_speeds.at(0), m_speeds.at(1));
        const double heading = m_motion->GetValue(0, 2 * std::numbers::pi);
        StaticCast<ReflectingMobilityModel>(user)->SetVelocity(
            {speed * std::cos(heading), speed * std::sin(heading), 0});
    }
}

Vector
DeploymentHelper::DrawPosition()
{
    if (m_placement == Placement::HOTSPOT && m_place->GetValue(0, 1) < m_hotspotShare)
    {
        const double variance = m_hotspotSigmaM * m_hotspotSigmaM;
        return {std::clamp(m_scatter->GetValue(m_hotspotCentre.at(0), variance), 0.0, widthM),
                std::clamp(m_scatter->GetValue(m_hotspotCentre.at(1), variance), 0.0, heightM),
                m_userHeightM};
    }
    return {m_place->GetValue(0, widthM), m_place->GetValue(0, heightM), m_userHeightM};
}

} // namespace ns3
