// A struct's numbers as attributes, which a script for ns3-ai reads and writes one at a time.
#ifndef NS3BRIDGE_NATIVE_STRUCT_VIEW_H
#define NS3BRIDGE_NATIVE_STRUCT_VIEW_H

#include "column.h"

namespace ns3bridge
{

/// The base of ns3bridge.ns3ai.structs.Struct.
struct StructView
{
    /// `view` is a writable memoryview of the struct.
    explicit StructView(nb::object view)
        : memory(std::move(view)),
          data(static_cast<std::byte*>(PyMemoryView_GET_BUFFER(memory.ptr())->buf))
    {
    }

    nb::object memory;
    std::byte* data;
};

/// A descriptor, for a subclass of StructView. It takes half the time of a property in Python.
class NumberMember
{
  public:
    NumberMember(nb::handle name, nb::handle column, size_t offset)
        : m_codec(name, column, ColumnCodec::ALL_THAT_FITS),
          m_offset(offset)
    {
    }

    static PyObject* Get(PyObject* self, PyObject* owner, PyObject*)
    {
        auto& member = *nb::inst_ptr<NumberMember>(self);
        return owner ? member.m_codec.ReadRow(member.In(owner)).release().ptr() : Py_NewRef(self);
    }

    static int Set(PyObject* self, PyObject* owner, PyObject* value)
    {
        auto& member = *nb::inst_ptr<NumberMember>(self);
        try
        {
            member.m_codec.Write(value ? value : Py_None, member.In(owner), 1);
            return 0;
        }
        catch (const std::exception& error)
        {
            PyErr_SetString(PyExc_TypeError, error.what()); // as pybind11 raises
            return -1;
        }
    }

  private:
    std::byte* In(PyObject* owner) const
    {
        return nb::inst_ptr<StructView>(owner)->data + m_offset;
    }

    ColumnCodec m_codec;
    size_t m_offset;
};

} // namespace ns3bridge

#endif
