// ns-3's NTN loss and shadowing, in and out of line of sight, and the chance of the first. Each
// line of input is SURROUNDINGS GHZ ELEVATION_DEG RANGE_M. The terminal is on the equator and looks
// north.
#include <ns3/core-module.h>
#include <ns3/mobility-module.h>
#include <ns3/network-module.h>
#include <ns3/propagation-module.h>

using namespace ns3;

Ptr<MobilityModel>
At(const Vector& position)
{
    const auto place = CreateObject<GeocentricConstantPositionMobilityModel>();
    place->SetGeocentricPosition(position);
    CreateObject<Node>()->AggregateObject(place);
    return place;
}

int
main()
{
    constexpr double RADIUS_M = GeographicPositions::EARTH_SPHERE_RADIUS;
    constexpr int DRAWS = 400;
    std::string kind;
    for (double ghz, degrees, rangeM; std::cin >> kind >> ghz >> degrees >> rangeM;)
    {
        const double angle = degrees * M_PI / 180;
        const auto terminal = At({RADIUS_M, 0, 0});
        const auto satellite = At({RADIUS_M + rangeM * sin(angle), 0, rangeM * cos(angle)});
        ObjectFactory losses("ns3::ThreeGppNTN" + kind + "PropagationLossModel");
        losses.Set("Frequency", DoubleValue(ghz * 1e9));
        const Ptr<ChannelConditionModel> conditions[] = {
            CreateObject<AlwaysLosChannelConditionModel>(),
            CreateObject<NeverLosChannelConditionModel>()};
        for (const auto& condition : conditions)
        {
            const auto draw = [&](bool shadowed) {
                losses.Set("ShadowingEnabled", BooleanValue(shadowed));
                const auto model = losses.Create<ThreeGppPropagationLossModel>();
                model->SetChannelConditionModel(condition);
                return -model->CalcRxPower(0, terminal, satellite);
            };
            const double mean = draw(false);
            double squares = 0;
            for (int i = 0; i < DRAWS; ++i)
            {
                squares += std::pow(draw(true) - mean, 2);
            }
            std::cout << mean << ' ' << std::sqrt(squares / DRAWS) << ' ';
        }
        int clear = 0;
        ObjectFactory sights("ns3::ThreeGppNTN" + kind + "ChannelConditionModel");
        for (int i = 0; i < DRAWS; ++i)
        {
            const auto model = sights.Create<ChannelConditionModel>();
            clear += model->GetChannelCondition(terminal, satellite)->IsLos();
        }
        std::cout << 1.0 * clear / DRAWS << '\n';
    }
}
