// The extension module ns3bridge._native.
#include "table-host.h"

using namespace ns3bridge;

NB_MODULE(_native, module)
{
    if (PyArray_ImportNumPyAPI() < 0)
    {
        throw nb::python_error();
    }
    // A simulator may well be open when the interpreter exits.
    nb::set_leak_warnings(false);

    module.attr("SEGMENT_VARIABLE") = SEGMENT_VARIABLE;
    nb::exception<SimulatorLost>(module, "SimulatorLost");
    nb::exception<Finished>(module, "Finished");
    nb::exception<BadValues>(module, "BadValues", PyExc_ValueError);

    nb::class_<Host>(module, "Host").def("watch", &Host::Watch);

    nb::class_<TableHost, Host>(module, "TableHost")
        .def(nb::init<const std::string&>())
        .def("fileno", &TableHost::Descriptor)
        .def("receive_schema", &TableHost::ReceiveSchema)
        .def("declare", &TableHost::Declare)
        .def("reset", &TableHost::Reset)
        .def("step", &TableHost::Step, nb::arg("actions").none())
        .def("close", &TableHost::Close)
        .def_ro("last_words", &TableHost::lastWords);
}
