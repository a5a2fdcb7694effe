#ifndef RACHLAB_RACH_SCHEDULER_H
#define RACHLAB_RACH_SCHEDULER_H

#include "delay-account.h"
#include "prach-configuration.h"
#include "rach-parameters.h"

#include <ns3/random-variable-stream.h>

#include <functional>
#include <optional>
#include <span>

namespace ns3
{

/// One preamble, and all that follows from it.
struct Attempt
{
    enum class Result : uint8_t
    {
        NO_RESPONSE,
        UNRESOLVED, ///< granted, but its contention was lost or its timer ran out
        CONNECTED
    };

    // As the user sent it.
    uint32_t user;
    uint32_t preamble;
    float powerDbm = 0; ///< as received
    uint16_t rampSteps = 0;
    uint8_t beam = 0;
    bool twoStep = false;

    // As the TRxP heard it.
    uint32_t senders = 0; ///< how many sent this preamble
    bool detected = false;
    bool decodable = false; ///< where collisions are unseen: alone, or far enough above its rivals

    // As the scheduler ended it.
    Result result = Result::NO_RESPONSE;
    bool fellBack = false; ///< two-step access lost its payload, and went on with Msg3
    uint8_t msg3Sends = 0;
    Time end = Time();                ///< when the user is connected, or knows that it is not
    const Service* service = nullptr; ///< if it schedules by slots, and only while it concludes
};

/// Gives one TRxP's responses, Msg3 and Msg4 their slots, and so says how each attempt ends.
class RachScheduler : public Object
{
  public:
    using Conclude = std::function<void(std::span<const Attempt>)>;

    static TypeId GetTypeId();

    /// `uniform` is the TRxP's own variable.
    void Configure(Ptr<const RachParameters> parameters,
                   Ptr<const PrachConfiguration> prach,
                   Ptr<UniformRandomVariable> uniform,
                   Conclude conclude);

    /// Why it cannot serve a TRxP with so many beams, if it cannot.
    virtual std::optional<std::string> FindFault([[maybe_unused]] uint32_t beams) const
    {
        return std::nullopt;
    }

    /**
     * Takes the attempts of the PRACH slot that starts now. It must hand each to `m_conclude` once,
     * in this call or at any time up to that attempt's `end`. Where collisions are unseen, the
     * attempts are in the order of their preambles, and each preamble's strongest sender is first.
     * @return how many it grants, or expects to
     */
    virtual uint32_t Serve(std::span<Attempt> attempts) = 0;

    /// Drops the attempts that it has not concluded.
    virtual void Reset()
    {
    }

  protected:
    Ptr<const RachParameters> m_parameters;
    Ptr<const PrachConfiguration> m_prach;
    Ptr<UniformRandomVariable> m_uniform;
    Conclude m_conclude;
};

} // namespace ns3

#endif
