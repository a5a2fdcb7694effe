#include "handshake.h"

namespace ns3
{

namespace
{

/// How many sends are lost before one arrives; `limit` if they all are.
uint32_t
DrawLosses(const RachParameters& parameters, uint32_t limit, UniformRandomVariable& uniform)
{
    uint32_t losses = 0;
    while (parameters.harqError > 0 && losses < limit &&
           uniform.GetValue(0, 1) < parameters.harqError)
    {
        ++losses;
    }
    return losses;
}

} // namespace

bool
IsTwoStep(const RachParameters& parameters, uint32_t attempt)
{
    return parameters.procedure == RachParameters::Procedure::TWO_STEP &&
           attempt <= parameters.twoStepAttempts;
}

Time
GetWindowStart(const RachParameters& parameters, uint32_t attempt)
{
    if (!IsTwoStep(parameters, attempt))
    {
        return parameters.preamble + parameters.preambleProcessing;
    }
    // MsgA's payload takes a slot, and the TRxP works on the preamble and the payload at once.
    return parameters.preamble + parameters.slot +
           Max(parameters.preambleProcessing, parameters.msg3Processing);
}

Handshake
DrawHandshake(const RachParameters& parameters,
              uint32_t attempt,
              uint32_t windowSlot,
              UniformRandomVariable& uniform)
{
    const Time responded = GetWindowStart(parameters, attempt) + parameters.slot * windowSlot +
                           parameters.rarProcessing;
    const bool twoStep = IsTwoStep(parameters, attempt);
    if (twoStep && DrawLosses(parameters, 1, uniform) == 0)
    {
        return {responded, true, false};
    }
    const Time msg3Sent = responded + parameters.slot;
    const uint32_t msg3Losses = DrawLosses(parameters, parameters.harqMax, uniform);
    const uint32_t msg4Losses = DrawLosses(parameters, parameters.harqMax, uniform);
    if (std::max(msg3Losses, msg4Losses) == parameters.harqMax)
    {
        return {msg3Sent + parameters.contentionTimer, false, twoStep};
    }
    const Time repeats = parameters.msg3HarqRtt * msg3Losses + parameters.msg4HarqRtt * msg4Losses;
    return {msg3Sent + parameters.msg3Processing + parameters.slot + repeats, true, twoStep};
}

} // namespace ns3
