#include "coverage.h"

#include "attribute-list.h"

#include <ns3/object-factory.h>
#include <ns3/three-gpp-propagation-loss-model.h>

#include <algorithm>
#include <cmath>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(Coverage);

TypeId
Coverage::GetTypeId()
{
    static TypeId id =
        AttributeList<Coverage>("ns3::Coverage")
            .AddChoice("Model",
                       &Coverage::m_model,
                       "The channel",
                       Model::AKDENIZ,
                       "akdeniz",
                       Model::IDEAL,
                       "ideal",
                       Model::THREE_GPP_UMI,
                       "3gpp-umi",
                       Model::THREE_GPP_UMA,
                       "3gpp-uma")
            .Add("FrequencyGhz", &Coverage::m_frequencyGhz, "The carrier")
            .Add("Subcarriers", &Coverage::m_subcarriers, "How many share a TRxP's power")
            .Add("RsrpMinDbm", &Coverage::m_rsrpMinDbm, "A TRxP is visible above this")
            .Add("RedrawDistanceM", &Coverage::m_redrawDistanceM, "How far an Akdeniz link holds")
            .Add("MaxCandidates", &Coverage::m_maxCandidates, "The most that a user chooses among")
            .Add("AntennaGainDb", &Coverage::m_userGainDb, "A user's antenna gain")
            .Id();
    return id;
}

void
Coverage::SetSites(std::vector<Site> sites)
{
    m_sites = std::move(sites);
    m_inReachOfCell.clear();
    m_transmitting.clear();
    for (uint32_t trxp = 0; trxp < m_sites.size(); ++trxp)
    {
        if (m_sites[trxp].state != Site::State::OFF)
        {
            m_transmitting.push_back(trxp);
        }
    }
}

int64_t
Coverage::AssignStreams(int64_t stream)
{
    m_spreadDb = 10 * std::log10(m_subcarriers);
    const DoubleValue hertz(m_frequencyGhz * 1e9);
    if (m_model == Model::IDEAL)
    {
        return 0;
    }
    if (m_model == Model::AKDENIZ)
    {
        m_loss = m_akdeniz =
            CreateObjectWithAttributes<AkdenizPropagationLossModel>("Frequency",
                                                                    hertz,
                                                                    "RedrawDistance",
                                                                    DoubleValue(m_redrawDistanceM));
        const int64_t used = m_loss->AssignStreams(stream);
        m_userEnds.clear();
        m_siteEnds.clear();
        for (const Site& site : m_sites)
        {
            m_siteEnds.push_back(m_akdeniz->Locate(site.mobility));
        }
        return used;
    }
    ObjectFactory factory(m_model == Model::THREE_GPP_UMI
                              ? "ns3::ThreeGppUmiStreetCanyonPropagationLossModel"
                              : "ns3::ThreeGppUmaPropagationLossModel",
                          "Frequency",
                          hertz);
    auto threeGpp = factory.Create<ThreeGppPropagationLossModel>();
    m_loss = threeGpp;
    // ns-3 reports two streams for these models, but they take up to six.
    constexpr int64_t LOSS_STREAMS = 8;
    threeGpp->AssignStreams(stream);
    return LOSS_STREAMS +
           threeGpp->GetChannelConditionModel()->AssignStreams(stream + LOSS_STREAMS);
}

void
Coverage::Measure(const Ptr<MobilityModel>& user, Request& request)
{
    m_visible.clear();
    if (m_akdeniz)
    {
        const End end = LocateUser(user, request.user);
        request.x = end.position.x;
        request.y = end.position.y;
        for (uint32_t trxp : SitesInReach(end.anchor))
        {
            const float lossDb = m_akdeniz->GetLossDb(end, m_siteEnds[trxp]);
            if (lossDb < AkdenizPropagationLossModel::OUTAGE_LOSS_DB)
            {
                Consider(trxp, lossDb);
            }
        }
    }
    else
    {
        const Vector position = user->GetPosition();
        request.x = position.x;
        request.y = position.y;
        for (uint32_t trxp : m_transmitting)
        {
            Consider(trxp, m_loss ? -m_loss->CalcRxPower(0, m_sites[trxp].mobility, user) : 0);
        }
    }

    std::ranges::fill(request.candidates, Candidate{});
    request.visible = std::min(m_visible.size(), request.candidates.size());
    if (m_sites.size() <= request.candidates.size())
    {
        for (const Candidate& candidate : m_visible)
        {
            request.candidates[candidate.trxp] = candidate;
        }
        return;
    }
    std::ranges::sort(m_visible, std::greater{}, &Candidate::rsrpDbm);
    std::copy_n(m_visible.begin(), request.visible, request.candidates.begin());
}

const Coverage::End&
Coverage::LocateUser(const Ptr<MobilityModel>& user, uint32_t index)
{
    if (index >= m_userEnds.size())
    {
        m_userEnds.resize(index + 1);
    }
    End*& end = m_userEnds[index];
    if (end)
    {
        m_akdeniz->Move(*end, user->GetPosition());
        return *end;
    }
    return *(end = &m_akdeniz->Locate(user));
}

void
Coverage::Consider(uint32_t trxp, float lossDb)
{
    const Site& site = m_sites[trxp];
    const auto couplingLossDb = static_cast<float>(lossDb - site.antennaGainDb - m_userGainDb);
    const auto rsrpDbm = static_cast<float>(site.powerDbm - m_spreadDb - couplingLossDb);
    if (rsrpDbm > m_rsrpMinDbm || m_model == Model::IDEAL)
    {
        m_visible.push_back({static_cast<int32_t>(trxp), rsrpDbm, couplingLossDb});
    }
}

const std::vector<uint32_t>&
Coverage::SitesInReach(const AkdenizPropagationLossModel::Point& point)
{
    if (m_sites.size() <= m_maxCandidates)
    {
        return m_transmitting;
    }
    constexpr float CELL_M = 64;
    const auto column = static_cast<int32_t>(std::floor(point.x / CELL_M));
    const auto row = static_cast<int32_t>(std::floor(point.y / CELL_M));
    auto [cell, isNew] = m_inReachOfCell.try_emplace(static_cast<uint64_t>(column) << 32 |
                                                     static_cast<uint32_t>(row));
    if (isNew)
    {
        for (uint32_t trxp : m_transmitting)
        {
            const auto& site = m_siteEnds[trxp].anchor;
            const float dx =
                std::max(std::abs(site.x - (column + 0.5F) * CELL_M) - CELL_M / 2, 0.F);
            const float dy = std::max(std::abs(site.y - (row + 0.5F) * CELL_M) - CELL_M / 2, 0.F);
            if (std::hypot(dx, dy) <= AkdenizPropagationLossModel::REACH_M)
            {
                cell->second.push_back(trxp);
            }
        }
    }
    return cell->second;
}

} // namespace ns3
