#include "observer.h"

#include "metadata.h"
#include <ns3/time-grid.h>

#include <ns3/simulator.h>

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace ns3
{

namespace
{
constexpr float SIGNAL_SCALE_DB = 50;
constexpr float POWER_SCALE_DB = 50;
constexpr float LEAD_SCALE_DB = 10;
using Status = std::span<const TrxpStatus>;

float
MeanOverVisible(const Request& request, auto value)
{
    float sum = 0;
    int count = 0;
    for (const Candidate& option : request.candidates)
    {
        if (option.trxp != NO_TRXP)
        {
            sum += value(option);
            ++count;
        }
    }
    return sum / count;
}
} // namespace

Observer::Observer(const Environment& environment, const std::string& names)
    : m_environment(environment),
      m_options(environment.network.coverage->GetOptions())
{
    const std::vector<Feature> features = Define();
    std::istringstream list(names);
    for (std::string name; std::getline(list, name, ',');)
    {
        const auto feature = std::ranges::find(features, name, &Feature::name);
        NS_ABORT_MSG_IF(feature == features.end(), "there is no feature '" << name << "'");
        const size_t columns = feature->width * (feature->perOption ? m_options : 1);
        m_observed.emplace_back(feature->fill, columns);
        m_width += columns;
        if (name == "experience" || name == "surroundings")
        {
            m_experience.resize(environment.users->GetN() * m_options);
        }
        if (name == "senders" || name == "msg3_ms" || name == "capacity")
        {
            m_oracle.emplace(environment);
        }
    }
}

template <typename Value>
Observer::Feature
Observer::PerOption(const std::string& name, const Groups& groups, Value value)
{
    const auto fill = [value](const Request& request, Status trxps, float* out) {
        for (const Candidate& candidate : request.candidates)
        {
            *out++ = candidate.trxp == NO_TRXP ? 0 : value(request, candidate, trxps);
        }
    };
    return {name, groups, 1, fill, true};
}

/// A group has its features in this order, which stored models rely on.
std::vector<Observer::Feature>
Observer::Define() const
{
    const PlacementHelper* area = PeekPointer(m_environment.placement);
    const std::span sites = m_environment.GetSites();
    const float floorDbm = m_environment.network.coverage->GetRsrpMinDbm();
    const NrPrachConfiguration* nr = m_environment.nr;
    const auto broadcast = DescribeBroadcast();
    const Groups local{"local"};
    const auto oracle = [](Feature feature) {
        feature.oracle = true;
        return feature;
    };
    return {
        {"eligible",
         {"paper", "paper-clock"},
         1,
         [](auto& request, Status, float* out) { *out = request.eligible; }},
        PerOption("visible",
                  {"paper", "paper-clock", "local"},
                  [](auto&, auto&, Status) { return 1.F; }),
        PerOption("signal",
                  local,
                  [=](auto&, auto& option, Status trxps) {
                      const float marginDb = std::max(option.rsrpDbm - floorDbm, 0.F);
                      return (marginDb + trxps[option.trxp].offsetDb) / SIGNAL_SCALE_DB;
                  }),
        {"position",
         local,
         2,
         [area](auto& request, Status, float* out) {
             out[0] = 2 * request.x / area->widthM - 1;
             out[1] = 2 * request.y / area->heightM - 1;
         }},
        PerOption("experience",
                  local,
                  [this](auto& request, auto& option, Status) {
                      return Recall(request.user, option.trxp);
                  }),
        {"attempts",
         local,
         1,
         [](auto& request, Status, float* out) {
             *out = request.preambles ? std::log(1.F + request.preambles) : 0;
         }},
        PerOption("just_tried",
                  local,
                  [](auto& request, auto& option, Status) {
                      return &option - request.candidates.data() == request.option ? 1.F : 0.F;
                  }),
        PerOption(
            "barring",
            local,
            [](auto&, auto& option, Status trxps) { return 1 - trxps[option.trxp].barringFactor; }),
        PerOption("power",
                  local,
                  [sites](auto&, auto& option, Status) {
                      return static_cast<float>(sites[option.trxp].powerDbm) / POWER_SCALE_DB;
                  }),
        PerOption("load",
                  local,
                  [](auto&, auto& option, Status trxps) { return trxps[option.trxp].load; }),
        PerOption("wait",
                  local,
                  [nr](auto&, auto& option, Status) {
                      const Time now = Simulator::Now();
                      const Time sent = nr->NextOccasion(option.trxp, option.beam, now).prachSlot;
                      return static_cast<float>(nr->SlotOf(sent) - nr->SlotOf(now)) /
                             nr->GetLongestGap();
                  }),
        PerOption("place",
                  local,
                  [nr](auto&, auto& option, Status) {
                      const auto next =
                          nr->NextOccasion(option.trxp, option.beam, Simulator::Now());
                      return static_cast<float>(nr->PlaceOf(next.firstPreamble)) /
                             nr->GetFrame().occasionsPerSlot;
                  }),
        {"configuration",
         local,
         broadcast.size(),
         [broadcast](auto&, Status, float* out) { std::ranges::copy(broadcast, out); }},
        {"user_class",
         local,
         m_environment.classes.size(),
         [](auto& request, Status, float* out) { out[request.userClass] = 1; }},
        {"power_lead",
         {},
         1,
         [sites](auto& request, Status, float* out) {
             const auto power = [sites](auto& option) { return sites[option.trxp].powerDbm; };
             const float mean = MeanOverVisible(request, power);
             for (const Candidate& option : request.candidates)
             {
                 *out++ = option.trxp == NO_TRXP ? 0 : (power(option) - mean) / LEAD_SCALE_DB;
             }
         },
         true},
        {"surroundings",
         {},
         3,
         [=, this](auto& request, Status, float* out) {
             const int16_t strongest = request.StrongestOption([](int16_t) { return 0; });
             out[0] = std::log(static_cast<float>(request.visible));
             out[1] = (request.candidates[strongest].rsrpDbm - floorDbm) / SIGNAL_SCALE_DB;
             out[2] = request.visible * MeanOverVisible(request, [&](auto& option) {
                          return 1 - Recall(request.user, option.trxp);
                      });
         }},
        PerOption("beam",
                  {},
                  [](auto&, auto& option, Status) { return static_cast<float>(option.beam); }),
        PerOption("identity",
                  {},
                  [](auto&, auto& option, Status) { return static_cast<float>(option.trxp); }),
        oracle(PerOption("backlog",
                         {},
                         [](auto&, auto& option, Status trxps) {
                             return static_cast<float>(trxps[option.trxp].backlog);
                         })),
        oracle(PerOption(
            "senders",
            {},
            [this](auto&, auto& option, Status) { return m_oracle->CountSenders(option); })),
        oracle(PerOption(
            "msg3_ms",
            {},
            [this](auto&, auto& option, Status) { return m_oracle->ForecastMs(option); })),
        oracle(PerOption("capacity",
                         {},
                         [this](auto&, auto& option, Status) {
                             return m_oracle->GetScheduler(option).GetCapacity();
                         })),
    };
}

/// What NR's system information says of random access.
std::array<float, 6>
Observer::DescribeBroadcast() const
{
    if (!m_environment.nr)
    {
        return {};
    }
    const fr2::Frame& frame = m_environment.nr->GetFrame();
    const auto share = [&](fr2::Frame::Use use) {
        return static_cast<float>(frame.GetSlots(use).size()) / fr2::PATTERN_SLOTS;
    };
    const auto logarithm = [](float value, float most) { return std::log(value) / std::log(most); };
    return {
        1.F / frame.occasionsPerSlot,
        share(fr2::Frame::PRACH),
        share(fr2::Frame::PUSCH),
        logarithm(std::ranges::max(m_environment.GetSites(), {}, &Site::beams).beams,
                  Site::MAX_BEAMS),
        logarithm(m_environment.nr->GetLongestGap(), fr2::PATTERN_SLOTS),
        logarithm(m_environment.network.parameters->rarWindowSlots, fr2::FRAME_SLOTS),
    };
}

std::string
Observer::Describe() const
{
    std::ostringstream json;
    char separator = '{';
    for (const Feature& feature : Define())
    {
        json << std::boolalpha << std::exchange(separator, ',') << std::quoted(feature.name)
             << R"(:{"width":)" << feature.width << R"(,"per_option":)" << feature.perOption
             << R"(,"oracle":)" << feature.oracle << R"(,"groups":)" << ListAsJson(feature.groups)
             << '}';
    }
    return json.str() + '}';
}

void
Observer::Observe(const Request& request, Status trxps, float* row) const
{
    for (const auto& [fill, columns] : m_observed)
    {
        fill(request, trxps, row);
        row += columns;
    }
}

/// Eq. 5's delay, inverted and capped at 1. An untried TRxP counts as the best possible.
float
Observer::Recall(uint32_t user, int32_t trxp) const
{
    const auto known = std::span(m_experience).subspan(user * m_options, m_options);
    const auto found = std::ranges::find(known, trxp, &Experience::trxp);
    return found == known.end() ? 1 : found->value;
}

void
Observer::NoteChoices(std::span<Request* const> requests)
{
    for (const Request* request : m_oracle ? requests : requests.first(0))
    {
        m_oracle->Book(*request);
    }
}

void
Observer::Remember(const Request& request, const Time& delay)
{
    if (m_experience.empty())
    {
        return;
    }
    const auto known = std::span(m_experience).subspan(request.user * m_options, m_options);
    auto replaced =
        std::ranges::find(known.first(m_options - 1), request.Trxp(), &Experience::trxp);
    std::move_backward(known.begin(), replaced, replaced + 1);
    const double period = InMilliseconds(m_environment.network.prach->GetPeriod());
    known[0] = {request.Trxp(), static_cast<float>(std::min(period / InMilliseconds(delay), 1.0))};
}

void
Observer::Forget()
{
    std::ranges::fill(m_experience, Experience{});
    if (m_oracle)
    {
        m_oracle->Forget();
    }
}

} // namespace ns3
