// TRxP selection on ns-3's own LTE stack. It serves one episode, and the bridge starts it again.

#include "../bridge/python-selector.h"
#include "../bridge/recorder.h"
#include "../lte/lte-users.h"

#include <ns3/simulator.h>

using namespace ns3;

int
main(int argc, char** argv)
{
    std::string features;
    CommandLine commandLine;
    commandLine.AddValue("features", "What the agent observes, with commas between", features);
    const auto users = CreateObject<LteUsers>();
    Environment environment(commandLine, argc, argv, users);

    ns3bridge::Agent agent;
    const auto selector = CreateObject<PythonSelector>(agent, environment, features);
    Recorder recorder(agent, environment);
    HeldTable<LteUsers::Download> downloads(agent, "downloads");
    downloads.Column("download_ms", &LteUsers::Download::durationMs)
        .Column("downloaded_bytes", &LteUsers::Download::bytes);
    if (!agent.NextEpisode())
    {
        return 0;
    }

    const auto network = CreateObject<LteNetwork>();
    network->Install(environment);
    users->Attach(network);
    users->SetSelector(selector);
    users->TraceConnectWithoutContext("End",
                                      MakeCallback(&PythonSelector::Settle, PeekPointer(selector)));
    users->TraceConnectWithoutContext("End", MakeCallback(&Recorder::RecordEnd, &recorder));

    // The cells admit nobody in their first frame, and send their one SIB2 in the second.
    // Occasions then fall just before a subframe, so that a preamble makes it into that one.
    Simulator::Stop(MilliSeconds(20) - NanoSeconds(1));
    Simulator::Run();

    selector->StartEpisode();
    recorder.StartEpisode();
    environment.StartEpisode(agent.Seed());
    users->Play(environment.classes[0].traffic->GetDuration());
    recorder.HandOver();
    downloads.rows = std::move(users->downloads);
    downloads.HandOver();
    agent.EndEpisode(ns3bridge::Ending::TERMINATED);
    Simulator::Destroy();
}
