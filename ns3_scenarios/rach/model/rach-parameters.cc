#include "rach-parameters.h"

#include "attribute-list.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(RachParameters);

TypeId
RachParameters::GetTypeId()
{
    using P = RachParameters;
    static TypeId id =
        AttributeList<P>("ns3::RachParameters")
            .AddChoice("Procedure",
                       &P::procedure,
                       "TS 38.321's type of access",
                       Procedure::FOUR_STEP,
                       "four-step",
                       Procedure::TWO_STEP,
                       "two-step")
            .Add("TwoStepAttempts", &P::twoStepAttempts, 8, "msgA-TransMax")
            .Add("MaxAttempts", &P::maxAttempts, 50, "preambleTransMax")
            .Add("Slot", &P::slot, MicroSeconds(125), "The time to send a message")
            .Add("Preamble", &P::preamble, MilliSeconds(1), "The time to send a preamble")
            .Add("PreambleProcessing",
                 &P::preambleProcessing,
                 MilliSeconds(1),
                 "From a preamble to the window")
            .Add("RarWindowSlots", &P::rarWindowSlots, 8, "ra-ResponseWindow")
            .Add("RarProcessing", &P::rarProcessing, MilliSeconds(1), "From a response to Msg3")
            .Add("Msg3Processing", &P::msg3Processing, MilliSeconds(1), "From Msg3 to Msg4")
            .Add("Backoff",
                 &P::backoff,
                 MilliSeconds(20),
                 "The longest wait after a failed attempt")
            .Add("Connected",
                 &P::connected,
                 MilliSeconds(20),
                 "The time in RRC_CONNECTED after access")
            .AddChoice("Detection",
                       &P::detection,
                       "When a lone preamble is detected",
                       Detection::SNR,
                       "snr",
                       Detection::TR37868,
                       "tr37868")
            .Add("TargetPowerDbm", &P::targetPowerDbm, -100, "preambleReceivedTargetPower")
            .Add("PowerRampDb", &P::powerRampDb, 2, "powerRampingStep")
            .Add("MaxPowerDbm", &P::maxPowerDbm, 23, "A user's greatest power")
            .Add("NoiseDbm", &P::noiseDbm, -108.7, "In the preamble's band")
            .Add("MinSnrDb", &P::minSnrDb, -5, "The least at which a preamble is detected")
            .AddChoice("Collisions",
                       &P::collisions,
                       "Whether a TRxP can tell that a preamble has collided",
                       Collisions::SEEN,
                       "seen",
                       Collisions::UNSEEN,
                       "unseen")
            .Add("CaptureDb", &P::captureDb, 3, "The lead over its rivals that gets Msg3 decoded")
            .Add("AmplifierEfficiency", &P::amplifierEfficiency, 0.2, "Radiated over drawn power")
            .Add("ListenMw", &P::listenMw, 100, "What a user draws from a preamble to its end")
            .Add("WaitMw", &P::waitMw, 1, "What it draws in the rest of a request")
            .Add("HarqError", &P::harqError, 0, "The chance that one message is lost")
            .Add("HarqMax", &P::harqMax, 5, "The most sends of Msg3, and of Msg4")
            .Add("Msg3HarqRtt", &P::msg3HarqRtt, MilliSeconds(1), "The cost of repeating Msg3")
            .Add("Msg4HarqRtt", &P::msg4HarqRtt, MilliSeconds(1), "The cost of repeating Msg4")
            .Add("ContentionTimer",
                 &P::contentionTimer,
                 MilliSeconds(48),
                 "ra-ContentionResolutionTimer")
            .AddChoice("Barring",
                       &P::barring,
                       "How the factor is set",
                       Barring::FIXED,
                       "fixed",
                       Barring::DYNAMIC,
                       "dynamic",
                       Barring::CONTROLLED,
                       "controlled")
            .Add("BarringFactor",
                 &P::barringFactor,
                 1,
                 "The chance of passing; the most if dynamic")
            .Add("BarringTime", &P::barringTime, Seconds(4), "The mean wait of a barred user")
            .Add("BarringTargetLoad", &P::barringTargetLoad, 0.65, "Senders per preamble to aim at")
            .Add("LoadWindow",
                 &P::loadWindow,
                 Time(),
                 "What the broadcast load covers; 0 for no broadcast")
            .Add("Reselect", &P::reselect, false, "Whether a user chooses again at each retry")
            .Add("ReselectBeam", &P::reselectBeam, false, "Or, at least, among its TRxP's beams")
            .AddChoice("DelayFrom",
                       &P::delayFrom,
                       "When a request starts. From waking, it also has an account of its delay",
                       DelayFrom::OCCASION,
                       "occasion",
                       DelayFrom::WAKING,
                       "waking")
            .AddNumbers("BackoffChoicesMs",
                        &P::SetBackoffChoices,
                        "",
                        "Windows that a retry picks from")
            .Id();
    return id;
}

void
RachParameters::SetBackoffChoices(std::string milliseconds)
{
    backoffChoices.clear();
    for (double window : ParseNumbers(milliseconds))
    {
        backoffChoices.push_back(Time::FromDouble(window, Time::MS));
    }
}

} // namespace ns3
