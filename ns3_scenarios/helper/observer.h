#ifndef RACHLAB_OBSERVER_H
#define RACHLAB_OBSERVER_H

#include "../model/trxp-selector.h"
#include "environment.h"

#include <functional>

namespace ns3
{

/// Turns what a user knows into the features that an agent asked for, each of order 1.
class Observer
{
  public:
    /// `names` has commas between them.
    Observer(const Environment& environment, const std::string& names);
    Observer(const Observer&) = delete;
    Observer& operator=(const Observer&) = delete;

    size_t GetWidth() const
    {
        return m_width;
    }

    /// The width of each feature, with commas between them.
    std::string DescribeWidths() const;

    /// `row` comes as zeros, which is what an empty slot keeps.
    void Observe(const Request& request, std::span<const TrxpStatus> trxps, float* row) const;
    void Remember(const Request& request, const Time& delay);
    void Forget();

  private:
    using Fill = std::function<void(const Request&, std::span<const TrxpStatus>, float*)>;

    struct Feature
    {
        size_t width;
        Fill fill;
    };

    struct Experience
    {
        int32_t trxp = NO_TRXP;
        float value = 0;
    };

    Feature Define(const std::string& name);
    template <typename Value>
    Feature PerSlot(Value value) const;
    float Recall(uint32_t user, int32_t trxp) const;

    const Environment& m_environment;
    size_t m_slots;
    size_t m_width = 0;
    std::vector<Feature> m_features;
    std::vector<Experience> m_experience; ///< of each user's last m_slots TRxPs, newest first
};

} // namespace ns3

#endif
