// TRxP selection on the fast access model, with every choice made by a Python agent.

#include "../bridge/python-controller.h"
#include "../bridge/python-selector.h"
#include "../bridge/recorder.h"

#include <ns3/simulator.h>

using namespace ns3;

int
main(int argc, char** argv)
{
    // Unlike the default, it allocates nothing for an event. The order of events is the same.
    Simulator::SetScheduler(ObjectFactory("ns3::PriorityQueueScheduler"));

    std::string features;
    bool traceEvents = false;
    bool askUsers = true;
    Time controlPeriod;
    CommandLine commandLine;
    commandLine.AddValue("features", "What the agent observes, with commas between", features);
    commandLine.AddValue("events", "Whether to record every event", traceEvents);
    commandLine.AddValue("ask-users", "If not, each takes the strongest TRxP", askUsers);
    commandLine.AddValue("control-period", "How often the cells decide, if they do", controlPeriod);
    const auto users = CreateObject<RachUsers>();
    Environment environment(commandLine, argc, argv, users);

    ns3bridge::Agent agent;
    const auto selector = CreateObject<PythonSelector>(agent, environment, features);
    Recorder recorder(agent, environment);
    if (askUsers)
    {
        users->SetSelector(selector);
        users->TraceConnectWithoutContext(
            "End",
            MakeCallback(&PythonSelector::Settle, PeekPointer(selector)));
    }
    std::optional<PythonController> controller;
    if (!controlPeriod.IsZero())
    {
        controller.emplace(agent, environment, controlPeriod);
        users->TraceConnectWithoutContext("End",
                                          MakeCallback(&PythonController::CountEnd, &*controller));
    }
    users->TraceConnectWithoutContext("End", MakeCallback(&Recorder::RecordEnd, &recorder));
    if (traceEvents)
    {
        users->TraceConnectWithoutContext("Event", MakeCallback(&Recorder::RecordEvent, &recorder));
    }

    while (agent.NextEpisode())
    {
        selector->StartEpisode();
        recorder.StartEpisode();
        environment.StartEpisode(agent.Seed());
        if (controller)
        {
            controller->StartEpisode();
        }
        Simulator::Run();
        recorder.HandOver();
        agent.EndEpisode(ns3bridge::Ending::TERMINATED);
    }
    Simulator::Destroy();
}
