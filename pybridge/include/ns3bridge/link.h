// ns3-ai's hand-over of messages, with a wait that can sleep.
#ifndef NS3BRIDGE_LINK_H
#define NS3BRIDGE_LINK_H

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace ns3bridge
{

using Counter = std::atomic<uint8_t>;

/// One direction: a writer takes `empty` and posts `full`, a reader does the reverse.
struct Slot
{
    Counter empty{1};
    Counter full{0};
};

/// ns3-ai's five bytes.
struct Lockable
{
    Slot toPython;
    Slot toSimulator;
    bool finished = false;
};

static_assert(sizeof(Lockable) == 5);

enum Side
{
    PYTHON,
    SIMULATOR
};

/// What each side tells the other about its waiting. A stock ns3-ai peer leaves its half alone.
struct Presence
{
    static constexpr const char* NAME = "ns3bridge Presence";
    static constexpr int32_t ABSENT = -1;
    static constexpr uint32_t FOR_FULL = 1, FOR_EMPTY = 2; ///< what a side is asleep for

    std::byte before[64]; // keeps these words off the cache lines that change with each message
    std::atomic<uint32_t> asleep[2] = {0, 0};
    std::atomic<int32_t> cpu[2] = {ABSENT, ABSENT};
    std::byte after[64];
};

[[noreturn]] inline void
ExitForLackOfAgent()
{
    std::fprintf(stderr,
                 "%s needs an agent: start it from Python with ns3bridge, or try `ns3bridge run`\n",
                 program_invocation_short_name);
    std::exit(2);
}

/// One side's end of the lockable.
class Link
{
  public:
    /// A segment that stock ns3-ai has made has no `presence`.
    Link(Lockable& lockable, Presence* presence, Side side)
        : m_lockable(lockable),
          m_presence(presence ? presence : &m_unshared),
          m_side(side),
          m_peer(side == PYTHON ? SIMULATOR : PYTHON)
    {
        PublishCpu();
    }

    Slot& Outgoing()
    {
        return m_side == PYTHON ? m_lockable.toSimulator : m_lockable.toPython;
    }

    Slot& Incoming()
    {
        return m_side == PYTHON ? m_lockable.toPython : m_lockable.toSimulator;
    }

    bool& Finished()
    {
        return m_lockable.finished;
    }

    /// Whether the peer is ns3bridge, and has opened the segment.
    bool PeerIsPresent() const
    {
        return m_presence->cpu[m_peer].load() != Presence::ABSENT;
    }

    // To send: await Outgoing().empty, write, MarkWritten. To receive: await Incoming().full, read,
    // MarkRead. A slot's counters never add up to more than 1, so only one side at a time may
    // change them, and plain stores do. They are made together, when the reply goes out, because
    // a spinning peer takes the cache line back after each.

    void MarkRead()
    {
        m_holdsIncoming = true;
    }

    void MarkWritten()
    {
        Outgoing().empty.store(0, std::memory_order_relaxed);
        Release();
        Outgoing().full.store(1);
        WakePeer();
    }

    /// Hands back the slot that was read. Sending and waiting do so by themselves.
    void Release()
    {
        if (std::exchange(m_holdsIncoming, false))
        {
            Incoming().full.store(0, std::memory_order_relaxed);
            Incoming().empty.store(1, std::memory_order_release);
            // With no fence this may miss a sleeper, so a wait for `empty` also polls.
            if (m_presence->asleep[m_peer].load(std::memory_order_relaxed) == Presence::FOR_EMPTY)
            {
                WakePeer();
            }
        }
    }

    /// Whether the counter is posted within a microsecond or two.
    bool AwaitBriefly(Counter& counter)
    {
        if (&counter == &Incoming().full || !counter.load())
        {
            Release();
        }
        return counter.load() || (WorthSpinning() && SpinBriefly(counter));
    }

    /// After AwaitBriefly: waits on, but gives up after a few hundredths of a second or at a
    /// signal.
    bool AwaitOrPause(Counter& counter)
    {
        const auto start = Clock::now();
        bool posted = false;
        while (!posted && WorthSpinning() && Clock::now() - start < SPIN_LIMIT)
        {
            posted = SpinBriefly(counter);
        }
        posted = posted || YieldToPeer(counter, start) || Sleep(counter, start);
        const bool quick = Clock::now() - start < SPIN_LIMIT;
        m_slowWaits = quick ? 0 : std::min(m_slowWaits + 1, SLOW_WAITS_TO_STOP_SPINNING);
        return posted;
    }

    void Await(Counter& counter)
    {
        if (!AwaitBriefly(counter))
        {
            while (!AwaitOrPause(counter))
            {
            }
        }
    }

  private:
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::nanoseconds SPIN_LIMIT = std::chrono::microseconds(200);
    static constexpr std::chrono::nanoseconds SLOW_YIELD = std::chrono::microseconds(500);
    static constexpr std::chrono::nanoseconds PAUSE_AFTER = std::chrono::milliseconds(20);
    static constexpr std::chrono::nanoseconds LONGEST_POLL = std::chrono::milliseconds(2);
    static constexpr int SLOW_WAITS_TO_STOP_SPINNING = 3;

    void WakePeer()
    {
        auto& asleep = m_presence->asleep[m_peer];
        if (asleep.load() && asleep.exchange(0))
        {
            syscall(SYS_futex, &asleep, FUTEX_WAKE, 1, nullptr, nullptr, 0);
        }
    }

    int32_t PublishCpu()
    {
        const int32_t cpu = std::max(sched_getcpu(), 0);
        if (m_presence->cpu[m_side].load(std::memory_order_relaxed) != cpu)
        {
            m_presence->cpu[m_side].store(cpu, std::memory_order_relaxed);
        }
        return cpu;
    }

    bool SharesCore()
    {
        return PublishCpu() == m_presence->cpu[m_peer].load(std::memory_order_relaxed);
    }

    bool PeerIsQuick() const
    {
        return m_slowWaits < SLOW_WAITS_TO_STOP_SPINNING;
    }

    bool WorthSpinning()
    {
        return !SharesCore() && PeerIsQuick();
    }

    /// On a shared core, a yield is the cheapest hand-over. But if a third thread is busy there,
    /// each yield gives it a whole time slice, so a slow one suspends yielding for a while.
    bool YieldToPeer(Counter& counter, Clock::time_point start)
    {
        // Now and then sleep all the same: a wake-up is when Linux moves us to an idle core.
        if (start < m_yieldAgainAt || !PeerIsQuick() || ++m_yields % 64 == 0)
        {
            return false;
        }
        for (int i = 0; i < 8 && SharesCore(); ++i)
        {
            sched_yield();
            const auto waited = Clock::now() - start;
            if (waited > SLOW_YIELD)
            {
                m_yieldAgainAt = start + std::min<Clock::duration>(20 * waited, 5 * PAUSE_AFTER);
                return false;
            }
            if (counter.load())
            {
                return true;
            }
        }
        return false;
    }

    static bool SpinBriefly(Counter& counter)
    {
        for (int i = 0; i < 64; ++i)
        {
            if (counter.load())
            {
                return true;
            }
#ifdef __x86_64__
            __builtin_ia32_pause();
#endif
        }
        return false;
    }

    bool Sleep(Counter& counter, Clock::time_point start)
    {
        auto& asleep = m_presence->asleep[m_side];
        const uint32_t reason =
            &counter == &Incoming().full ? Presence::FOR_FULL : Presence::FOR_EMPTY;
        bool posted = false;
        for (bool signalled = false; !signalled;)
        {
            asleep.store(reason);
            posted = counter.load();
            const auto waited = Clock::now() - start;
            if (posted || waited >= PAUSE_AFTER)
            {
                break;
            }
            // A stock peer never wakes us, so poll it, less often as the wait goes on.
            const auto nap = PeerIsPresent() && reason == Presence::FOR_FULL
                                 ? PAUSE_AFTER
                                 : std::min(waited / 8 + SPIN_LIMIT / 16, LONGEST_POLL);
            const timespec timeout{0, nap.count()};
            signalled = syscall(SYS_futex, &asleep, FUTEX_WAIT, reason, &timeout, nullptr, 0) &&
                        errno == EINTR;
        }
        asleep.store(0);
        PublishCpu();
        return posted;
    }

    Lockable& m_lockable;
    Presence* m_presence;
    Presence m_unshared{};
    bool m_holdsIncoming = false;
    Side m_side;
    Side m_peer;
    int m_slowWaits = 0;
    unsigned m_yields = 0;
    Clock::time_point m_yieldAgainAt;
};

} // namespace ns3bridge

#endif
