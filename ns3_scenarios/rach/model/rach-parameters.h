#ifndef RACHLAB_RACH_PARAMETERS_H
#define RACHLAB_RACH_PARAMETERS_H

#include <ns3/nstime.h>
#include <ns3/object.h>

#include <vector>

namespace ns3
{

/// The configuration that users and TRxPs share. GetTypeId says what each member means.
class RachParameters : public Object
{
  public:
    enum class Procedure
    {
        FOUR_STEP,
        TWO_STEP
    };

    enum class Detection
    {
        SNR,
        TR37868
    };

    enum class Collisions
    {
        SEEN,  ///< the TRxP detects no preamble that several users sent
        UNSEEN ///< it detects their sum, and they meet again in Msg3
    };

    enum class DelayFrom
    {
        OCCASION,
        WAKING
    };

    enum class Barring
    {
        FIXED,
        DYNAMIC,
        CONTROLLED ///< by RachTrxp::SetBroadcast
    };

    static TypeId GetTypeId();

    /// Whether an attempt, counted from 1, sends MsgA and not a bare preamble.
    bool IsTwoStep(uint32_t attempt) const
    {
        return procedure == Procedure::TWO_STEP && attempt <= twoStepAttempts;
    }

    /// Whether a request has a decision for each of its attempts.
    bool DecidesAgain() const
    {
        return reselect || reselectBeam;
    }

    /// From an occasion until a user who got no response knows it.
    Time GetWindowEnd(bool twoStep) const
    {
        // MsgA's payload takes a slot, and the TRxP works on the preamble and the payload at once.
        const Time processing =
            twoStep ? slot + Max(preambleProcessing, msg3Processing) : preambleProcessing;
        return preamble + processing + slot * rarWindowSlots;
    }

    /// What a user draws in `elapsed`, of which its radio took `radioMj` beyond that of waiting.
    float GetEnergyMj(float radioMj, double elapsedMs) const
    {
        return radioMj + waitMw * elapsedMs / 1000;
    }

    Procedure procedure;
    uint32_t twoStepAttempts;
    uint32_t maxAttempts;

    Time slot;
    Time preamble;
    Time preambleProcessing;
    uint32_t rarWindowSlots;
    Time rarProcessing;
    Time msg3Processing;
    Time backoff;
    Time connected;

    Detection detection;
    double targetPowerDbm;
    double powerRampDb;
    double maxPowerDbm;
    double noiseDbm;
    double minSnrDb;
    Collisions collisions;
    double captureDb;

    double amplifierEfficiency;
    double listenMw;
    double waitMw;

    double harqError;
    uint32_t harqMax;
    Time msg3HarqRtt;
    Time msg4HarqRtt;
    Time contentionTimer;

    Barring barring;
    double barringFactor;
    Time barringTime;
    double barringTargetLoad;
    Time loadWindow;

    DelayFrom delayFrom;
    bool reselect;
    bool reselectBeam;
    std::vector<Time> backoffChoices;

  private:
    void SetBackoffChoices(std::string milliseconds);
};

} // namespace ns3

#endif
