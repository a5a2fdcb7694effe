// What the parts of the extension module share.
#ifndef NS3BRIDGE_NATIVE_H
#define NS3BRIDGE_NATIVE_H

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
// NumPy's own interface makes an array several times faster than nanobind's.
#include <numpy/arrayobject.h>

#include <ns3bridge/link.h>

namespace nb = nanobind;

namespace ns3bridge
{

/// The simulator has exited, or has run out of time.
struct SimulatorLost : std::exception
{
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
          link(Prepare(segment, lockableName), PYTHON, lockableName)
    {
    }

    /// `isAlive` is asked now and then during a long wait.
    void Watch(nb::callable isAlive)
    {
        m_isAlive = std::move(isAlive);
    }

    void Take(Counter& counter)
    {
        if (!link.TakeSoon(counter))
        {
            Wait(counter);
        }
    }

    Segment segment;
    Link link;

  private:
    static Segment& Prepare(Segment& segment, const std::string& lockableName)
    {
        segment.Construct<Presence>(Presence::NAME);
        segment.Construct<Lockable>(lockableName);
        return segment;
    }

    void Wait(Counter& counter)
    {
        while (true)
        {
            {
                nb::gil_scoped_release released;
                if (link.TakeOrPause(counter))
                {
                    return;
                }
            }
            if (PyErr_CheckSignals())
            {
                throw nb::python_error();
            }
            // In this order, a message sent just before an exit still counts.
            const bool alive = nb::cast<bool>(m_isAlive());
            if (Link::TryTake(counter))
            {
                return;
            }
            if (!alive)
            {
                throw SimulatorLost();
            }
        }
    }

    nb::callable m_isAlive;
};

} // namespace ns3bridge

#endif
