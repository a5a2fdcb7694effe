#ifndef RACHLAB_DEPLOYMENT_HELPER_H
#define RACHLAB_DEPLOYMENT_HELPER_H

#include "../model/coverage.h"
#include "../model/reflecting-mobility-model.h"

#include <ns3/node-container.h>
#include <ns3/random-variable-stream.h>

namespace ns3
{

/// Makes the nodes of users and TRxPs, and places the users afresh for each episode.
class DeploymentHelper : public Object
{
  public:
    enum class Placement
    {
        UNIFORM,
        HOTSPOT
    };

    static TypeId GetTypeId();

    /// Each site is "x,y,z,power in dBm,antenna gain in dB,state", with a state of 0 (on) to 2.
    void Install(const std::vector<std::string>& sites);
    int64_t AssignStreams(int64_t stream);
    void PlaceUsers();

    double widthM;
    double heightM;
    NodeContainer userNodes;
    NodeContainer trxpNodes;
    std::vector<Ptr<MobilityModel>> users;
    std::vector<Site> sites;

  private:
    void SetHotspotCentre(std::string metres);
    void SetSpeeds(std::string metresPerSecond);
    Vector DrawPosition();

    uint32_t m_count;
    Placement m_placement;
    double m_hotspotShare;
    std::vector<double> m_hotspotCentre;
    double m_hotspotSigmaM;
    std::vector<double> m_speeds;
    double m_userHeightM;

    Ptr<UniformRandomVariable> m_place;
    Ptr<NormalRandomVariable> m_scatter;
    Ptr<UniformRandomVariable> m_motion;
};

} // namespace ns3

#endif
