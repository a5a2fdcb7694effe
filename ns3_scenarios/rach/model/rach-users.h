#ifndef RACHLAB_RACH_USERS_H
#define RACHLAB_RACH_USERS_H

#include "access-users.h"
#include "batch-timer.h"

namespace ns3
{

enum class RrcState : int8_t
{
    IDLE,
    CONNECTED
};

inline constexpr std::array RRC_STATE_NAMES{"RRC_IDLE", "RRC_CONNECTED"};

/// What can happen to a user. A preamble's result is reported once the scheduler knows it.
enum class AccessEvent : int8_t
{
    ACTIVATED,
    SELECTED,
    BARRED,
    COLLIDED,
    UNDETECTED,
    NO_GRANT,
    GRANTED,
    FELL_BACK,
    HARQ_FAILED,
    CONNECTED,
    GAVE_UP,
    RELEASED,
    // The messages, if the scheduler gives them slots: see the account's last service.
    MSG1,
    PAYLOAD,
    RESPONSE,
    MSG3,
    MSG4
};

inline constexpr std::array ACCESS_EVENT_NAMES{"activated",
                                               "selected",
                                               "barred",
                                               "collided",
                                               "undetected",
                                               "no_grant",
                                               "granted",
                                               "fell_back",
                                               "harq_failed",
                                               "connected",
                                               "gave_up",
                                               "released",
                                               "msg1",
                                               "payload",
                                               "response",
                                               "msg3",
                                               "msg4"};
static_assert(ACCESS_EVENT_NAMES.size() == static_cast<size_t>(AccessEvent::MSG4) + 1);

/// The users' side of random access: barring, preambles, power ramping, backoff and RRC state.
class RachUsers : public AccessUsers
{
  public:
    using EventTracedCallback = void (*)(const Request&, AccessEvent, RrcState);

    static TypeId GetTypeId();

    void Configure(AccessNetwork network) override;
    void Reset() override;
    /// Their requests start at the next PRACH slot.
    void Activate(std::span<const uint32_t> users) override;

  private:
    enum class Next : uint8_t
    {
        NOTHING,
        SELECT,
        TEST_BARRING,
        SEND,
        COMPLETE,
        GIVE_UP
    };

    struct User
    {
        Request request;
        Time
            until; ///< when it sent, or when its wait ends: for a failure, a backoff or its release
        float barringDraw = 0;
        float powerDbm = 0;             ///< of its last preamble
        int16_t lastOption = NO_OPTION; ///< where its last preamble went
        uint16_t rampSteps = 0;
        Next next = Next::NOTHING;
        RrcState rrc = RrcState::IDLE;
        bool barred = false;
    };

    int64_t DoAssignStreams(int64_t stream) override;

    void RequestPrachSlot();
    void RunPrachSlot();
    void ReadBroadcasts();
    void Wake(uint32_t index);
    bool Choose();
    void TestBarring(User& user);
    void Send(User& user);
    void Conclude(const Attempt& attempt);
    AccessEvent WhyUnanswered(const Attempt& attempt) const;
    void Itemize(User& user, const Attempt& attempt);
    void Fail(User& user, const Attempt& attempt);
    void BackOff(User& user, const Time& window);
    void Finish(std::span<const uint32_t> users);
    void Release(std::span<const uint32_t> users);

    void Charge(User& user, const Attempt& attempt) const;
    float DrawBarring(const User& user);
    float GetBarringFactor(const User& user, int16_t trxp) const;
    Time NextPrachSlot(const Time& time) const;

    const UserClass& ClassOf(const User& user) const
    {
        return m_classes[user.request.userClass];
    }

    static void Spend(const User& user, DelayPart part, const Time& end)
    {
        if (user.request.account)
        {
            user.request.account->Spend(part, end);
        }
    }

    void Report(const User& user, AccessEvent event) const
    {
        m_eventTrace(user.request, event, user.rrc);
    }

    const RachParameters* m_parameters = nullptr;
    bool m_linksVary = false;
    Ptr<UniformRandomVariable> m_uniform = CreateObject<UniformRandomVariable>();

    std::vector<User> m_users;
    Prefetcher m_inTurn;
    Prefetcher m_inTurnToMeasure;
    Time m_prachSlot; ///< the start of the latest one that has run
    bool m_prachSlotRequested = false;

    std::vector<uint32_t> m_activated;
    std::vector<uint32_t> m_due;
    std::vector<Request*> m_selecting;
    std::vector<uint32_t> m_sentTo;

    BatchTimer m_waking{[this](auto users) { Activate(users); }};
    BatchTimer m_waiting{[this](auto users) {
        m_due.insert(m_due.end(), users.begin(), users.end());
        RequestPrachSlot();
    }};
    BatchTimer m_finishing{[this](auto users) { Finish(users); }};
    BatchTimer m_releasing{[this](auto users) { Release(users); }};

    TracedCallback<const Request&, AccessEvent, RrcState> m_eventTrace;
};

} // namespace ns3

#endif
