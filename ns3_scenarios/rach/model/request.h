#ifndef RACHLAB_REQUEST_H
#define RACHLAB_REQUEST_H

#include "delay-account.h"

#include <ns3/nstime.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace ns3
{

constexpr int16_t NO_TRXP = -1;
constexpr int16_t NO_OPTION = -1;

/// What a user has measured of one beam.
struct Candidate
{
    int16_t trxp = NO_TRXP; ///< NO_TRXP where an option has nothing visible
    uint8_t beam = 0;
    bool fades = false;
    float rsrpDbm = 0;
    float couplingLossDb = 0; ///< path loss less both antenna gains
};

/// Every request ends as exactly one of these.
enum class Fate : int8_t
{
    COMPLETED,
    OUT_OF_ATTEMPTS,
    NO_COVERAGE,
    BUSY ///< the user's last request was still under way
};

inline constexpr std::array FATE_NAMES{"completed", "out_of_attempts", "no_coverage", "busy"};
static_assert(FATE_NAMES.size() == static_cast<size_t>(Fate::BUSY) + 1);

/// One activation of one user, from its start to its end.
struct Request
{
    uint32_t user = 0;
    float load = 0;                  ///< what the chosen TRxP was broadcasting at the last choice
    Time start;                      ///< its first PRACH slot, or its waking
    DelayAccount* account = nullptr; ///< only if the delay runs from waking
    float x = 0;
    float y = 0;
    std::span<Candidate> candidates; ///< measured at the start, and held to the end
    uint16_t visible = 0;            ///< how many TRxPs they belong to
    bool eligible = false;           ///< E of Bekele and Choi's Eq. 16: has data, and is not barred
    bool mayBackOff = false; ///< its last attempt failed, and the next one follows a backoff

    int16_t option = NO_OPTION; ///< the selector's choice among the candidates
    uint8_t backoff = 0;        ///< and among RachParameters::backoffChoices

    uint8_t userClass = 0;
    uint16_t preambles = 0;
    uint16_t collisions = 0;
    float collisionShare = 0; ///< the sum of 1/k over its preambles that k > 1 users sent
    float radioMj = 0;        ///< what its attempts drew, beyond the power of waiting

    int32_t Trxp() const
    {
        return option < 0 ? NO_TRXP : candidates[option].trxp;
    }

    /// Withdraws the options of every TRxP but the chosen one.
    void KeepTrxp()
    {
        const int32_t kept = Trxp();
        for (Candidate& candidate : candidates)
        {
            candidate.trxp = candidate.trxp == kept ? kept : NO_TRXP;
        }
    }

    /// `offsetDb` is a function of a TRxP's number.
    int16_t StrongestOption(auto offsetDb) const
    {
        const auto strength = [&](const Candidate& c) {
            return c.trxp == NO_TRXP ? -INFINITY : c.rsrpDbm + offsetDb(c.trxp);
        };
        return std::ranges::max_element(candidates, {}, strength) - candidates.begin();
    }
};

} // namespace ns3

#endif
