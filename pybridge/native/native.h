// What the parts of the extension module share.
#ifndef NS3BRIDGE_NATIVE_H
#define NS3BRIDGE_NATIVE_H

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
// NumPy's own interface makes an array several times faster than nanobind's.
#include <numpy/arrayobject.h>

#include <ns3bridge/segment.h>

namespace nb = nanobind;

namespace ns3bridge
{

/// The simulator has exited, or has run out of time.
struct SimulatorLost : std::exception
{
};

/// The program has set the finished flag.
struct Finished : std::exception
{
};

/// A call that is refused, such as values that do not fit their column. Nothing has been sent.
struct Refused : std::runtime_error
{
    using std::runtime_error::runtime_error;
};

/// Takes over a new reference from Python's C interface.
inline nb::object
Checked(void* object)
{
    if (!object)
    {
        throw nb::python_error();
    }
    return nb::steal(static_cast<PyObject*>(object));
}

inline PyArrayObject*
AsArray(nb::handle array)
{
    return reinterpret_cast<PyArrayObject*>(array.ptr());
}

inline PyArray_Descr*
AsDtype(nb::handle dtype)
{
    return reinterpret_cast<PyArray_Descr*>(dtype.ptr());
}

/// An instance of a named tuple, with its items still to be set.
inline nb::object
NewTuple(nb::handle type, size_t size)
{
    auto* tupleType = reinterpret_cast<PyTypeObject*>(type.ptr());
    return Checked(tupleType->tp_alloc(tupleType, size));
}

/// A new array that owns a copy of `data`.
inline nb::object
CopyToArray(nb::handle dtype, int dimensions, const npy_intp* shape, const void* data, size_t size)
{
    nb::object array = Checked(PyArray_NewFromDescr(&PyArray_Type,
                                                    AsDtype(dtype.inc_ref()),
                                                    dimensions,
                                                    shape,
                                                    nullptr,
                                                    nullptr,
                                                    0,
                                                    nullptr));
    std::memcpy(PyArray_DATA(AsArray(array)), data, size);
    return array;
}

/// Python's end of a new segment. Its waits release the GIL, and end at Ctrl-C or a lost simulator.
class Host
{
  public:
    Host(const std::string& path, size_t size, const std::string& lockableName)
        : segment(path, size),
          link(*segment.Construct<Lockable>(lockableName),
               segment.Construct<Presence>(Presence::NAME),
               PYTHON)
    {
    }

    virtual ~Host() = default;

    /// `isAlive(hasConnected)` is asked now and then during a long wait. Unless it is None,
    /// `explain(hasSpoken)` then raises an error in place of SimulatorLost.
    void Watch(nb::callable isAlive, nb::object explain)
    {
        m_isAlive = std::move(isAlive);
        m_explain = std::move(explain);
    }

    /// A program may open the segment long before its first message.
    virtual bool HasConnected() const
    {
        return hasSpoken || link.PeerIsPresent() || !segment.IsSoleUser();
    }

    void Await(Counter& counter)
    {
        if (!link.AwaitBriefly(counter))
        {
            m_waiting = true; // stays so if the wait throws, after which the program is ended
            Wait(counter);
            m_waiting = false;
        }
    }

    /// Waits for room, and lets `write` fill the outgoing message.
    template <typename Write>
    void Send(Write write)
    {
        Await(link.Outgoing().empty);
        write();
        link.MarkWritten();
    }

    /// Sends only if no other thread is waiting for the program, and there is room.
    template <typename Write>
    bool TrySend(Write write)
    {
        const bool room = !m_waiting && link.Outgoing().empty.load();
        if (room)
        {
            Send(write);
        }
        return room;
    }

    /// Call before touching a message: the GIL alone does not keep out a second thread.
    void RequireNotWaiting() const
    {
        if (m_waiting)
        {
            throw Refused("another thread is waiting for this simulator");
        }
    }

    /// Waits for a message, and returns what `read` makes of it.
    template <typename Read>
    auto Receive(Read read)
    {
        Await(link.Incoming().full);
        auto message = read();
        hasSpoken = true;
        link.MarkRead();
        return message;
    }

    Segment segment;
    Link link;
    bool hasSpoken = false;

  private:
    bool AwaitWithoutGil(Counter& counter)
    {
        nb::gil_scoped_release released;
        return link.AwaitOrPause(counter);
    }

    void Wait(Counter& counter)
    {
        while (true)
        {
            if (AwaitWithoutGil(counter))
            {
                return;
            }
            if (PyErr_CheckSignals())
            {
                throw nb::python_error();
            }
            // In this order, a message sent just before an exit still counts.
            const bool alive = !m_isAlive || nb::cast<bool>(m_isAlive(HasConnected()));
            if (counter.load())
            {
                return;
            }
            if (!alive)
            {
                if (!m_explain.is_none())
                {
                    m_explain(hasSpoken);
                }
                throw SimulatorLost();
            }
        }
    }

    nb::callable m_isAlive;
    nb::object m_explain;
    bool m_waiting = false;
};

} // namespace ns3bridge

#endif
