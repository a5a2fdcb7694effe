// A scenario in one C++ file: an agent sets a sender's rate on a link whose capacity wanders.
//
//     ns3bridge compile examples/rate_control.cc
//     python examples/rate_control.py ./rate_control
#include <ns3/core-module.h>
#include <ns3/network-module.h>
#include <ns3/point-to-point-module.h>
#include <ns3bridge/episodes.h>

using namespace ns3;

constexpr uint32_t PACKET_BYTES = 1250;
constexpr double PACKET_MEGABITS = PACKET_BYTES * 8e-6;
constexpr double INTERVAL_S = 0.1;
constexpr uint16_t PROTOCOL_IPV4 = 0x0800;

int
main(int argc, char** argv)
{
    uint32_t intervals = 100;
    CommandLine commandLine;
    commandLine.AddValue("intervals", "Decisions in an episode", intervals);
    commandLine.Parse(argc, argv);

    // Declared once: Python learns the names, types and limits from here.
    ns3bridge::Agent agent;
    auto& state = agent.AddTable("state");
    auto queued = state.AddColumn<int32_t>("queued_packets", {0, 100});
    auto delivered = state.AddColumn<float>("delivered_mbps", {0, 20});
    auto reward = state.AddColumn<float>("reward");
    auto rate = agent.AddActions(state).AddColumn<float>("rate_mbps", {0, 20});

    ns3bridge::ServeEpisodes(agent, [&] {
        const NetDeviceContainer devices = PointToPointHelper().Install(NodeContainer(2));
        const auto sender = DynamicCast<PointToPointNetDevice>(devices.Get(0));
        const auto random = CreateObject<UniformRandomVariable>();
        double capacityMbps = 6;
        uint32_t received = 0;
        devices.Get(1)->SetReceiveCallback([&](auto...) { return ++received > 0; });

        const auto report = [&] {
            const size_t row = state.AddRow();
            queued[row] = sender->GetQueue()->GetNPackets();
            delivered[row] = std::exchange(received, 0) * PACKET_MEGABITS / INTERVAL_S;
            reward[row] = delivered[row] - 0.05F * queued[row];
        };
        const auto decide = [&] {
            report();
            if (!agent.Exchange())
            {
                return Simulator::Stop();
            }
            capacityMbps = std::clamp(capacityMbps + random->GetValue(-1, 1), 2.0, 10.0);
            sender->SetDataRate(DataRate(capacityMbps * 1e6));
            const int packets = std::lround(rate[0] * INTERVAL_S / PACKET_MEGABITS);
            for (int packet = 0; packet < packets; ++packet)
            {
                Simulator::Schedule(Seconds(INTERVAL_S * packet / packets), [&] {
                    sender->Send(Create<Packet>(PACKET_BYTES),
                                 sender->GetBroadcast(),
                                 PROTOCOL_IPV4);
                });
            }
        };
        for (uint32_t interval = 0; interval < intervals; ++interval)
        {
            Simulator::Schedule(Seconds(interval * INTERVAL_S), decide);
        }
        Simulator::Schedule(Seconds(intervals * INTERVAL_S), report); // the last observation
        Simulator::Run();                                             // until no event is left
    });
}
