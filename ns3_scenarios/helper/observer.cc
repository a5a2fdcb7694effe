#include "observer.h"

#include "../model/time-grid.h"

#include <algorithm>
#include <cmath>

namespace ns3
{

namespace
{
constexpr float SIGNAL_SCALE_DB = 50;
constexpr float POWER_SCALE_DB = 50;
using Status = std::span<const TrxpStatus>;
} // namespace

Observer::Observer(const Environment& environment, const std::string& names)
    : m_environment(environment),
      m_slots(environment.coverage->GetSlots())
{
    std::istringstream list(names);
    for (std::string name; std::getline(list, name, ',');)
    {
        m_width += m_features.emplace_back(Define(name)).width;
    }
}

template <typename Value>
Observer::Feature
Observer::PerSlot(Value value) const
{
    return {m_slots, [value](const Request& request, Status trxps, float* out) {
                for (const Candidate& candidate : request.candidates)
                {
                    *out++ = candidate.trxp == NO_TRXP ? 0 : value(request, candidate, trxps);
                }
            }};
}

Observer::Feature
Observer::Define(const std::string& name)
{
    const DeploymentHelper* area = PeekPointer(m_environment.deployment);
    if (name == "eligible")
    {
        return {1, [](const Request& request, Status, float* out) { *out = request.eligible; }};
    }
    if (name == "position")
    {
        return {2, [area](const Request& request, Status, float* out) {
                    out[0] = 2 * request.x / area->widthM - 1;
                    out[1] = 2 * request.y / area->heightM - 1;
                }};
    }
    if (name == "attempts")
    {
        return {1, [](const Request& request, Status, float* out) {
                    *out = request.preambles ? std::log(1.F + request.preambles) : 0;
                }};
    }
    if (name == "visible")
    {
        return PerSlot([](auto&, auto&, Status) { return 1.F; });
    }
    if (name == "just_tried")
    {
        return PerSlot([](auto& request, auto& slot, Status) {
            return slot.trxp == request.Trxp() ? 1.F : 0.F;
        });
    }
    if (name == "signal")
    {
        const float floorDbm = m_environment.coverage->GetRsrpMinDbm();
        return PerSlot([=](auto&, auto& slot, Status) {
            return std::max(slot.rsrpDbm - floorDbm, 0.F) / SIGNAL_SCALE_DB;
        });
    }
    if (name == "power")
    {
        return PerSlot([area](auto&, auto& slot, Status) {
            return static_cast<float>(area->sites[slot.trxp].powerDbm) / POWER_SCALE_DB;
        });
    }
    if (name == "experience")
    {
        m_experience.resize(area->users.size() * m_slots);
        return PerSlot(
            [this](auto& request, auto& slot, Status) { return Recall(request.user, slot.trxp); });
    }
    if (name == "barring")
    {
        return PerSlot(
            [](auto&, auto& slot, Status trxps) { return 1 - trxps[slot.trxp].barringFactor; });
    }
    if (name == "identity")
    {
        return PerSlot([](auto&, auto& slot, Status) { return static_cast<float>(slot.trxp); });
    }
    NS_ABORT_MSG_UNLESS(name == "backlog", "there is no feature '" << name << "'");
    return PerSlot([](auto&, auto& slot, Status trxps) {
        return static_cast<float>(trxps[slot.trxp].backlog);
    });
}

std::string
Observer::DescribeWidths() const
{
    std::string widths;
    for (const Feature& feature : m_features)
    {
        widths += std::to_string(feature.width) + ",";
    }
    return widths;
}

void
Observer::Observe(const Request& request, Status trxps, float* row) const
{
    for (const Feature& feature : m_features)
    {
        feature.fill(request, trxps, row);
        row += feature.width;
    }
}

/// Eq. 5's delay, inverted and capped at 1. An untried TRxP counts as the best possible.
float
Observer::Recall(uint32_t user, int32_t trxp) const
{
    const auto known = std::span(m_experience).subspan(user * m_slots, m_slots);
    const auto found = std::ranges::find(known, trxp, &Experience::trxp);
    return found == known.end() ? 1 : found->value;
}

void
Observer::Remember(const Request& request, const Time& delay)
{
    if (m_experience.empty())
    {
        return;
    }
    const auto known = std::span(m_experience).subspan(request.user * m_slots, m_slots);
    auto replaced = std::ranges::find(known.first(m_slots - 1), request.Trxp(), &Experience::trxp);
    std::move_backward(known.begin(), replaced, replaced + 1);
    const double period = InMilliseconds(m_environment.parameters->occasionPeriod);
    known[0] = {request.Trxp(), static_cast<float>(std::min(period / InMilliseconds(delay), 1.0))};
}

void
Observer::Forget()
{
    std::ranges::fill(m_experience, Experience{});
}

} // namespace ns3
