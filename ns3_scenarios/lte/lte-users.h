#ifndef RACHLAB_LTE_USERS_H
#define RACHLAB_LTE_USERS_H

#include "../model/trxp-selector.h"
#include "lte-handset.h"

#include <ns3/spectrum-signal-parameters.h>
#include <ns3/traced-callback.h>

#include <deque>
#include <map>

namespace ns3
{

/// Takes each request through selection, LTE's access and a download, and then back to idle.
class LteUsers
{
  public:
    /// What a request got once it had connected.
    struct Download
    {
        double durationMs = NAN; ///< from the connection to the last byte, or to the release
        uint32_t bytes = 0;
    };

    LteUsers(Environment& environment, LteNetwork& network, TrxpSelector& selector);
    LteUsers(const LteUsers&) = delete;
    LteUsers& operator=(const LteUsers&) = delete;

    /// Draws an episode and plays it to its end. The stack cannot be reset for a second one.
    void Play(uint64_t seed);

    TracedCallback<const Request&, Fate> endTrace; ///< fires exactly once for each activation
    std::vector<Download> downloads;               ///< one for each firing of endTrace

  private:
    struct User
    {
        Request request;
        std::vector<Candidate> candidates;
        bool accessing = false;
        std::optional<size_t> download; ///< the one under way
        Time connected;
        EventId release;
    };

    void Activate(std::span<const uint32_t> users);
    bool Begin(uint32_t index);
    void Advance(uint32_t index);
    void End(const Request& request, Fate fate);
    void EndAccess(User& user, Fate fate);
    void StopIfOver();

    void Overhear(Ptr<SpectrumSignalParameters> signal);
    void CountCollisions();

    void StartDownload(uint32_t index);
    void SetUpBearer(uint64_t imsi, uint16_t cellId, uint16_t rnti);
    void SendPayload(uint64_t imsi, uint16_t cellId, uint16_t rnti);
    void Receive(uint32_t index, uint32_t bytes);
    void EndDownload(uint32_t index);

    Environment& m_environment;
    LteNetwork& m_network;
    TrxpSelector& m_selector;
    std::vector<User> m_users;
    std::deque<LteHandset> m_handsets;
    std::vector<TrxpStatus> m_status;
    std::map<std::pair<uint16_t, uint32_t>, std::vector<Request*>> m_senders; ///< by cell, preamble
    bool m_trafficOver = false;
};

} // namespace ns3

#endif
