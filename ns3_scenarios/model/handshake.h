#ifndef RACHLAB_HANDSHAKE_H
#define RACHLAB_HANDSHAKE_H

#include "rach-parameters.h"

#include <ns3/random-variable-stream.h>

namespace ns3
{

/// What follows a grant.
struct Handshake
{
    Time duration; ///< from the occasion until the user is connected, or knows that it is not
    bool succeeded;
    bool fellBack; ///< two-step access lost its payload, and went on with Msg3
};

/// Whether an attempt, counted from 1, sends MsgA and not a bare preamble.
bool IsTwoStep(const RachParameters& parameters, uint32_t attempt);

/// From an attempt's occasion to the start of its response window.
Time GetWindowStart(const RachParameters& parameters, uint32_t attempt);

/// Draws the losses of the messages after a grant (TS 38.321, 5.1.4 to 5.1.5).
Handshake DrawHandshake(const RachParameters& parameters,
                        uint32_t attempt,
                        uint32_t windowSlot,
                        UniformRandomVariable& uniform);

} // namespace ns3

#endif
