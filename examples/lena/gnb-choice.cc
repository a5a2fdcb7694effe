// Users of 5G-LENA at 28 GHz choose a gNB in turn, and then share its downlink. Most of them crowd
// round one gNB. Build it in your own ns-3 tree, as docs/bridge.md says.
#include <ns3/antenna-module.h>
#include <ns3/applications-module.h>
#include <ns3/core-module.h>
#include <ns3/internet-module.h>
#include <ns3/mobility-module.h>
#include <ns3/nr-module.h>
#include <ns3bridge/episodes.h>

using namespace ns3;

constexpr uint32_t GNBS = 3;
constexpr double GNB_SPACING_M = 60;
constexpr double GNB_POWER_DBM = 30;
constexpr double CROWD_SHARE = 0.75;
constexpr double CROWD_RADIUS_M = 25;
constexpr uint16_t PORT = 9;

void
Place(Ptr<Node> node, const Vector& position)
{
    const auto place = CreateObject<ConstantPositionMobilityModel>();
    place->SetPosition(position);
    node->AggregateObject(place);
}

void
PlaceNodes(const NodeContainer& gnbs, const NodeContainer& ues)
{
    const auto random = CreateObject<UniformRandomVariable>();
    for (uint32_t i = 0; i < GNBS; ++i)
    {
        Place(gnbs.Get(i), {i * GNB_SPACING_M, 0, 10});
    }
    const double crowdX = random->GetInteger(0, GNBS - 1) * GNB_SPACING_M;
    for (uint32_t i = 0; i < ues.GetN(); ++i)
    {
        const double x = random->GetValue() < CROWD_SHARE
                             ? crowdX + random->GetValue(-CROWD_RADIUS_M, CROWD_RADIUS_M)
                             : random->GetValue(0, (GNBS - 1) * GNB_SPACING_M);
        Place(ues.Get(i), {x, random->GetValue(10, 40), 1.5});
    }
}

Ptr<NrHelper>
MakeHelper(Ptr<NrEpcHelper> core)
{
    const auto beams = CreateObject<IdealBeamformingHelper>();
    beams->SetAttribute("BeamformingMethod", TypeIdValue(DirectPathBeamforming::GetTypeId()));
    const auto nr = CreateObject<NrHelper>();
    nr->SetBeamformingHelper(beams);
    nr->SetEpcHelper(core);
    nr->SetGnbPhyAttribute("Numerology", UintegerValue(2));
    nr->SetGnbPhyAttribute("TxPower", DoubleValue(GNB_POWER_DBM));
    nr->SetGnbAntennaAttribute("NumRows", UintegerValue(2));
    nr->SetGnbAntennaAttribute("NumColumns", UintegerValue(8));
    nr->SetUeAntennaAttribute("NumRows", UintegerValue(1));
    nr->SetUeAntennaAttribute("NumColumns", UintegerValue(2));
    return nr;
}

/// Sends a user more than a cell can carry, from `start` on.
Ptr<PacketSink>
Flood(Ptr<Node> gateway, Ptr<Node> ue, Ipv4Address address, const Time& start)
{
    OnOffHelper source("ns3::UdpSocketFactory", InetSocketAddress(address, PORT));
    source.SetConstantRate(DataRate("100Mbps"), 1400);
    source.Install(gateway).Start(start);
    PacketSinkHelper sink("ns3::UdpSocketFactory", InetSocketAddress(Ipv4Address::GetAny(), PORT));
    return DynamicCast<PacketSink>(sink.Install(ue).Get(0));
}

int
main(int argc, char** argv)
{
    uint32_t users = 6;
    Time warmUp = MilliSeconds(30);
    Time measured = MilliSeconds(20);
    CommandLine commandLine;
    commandLine.AddValue("users", "They choose in turn", users);
    commandLine.AddValue("measured", "How long throughput is counted", measured);
    commandLine.Parse(argc, argv);

    ns3bridge::Agent agent;
    auto& requests = agent.AddTable("users");
    auto user = requests.AddColumn<int32_t>("user", {0, users - 1.0});
    auto signal = requests.AddArrayColumn<float>("signal", GNBS, {-100, -40});
    auto attached = requests.AddArrayColumn<int32_t>("attached", GNBS, {0, users - 1.0});
    auto choice = agent.AddActions(requests).AddColumn<int32_t>("gnb", {0, GNBS - 1});
    auto& outcomes = agent.AddTable("outcomes");
    auto whose = outcomes.AddColumn<int32_t>("user");
    auto mbps = outcomes.AddColumn<float>("mbps");
    auto reward = outcomes.AddColumn<float>("reward");

    ns3bridge::ServeEpisodes(agent, [&] {
        const NodeContainer gnbs(GNBS);
        const NodeContainer ues(users);
        PlaceNodes(gnbs, ues);
        const auto core = CreateObject<NrPointToPointEpcHelper>();
        const auto nr = MakeHelper(core);
        auto band = CcBwpCreator().CreateOperationBandContiguousCc({28e9, 20e6, 1});
        const auto channels = CreateObject<NrChannelHelper>();
        channels->ConfigureFactories("UMi", "Default", "ThreeGpp");
        channels->AssignChannelsToBands({band});
        const auto parts = CcBwpCreator::GetAllBwps({band});
        const NetDeviceContainer cells = nr->InstallGnbDevice(gnbs, parts);
        const NetDeviceContainer phones = nr->InstallUeDevice(ues, parts);
        nr->AssignStreams(phones, 1 + nr->AssignStreams(cells, 1));
        InternetStackHelper().Install(ues);
        const Ipv4InterfaceContainer addresses = core->AssignUeIpv4Address(phones);
        const auto loss = parts[0].get()->GetChannel()->GetPropagationLossModel();

        std::array<int32_t, GNBS> counts{};
        std::vector<Ptr<PacketSink>> sinks;
        for (uint32_t i = 0; i < users; ++i)
        {
            user[requests.AddRow()] = i;
            for (uint32_t gnb = 0; gnb < GNBS; ++gnb)
            {
                signal[0][gnb] = loss->CalcRxPower(GNB_POWER_DBM,
                                                   gnbs.Get(gnb)->GetObject<MobilityModel>(),
                                                   ues.Get(i)->GetObject<MobilityModel>());
                attached[0][gnb] = counts[gnb];
            }
            if (!agent.Exchange())
            {
                return;
            }
            ++counts[choice[0]];
            nr->AttachToGnb(phones.Get(i), cells.Get(choice[0]));
            sinks.push_back(Flood(core->GetPgwNode(), ues.Get(i), addresses.GetAddress(i), warmUp));
        }
        Simulator::Stop(warmUp + measured);
        Simulator::Run();
        for (uint32_t i = 0; i < users; ++i)
        {
            whose[outcomes.AddRow()] = i;
            mbps[i] = 8.0 * sinks[i]->GetTotalRx() / measured.GetMicroSeconds();
            reward[i] = std::log1p(mbps[i]); // proportional fairness
        }
        agent.EndEpisode(ns3bridge::Ending::TERMINATED);
    });
}
