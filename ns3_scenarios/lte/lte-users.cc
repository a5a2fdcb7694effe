#include "lte-users.h"

#include <ns3/lte-control-messages.h>
#include <ns3/lte-enb-rrc.h>
#include <ns3/lte-spectrum-signal-parameters.h>
#include <ns3/uinteger.h>

#include <algorithm>

namespace ns3
{

namespace
{
constexpr uint32_t PACKET_BYTES = 1500;
constexpr uint8_t BEARER_ID = 1;
} // namespace

LteUsers::LteUsers(Environment& environment, LteNetwork& network, TrxpSelector& selector)
    : m_environment(environment),
      m_network(network),
      m_selector(selector),
      m_users(network.userDevices.GetN()),
      m_status(network.cells.size())
{
    for (uint32_t index = 0; index < m_users.size(); ++index)
    {
        LteHandset& handset = m_handsets.emplace_back(network, *environment.parameters, index);
        handset.onConnected = [this, index] { StartDownload(index); };
        handset.onData = [this, index](uint32_t bytes) { Receive(index, bytes); };
        handset.onIdle = [this, index] { Advance(index); };
    }
    for (const LteNetwork::Cell& cell : network.cells)
    {
        const Ptr<LteEnbRrc> rrc = cell.device->GetRrc();
        rrc->TraceConnectWithoutContext("ConnectionEstablished",
                                        MakeCallback(&LteUsers::SetUpBearer, this));
        rrc->TraceConnectWithoutContext("ConnectionReconfiguration",
                                        MakeCallback(&LteUsers::SendPayload, this));
        cell.uplink->TraceConnectWithoutContext("TxSigParams",
                                                MakeCallback(&LteUsers::Overhear, this));
    }
}

void
LteUsers::Play(uint64_t seed)
{
    m_network.AssignStreams(m_environment.Draw(seed));
    const Time& period = m_environment.parameters->occasionPeriod;
    m_environment.traffic->Start(m_users.size(), period, [this](auto users) { Activate(users); });

    UintegerValue occasions;
    m_environment.traffic->GetAttribute("Occasions", occasions);
    Simulator::Schedule(period * (occasions.Get() + 1), [this] {
        m_trafficOver = true;
        StopIfOver();
    });
    Simulator::Run();
}

void
LteUsers::Activate(std::span<const uint32_t> users)
{
    std::vector<Request*> selecting;
    for (uint32_t index : users)
    {
        if (Begin(index))
        {
            selecting.push_back(&m_users[index].request);
        }
    }
    if (!selecting.empty() && !m_selector.Select(selecting, m_status))
    {
        Simulator::Stop();
        return;
    }
    for (const Request* request : selecting)
    {
        NS_ABORT_MSG_IF(request->Trxp() == NO_TRXP,
                        "user " << request->user << " was sent to a TRxP that it cannot see");
        ++m_status[request->Trxp()].backlog;
        EndDownload(request->user);
        Advance(request->user);
    }
}

/// @return whether the user has a cell to choose
bool
LteUsers::Begin(uint32_t index)
{
    std::vector<Candidate> candidates(m_environment.coverage->GetSlots());
    Request request{.user = index, .start = Simulator::Now(), .candidates = candidates};
    m_environment.coverage->Measure(m_environment.deployment->users[index], request);
    User& user = m_users[index];
    if (user.accessing || request.visible == 0)
    {
        End(request, user.accessing ? Fate::BUSY : Fate::NO_COVERAGE);
        return false;
    }
    user.candidates = std::move(candidates); // the request's span stays valid
    user.request = request;
    user.request.eligible = user.accessing = true;
    return true;
}

/// Starts whatever comes next for a user whose radio has become free.
void
LteUsers::Advance(uint32_t index)
{
    User& user = m_users[index];
    const Request& request = user.request;
    const uint32_t attemptsLeft = m_environment.parameters->maxAttempts - request.preambles;
    if (user.accessing && attemptsLeft == 0)
    {
        EndAccess(user, Fate::OUT_OF_ATTEMPTS);
    }
    if (user.accessing && m_handsets[index].IsIdle())
    {
        m_handsets[index].Connect(request.candidates[request.slot], attemptsLeft);
    }
    StopIfOver();
}

void
LteUsers::End(const Request& request, Fate fate)
{
    downloads.emplace_back();
    endTrace(request, fate);
}

void
LteUsers::EndAccess(User& user, Fate fate)
{
    user.accessing = false;
    --m_status[user.request.Trxp()].backlog;
    End(user.request, fate);
}

void
LteUsers::StopIfOver()
{
    if (m_trafficOver && std::ranges::all_of(m_handsets, &LteHandset::IsIdle))
    {
        Simulator::Stop();
    }
}

/// The stack has no trace source for preambles, so they are counted on the air.
void
LteUsers::Overhear(Ptr<SpectrumSignalParameters> signal)
{
    const auto frame = DynamicCast<LteSpectrumSignalParametersDataFrame>(signal);
    if (!frame)
    {
        return;
    }
    for (const Ptr<LteControlMessage>& message : frame->ctrlMsgList)
    {
        if (message->GetMessageType() != LteControlMessage::RACH_PREAMBLE)
        {
            continue;
        }
        if (m_senders.empty())
        {
            Simulator::Schedule(TimeStep(1), &LteUsers::CountCollisions, this);
        }
        const uint64_t imsi = DynamicCast<LteUeNetDevice>(frame->txPhy->GetDevice())->GetImsi();
        Request& request = m_users[imsi - 1].request;
        ++request.preambles;
        const uint32_t preamble = DynamicCast<RachPreambleLteControlMessage>(message)->GetRapId();
        m_senders[{frame->cellId, preamble}].push_back(&request);
    }
}

void
LteUsers::CountCollisions()
{
    for (const auto& [preamble, senders] : std::exchange(m_senders, {}))
    {
        const bool collided = senders.size() > 1;
        for (Request* request : senders)
        {
            request->collisions += collided;
            request->collisionShare += collided ? 1.F / senders.size() : 0;
        }
    }
}

void
LteUsers::StartDownload(uint32_t index)
{
    User& user = m_users[index];
    user.download = downloads.size();
    user.connected = Simulator::Now();
    user.release = Simulator::Schedule(m_environment.parameters->connected,
                                       &LteUsers::EndDownload,
                                       this,
                                       index);
    EndAccess(user, Fate::COMPLETED);
}

void
LteUsers::SetUpBearer(uint64_t, uint16_t cellId, uint16_t rnti)
{
    const EpsBearer bestEffort(EpsBearer::NGBR_VIDEO_TCP_DEFAULT);
    m_network.cells[cellId - 1].device->GetRrc()->GetS1SapUser()->DataRadioBearerSetupRequest(
        {rnti, bestEffort, BEARER_ID, 0, {}});
}

void
LteUsers::SendPayload(uint64_t, uint16_t cellId, uint16_t rnti)
{
    const Ptr<UeManager> context = m_network.cells[cellId - 1].device->GetRrc()->GetUeManager(rnti);
    for (uint32_t sent = 0; sent < m_network.payloadBytes; sent += PACKET_BYTES)
    {
        context->SendData(BEARER_ID,
                          Create<Packet>(std::min(PACKET_BYTES, m_network.payloadBytes - sent)));
    }
}

void
LteUsers::Receive(uint32_t index, uint32_t bytes)
{
    const std::optional<size_t>& download = m_users[index].download;
    if (download && (downloads[*download].bytes += bytes) == m_network.payloadBytes)
    {
        EndDownload(index);
    }
}

void
LteUsers::EndDownload(uint32_t index)
{
    User& user = m_users[index];
    if (const auto download = std::exchange(user.download, std::nullopt))
    {
        downloads[*download].durationMs = InMilliseconds(Simulator::Now() - user.connected);
        user.release.Cancel();
        m_handsets[index].Leave();
    }
}

} // namespace ns3
