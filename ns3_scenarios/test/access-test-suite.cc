#include "../model/batch-timer.h"
#include "../model/rach-trxp.h"
#include "checks.h"

namespace ns3
{
namespace
{

Ptr<RachParameters>
OneCell()
{
    auto parameters = CreateObject<RachParameters>();
    parameters->preambles = 54;
    parameters->grantsPerOccasion = 15;
    parameters->rarWindowSlots = 5;
    parameters->occasionPeriod = MilliSeconds(5);
    parameters->backoff = MilliSeconds(20);
    parameters->barringFactor = 1;
    parameters->barringTargetLoad = 0.5;
    return parameters;
}

Ptr<RachTrxp>
MakeTrxp(Ptr<RachParameters> parameters)
{
    auto trxp = CreateObject<RachTrxp>();
    trxp->Configure(parameters, false);
    trxp->AssignStreams(1);
    return trxp;
}

struct Grants : RachTestCase
{
    Grants()
        : RachTestCase("lone preambles share the grants fairly, three to a window slot")
    {
    }

    void DoRun() override
    {
        const auto trxp = MakeTrxp(OneCell());
        std::vector<Moments> granted(20);
        for (int occasion = 0; occasion < 4000; ++occasion)
        {
            for (uint32_t user = 0; user < 22; ++user)
            {
                trxp->Receive({user, std::min(user, 20U), 1, 0});
            }
            std::array<int, 6> inSlot{};
            for (const auto& preamble : trxp->Resolve())
            {
                ++inSlot.at(preamble.windowSlot);
                if (preamble.user < 20)
                {
                    granted[preamble.user].Add(preamble.windowSlot > 0);
                }
                NS_TEST_ASSERT_MSG_EQ(preamble.detected, (preamble.user < 20), "both are lost");
            }
            NS_TEST_ASSERT_MSG_EQ((inSlot == std::array{7, 3, 3, 3, 3, 3}), true, "slots");
        }
        for (const Moments& user : granted)
        {
            NS_TEST_EXPECT_MSG_EQ_TOL(user.Mean(), 0.75, 0.03, "no user comes first");
        }
    }
};

struct Detection : RachTestCase
{
    Detection()
        : RachTestCase("TR 37.868 detects the i-th preamble with chance 1 - exp(-i)")
    {
    }

    void DoRun() override
    {
        const auto parameters = OneCell();
        parameters->detection = RachParameters::Detection::TR37868;
        const auto trxp = MakeTrxp(parameters);
        for (uint32_t attempt : {1, 2, 3})
        {
            Moments detected;
            while (detected.count < 40'000)
            {
                trxp->Receive({0, 0, attempt, 0});
                detected.Add(trxp->Resolve()[0].detected);
            }
            NS_TEST_EXPECT_MSG_EQ_TOL(detected.Mean(), 1 - std::exp(-1.0 * attempt), 0.01, attempt);
        }
    }
};

struct Estimation : RachTestCase
{
    Estimation()
        : RachTestCase("dynamic barring admits its target, and lifts when all is quiet")
    {
    }

    void DoRun() override
    {
        BacklogEstimator estimator(*OneCell());
        for (int occasion = 0; occasion < 500; ++occasion)
        {
            // 270 users try, and all who pass are served.
            const double senders = 270 * estimator.GetBarringFactor();
            estimator.Observe(std::lround(54 * std::exp(-senders / 54)), std::lround(senders));
        }
        NS_TEST_EXPECT_MSG_EQ_TOL(estimator.GetBarringFactor(), 27.0 / 270, 0.01, "under load");
        estimator.ObserveSilence(100);
        NS_TEST_EXPECT_MSG_EQ(estimator.GetBarringFactor(), 1, "afterwards");
    }
};

struct Timers : RachTestCase
{
    Timers()
        : RachTestCase("timers that expire together share one event")
    {
    }

    void DoRun() override
    {
        std::ostringstream log;
        BatchTimer timer([&](auto users) {
            log << Simulator::Now().GetNanoSeconds() << ":";
            for (uint32_t user : users)
            {
                log << user << " ";
            }
        });
        timer.Set(9, NanoSeconds(1));
        timer.CancelAll();
        timer.Set(1, NanoSeconds(62)); // 1 and 62 fall in one place of its cache
        timer.Set(2, NanoSeconds(1));
        timer.Set(3, NanoSeconds(62));
        Simulator::Run();
        NS_TEST_EXPECT_MSG_EQ(log.str(), "1:2 62:1 3 ", "expiries");
        NS_TEST_EXPECT_MSG_EQ(Simulator::GetEventCount(), 2, "events");
    }
};

SuiteOf<Grants, Detection, Estimation, Timers> g_access("rach-access");

} // namespace
} // namespace ns3
