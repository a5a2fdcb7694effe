#ifndef RACHLAB_ACCESS_USERS_H
#define RACHLAB_ACCESS_USERS_H

#include "coverage.h"
#include "rach-trxp.h"
#include "trxp-selector.h"

#include <map>

namespace ns3
{

/// Users whose side of the procedure has settings of its own.
struct UserClass
{
    Ptr<const RachParameters> parameters;
    // Whether these hold in place of what a TRxP broadcasts.
    bool ownBackoff = false;
    bool ownBarring = false;
};

/// What users and TRxPs have in common, whatever procedure the users follow.
struct AccessNetwork
{
    Ptr<RachParameters> parameters;
    Ptr<PrachConfiguration> prach;
    Ptr<Coverage> coverage;
    std::vector<Ptr<RachTrxp>> trxps; ///< in the order of the coverage's sites
};

/// All the users of a network: how a request begins, and chooses its TRxP. A subclass sends it.
class AccessUsers : public Object
{
  public:
    using EndTracedCallback = void (*)(const Request&, Fate);

    static TypeId GetTypeId();

    virtual void Configure(AccessNetwork network);
    void SetSelector(Ptr<TrxpSelector> selector);
    /**
     * Adds a class, whose users follow the network's RachParameters but for these attributes.
     * @return its number. Every user starts in class 0, which changes none.
     */
    uint8_t AddClass(const std::map<std::string, std::string>& attributes);
    /// It holds from the user's next request.
    void SetClass(uint32_t user, uint8_t userClass);

    std::span<const UserClass> GetClasses() const
    {
        return m_classes;
    }

    /// Of the links, the procedure and the selector, in that order.
    int64_t AssignStreams(int64_t stream);
    /// Drops every request and link. PRACH slots then count from now.
    virtual void Reset();

    /// Gives these users something to send. A user's number is its place among the nodes.
    virtual void Activate(std::span<const uint32_t> users) = 0;

    /// Says that a user who is about to be activated woke earlier, if delays run from waking.
    void NoteWaking(uint32_t user, const Time& time)
    {
        m_wokeAt[user] = Min(m_wokeAt[user], time);
    }

    bool CountsFromWaking() const
    {
        return !m_wokeAt.empty();
    }

    uint32_t GetN() const
    {
        return m_network.coverage->GetLinkModel().GetNUsers();
    }

    const AccessNetwork& GetNetwork() const
    {
        return m_network;
    }

    /// Of each TRxP.
    std::span<const TrxpStatus> GetStatus() const
    {
        return m_status;
    }

  protected:
    virtual int64_t DoAssignStreams(int64_t stream) = 0;

    /**
     * Starts a request now, in place of `request` unless the user is still busy with that one.
     * @return whether it has a TRxP to choose; if not, it has ended
     */
    bool Begin(uint32_t user, bool busy, Request& request);
    /// Has the selector choose, and counts each into its TRxP's backlog. False if it gives up.
    bool Select(std::span<Request* const> requests);

    void LeaveBacklog(const Request& request)
    {
        --m_status[request.Trxp()].backlog;
    }

    AccessNetwork m_network;
    std::vector<UserClass> m_classes;
    std::vector<TrxpStatus> m_status;
    std::vector<Candidate> m_candidates; ///< the options of each user, then a spare set
    TracedCallback<const Request&, Fate> m_endTrace;

  private:
    Ptr<TrxpSelector> m_selector;
    std::vector<uint8_t> m_classOf; ///< of each user, once there are classes
    std::vector<Time> m_wokeAt;     ///< of each user; Time::Max() unless it awaits its PRACH slot
    std::vector<DelayAccount> m_accounts;
};

} // namespace ns3

#endif
