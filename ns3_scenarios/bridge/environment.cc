#include "environment.h"

#include <ns3/attribute-list.h>
#include <ns3/constant-position-mobility-model.h>
#include <ns3/rach-helper.h>
#include <ns3/rng-seed-manager.h>

namespace ns3
{

namespace
{

/// "kind:1,2,3:" and then attributes, as "PowerDbm=30|State=on". Without the first word, one that
/// starts with a negative number would read as an option.
std::pair<std::vector<double>, std::map<std::string, std::string>>
ParseDescription(const std::string& description)
{
    const size_t start = description.find(':') + 1;
    const size_t end = description.rfind(':');
    std::map<std::string, std::string> attributes;
    std::istringstream list(description.substr(end + 1));
    for (std::string name, value; getline(list, name, '=') && getline(list, value, '|');)
    {
        attributes[name] = value;
    }
    return {ParseNumbers(description.substr(start, end - start)), attributes};
}

Ptr<Node>
InstallSite(RachHelper& rach, const std::string& description)
{
    const auto [values, attributes] = ParseDescription(description);
    NS_ABORT_MSG_UNLESS(values.size() == 3, "a site is site:x,y,z:attributes, not " << description);
    const auto node = CreateObject<Node>();
    const auto mobility = CreateObject<ConstantPositionMobilityModel>();
    mobility->SetPosition({values[0], values[1], values[2]});
    node->AggregateObject(mobility);
    for (const auto& [name, value] : attributes)
    {
        rach.SetTrxpAttribute(name, StringValue(value));
    }
    rach.InstallTrxps(node);
    return node;
}

} // namespace

Environment::Environment(CommandLine& commandLine,
                         int argc,
                         char** argv,
                         Ptr<AccessUsers> procedure)
    : users(procedure)
{
    uint32_t count = 0;
    std::string recording;
    std::string links = "ns3::AkdenizLinkModel";
    std::string prach = "ns3::PeriodicPrachConfiguration";
    std::string scheduler = "ns3::WindowScheduler";
    commandLine.AddValue("users", "How many users there are", count);
    commandLine.AddValue("recording", "A file of arrivals or movement to replay", recording);
    commandLine.AddValue("links", "The type of the link model", links);
    commandLine.AddValue("prach", "The type of the PRACH configuration", prach);
    commandLine.AddValue("scheduler", "The type of each TRxP's scheduler", scheduler);
    commandLine.Parse(argc, argv);

    RachHelper rach;
    rach.SetLinkModel(links);
    rach.SetPrachConfiguration(prach);
    rach.SetScheduler(scheduler);
    std::vector<std::string> ownClasses;
    for (size_t index = 0; index < commandLine.GetNExtraNonOptions(); ++index)
    {
        const std::string description = commandLine.GetExtraNonOption(index);
        if (description.starts_with("class:"))
        {
            ownClasses.push_back(description);
        }
        else
        {
            trxpNodes.Add(InstallSite(rach, description));
        }
    }
    userNodes.Create(count);
    placement = CreateObject<PlacementHelper>();
    classes.push_back({0, count, CreateObject<BurstTraffic>(), CreateObject<Reward>()});
    if (!recording.empty())
    {
        replay = std::make_unique<Replay>(recording, classes[0].traffic->GetDuration());
    }
    if (replay && replay->HasMovement())
    {
        replay->InstallMovement(userNodes, placement->userHeightM);
    }
    else
    {
        placement->Install(userNodes);
    }
    rach.InstallUsers(userNodes, users);
    network = users->GetNetwork();
    nr = dynamic_cast<const NrPrachConfiguration*>(PeekPointer(network.prach));
    for (const std::string& description : ownClasses)
    {
        AddClass(description);
    }
    if (replay)
    {
        replay->AssignClasses(*users);
    }
}

/// "class:count:attributes" takes so many of the first users who have no class yet. Each attribute
/// is that of its RachParameters, unless "BurstTraffic." or "Reward." comes before it.
void
Environment::AddClass(const std::string& description)
{
    auto [values, attributes] = ParseDescription(description);
    const Class added{classes[0].first,
                      static_cast<uint32_t>(values.at(0)),
                      CreateObject<BurstTraffic>(),
                      CreateObject<Reward>()};
    std::erase_if(attributes, [&](const auto& attribute) {
        const auto& [name, value] = attribute;
        const size_t dot = name.find('.');
        if (dot != name.npos)
        {
            const auto owner = name.starts_with("Reward.") ? Ptr<Object>(added.reward)
                                                           : Ptr<Object>(added.traffic);
            owner->SetAttribute(name.substr(dot + 1), StringValue(value));
        }
        return dot != name.npos;
    });
    const uint8_t number = users->AddClass(attributes);
    for (uint32_t user = added.first; user < added.first + added.count; ++user)
    {
        users->SetClass(user, number);
    }
    classes[0].first += added.count;
    classes[0].count -= added.count;
    classes.push_back(added);
}

void
Environment::StartEpisode(uint64_t seed)
{
    // A stream of ns-3's generator has 2^51 runs. NS_GLOBAL_VALUE must not alter a replay.
    constexpr int RUN_BITS = 51;
    constexpr int64_t CLASS_STREAMS = 1 << 24; // past all that the users take
    RngSeedManager::SetSeed(1 + (seed >> RUN_BITS));
    RngSeedManager::SetRun(seed & ((uint64_t{1} << RUN_BITS) - 1));

    // Placement and traffic come first: link models take different numbers of streams.
    int64_t stream = placement->AssignStreams(0);
    stream += classes[0].traffic->AssignStreams(stream);
    users->AssignStreams(stream);
    stream = CLASS_STREAMS;
    for (const Class& own : std::span(classes).subspan(1))
    {
        stream += own.traffic->AssignStreams(stream);
    }

    placement->PlaceUsers();
    users->Reset();
    if (replay)
    {
        replay->Start(users, seed);
    }
    if (replay && replay->HasArrivals())
    {
        return;
    }
    for (const Class& own : classes)
    {
        own.traffic->Start(users, own.first, own.count);
    }
}

void
Environment::StopTraffic() const
{
    for (const Class& own : classes)
    {
        own.traffic->Stop();
    }
    if (replay)
    {
        replay->Stop();
    }
}

} // namespace ns3
