// Plays an ns-2 movement file with ns-3's reader, and writes each change of course as four doubles:
// the node, the time in seconds, x and y. Between them, a node moves in a straight line.

#include <ns3/command-line.h>
#include <ns3/mobility-model.h>
#include <ns3/node-container.h>
#include <ns3/ns2-mobility-helper.h>
#include <ns3/simulator.h>

#include <iostream>

using namespace ns3;

namespace
{

void
WriteWaypoint(Ptr<const MobilityModel> model)
{
    const Vector position = model->GetPosition();
    const double node = model->GetObject<Node>()->GetId();
    const double row[] = {node, Simulator::Now().GetSeconds(), position.x, position.y};
    std::cout.write(reinterpret_cast<const char*>(row), sizeof row);
}

} // namespace

int
main(int argc, char** argv)
{
    std::string file;
    uint32_t count = 0;
    CommandLine commandLine;
    commandLine.AddValue("file", "The movement file", file);
    commandLine.AddValue("nodes", "How many nodes it has", count);
    commandLine.Parse(argc, argv);

    const NodeContainer nodes(count);
    Ns2MobilityHelper(file).Install();
    for (auto node = nodes.Begin(); node != nodes.End(); ++node)
    {
        if (const auto model = (*node)->GetObject<MobilityModel>())
        {
            WriteWaypoint(model);
            model->TraceConnectWithoutContext("CourseChange", MakeCallback(&WriteWaypoint));
        }
    }
    Simulator::Run();
}
