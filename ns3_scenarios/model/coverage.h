#ifndef RACHLAB_COVERAGE_H
#define RACHLAB_COVERAGE_H

#include "akdeniz-propagation-loss-model.h"
#include "request.h"

#include <ns3/object.h>

#include <unordered_map>
#include <vector>

namespace ns3
{

/// A TRxP's place and radio.
struct Site
{
    enum class State
    {
        ON,
        OFF,
        DEAF ///< broadcasts, but detects no preamble
    };

    Ptr<MobilityModel> mobility;
    double powerDbm;
    double antennaGainDb;
    State state;
};

/**
 * Which TRxPs a user sees, and how well (Bekele and Choi, Eq. 9).
 *
 * With at most MaxCandidates TRxPs, slot i is TRxP i. With more, the slots hold the strongest
 * visible ones in falling order, so that a decision's size does not grow with the network.
 */
class Coverage : public Object
{
  public:
    enum class Model
    {
        AKDENIZ,
        IDEAL,
        THREE_GPP_UMI,
        THREE_GPP_UMA
    };

    static TypeId GetTypeId();

    void SetSites(std::vector<Site> sites);

    const std::vector<Site>& GetSites() const
    {
        return m_sites;
    }

    uint32_t GetSlots() const
    {
        return std::min<uint32_t>(m_sites.size(), m_maxCandidates);
    }

    double GetRsrpMinDbm() const
    {
        return m_rsrpMinDbm;
    }

    /// Null for the ideal channel.
    Ptr<PropagationLossModel> GetLossModel() const
    {
        return m_loss;
    }

    /// Makes a new channel, which knows nothing of the last.
    int64_t AssignStreams(int64_t stream);

    /// Fills in the request's position, `visible`, and its GetSlots() candidates.
    void Measure(const Ptr<MobilityModel>& user, Request& request);

    /// What Measure will read of this user, if anything yet, for a caller to prefetch.
    const void* GetUserEnd(uint32_t user) const
    {
        return user < m_userEnds.size() ? m_userEnds[user] : nullptr;
    }

  private:
    using End = AkdenizPropagationLossModel::End;

    const End& LocateUser(const Ptr<MobilityModel>& user, uint32_t index);
    void Consider(uint32_t trxp, float lossDb);
    const std::vector<uint32_t>& SitesInReach(const AkdenizPropagationLossModel::Point& point);

    Model m_model;
    double m_frequencyGhz;
    uint32_t m_subcarriers;
    double m_rsrpMinDbm;
    double m_redrawDistanceM;
    uint32_t m_maxCandidates;
    double m_userGainDb;

    std::vector<Site> m_sites;
    std::vector<uint32_t> m_transmitting;
    double m_spreadDb = 0; ///< from the whole power to that of one subcarrier
    Ptr<PropagationLossModel> m_loss;
    Ptr<AkdenizPropagationLossModel> m_akdeniz;
    std::vector<End> m_siteEnds;
    std::vector<End*> m_userEnds; ///< into the model's own table, to spare its look-up
    std::unordered_map<uint64_t, std::vector<uint32_t>> m_inReachOfCell;
    std::vector<Candidate> m_visible;
};

} // namespace ns3

#endif
