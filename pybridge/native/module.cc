// The extension module ns3bridge._native.
#include "gym-host.h"
#include "record-host.h"
#include "struct-view.h"
#include "table-host.h"

#include <ns3bridge/agent.h>

using namespace ns3bridge;

namespace
{

void
BindHosts(nb::module_& module)
{
    nb::class_<ObjectNames>(module, "ObjectNames")
        .def(nb::init<>())
        .def(nb::init<std::string, std::string, std::string>());

    nb::class_<Host>(module, "Host")
        .def("watch", &Host::Watch, nb::arg(), nb::arg().none() = nb::none())
        .def_prop_ro("has_connected", &Host::HasConnected)
        .def_ro("has_spoken", &Host::hasSpoken);

    nb::class_<TableHost, Host>(module, "TableHost")
        .def(nb::init<const std::string&>())
        .def("fileno", &TableHost::Descriptor)
        .def("receive_schema", &TableHost::ReceiveSchema)
        .def("declare", &TableHost::Declare)
        .def("reset", &TableHost::Reset)
        .def("step", &TableHost::Step, nb::arg().none())
        .def("check_row", &TableHost::CheckRow, nb::arg().none())
        .def("parse", &TableHost::Parse, nb::arg().none())
        .def("close", &TableHost::Close)
        .def_prop_ro("time_ms", &TableHost::TimeMs)
        .def_ro("last_words", &TableHost::lastWords);

    nb::class_<RecordHost, Host>(module, "RecordHost")
        .def(nb::init<const std::string&, size_t, const ObjectNames&, nb::handle, nb::handle>())
        .def("receive", &RecordHost::ReceiveRecords)
        .def("send", &RecordHost::SendRecords, nb::arg().none())
        .def("begin_receive", &RecordHost::BeginReceive)
        .def("end_receive", [](RecordHost& host) { host.link.MarkRead(); })
        .def("begin_send", [](RecordHost& host) { host.Await(host.link.Outgoing().empty); })
        .def("end_send", [](RecordHost& host) { host.link.MarkWritten(); })
        .def("has_finished", [](RecordHost& host) { return host.hasFinished; })
        .def("in_place",
             [](RecordHost& host, bool outgoing) {
                 return host.Message(outgoing).InPlace(nb::find(host));
             })
        .def("resize", [](RecordHost& host, bool outgoing, size_t rows) {
            host.Message(outgoing).Resize(rows);
        });

    nb::class_<GymHost, Host>(module, "GymHost")
        .def(nb::init<const std::string&, size_t, const ObjectNames&, bool>())
        .def("shake_hands", &GymHost::ShakeHands)
        .def("receive_state", &GymHost::ReceiveState)
        .def("step", &GymHost::Step, nb::arg().none())
        .def("request_stop", &GymHost::RequestStop);
}

void
BindStructs(nb::module_& module)
{
    nb::class_<StructView>(module, "StructView")
        .def(nb::init<nb::object>())
        .def_ro("_memory", &StructView::memory);

    static PyType_Slot slots[] = {{Py_tp_descr_get, reinterpret_cast<void*>(NumberMember::Get)},
                                  {Py_tp_descr_set, reinterpret_cast<void*>(NumberMember::Set)},
                                  {0, nullptr}};
    nb::class_<NumberMember>(module, "NumberMember", nb::type_slots(slots))
        .def(nb::init<nb::handle, nb::handle, size_t>());
}

/// The simulator's side, for scenarios written in Python.
void
BindAgent(nb::module_& module)
{
    nb::class_<Table>(module, "Table")
        .def("add_field",
             [](Table& table,
                std::string name,
                char kind,
                size_t itemSize,
                bool isArray,
                size_t width,
                nb::handle column) {
                 table.AddField({name, kind, itemSize, isArray, width, RangesOf(column)});
             })
        .def("fill",
             [](Table& table, size_t rows, nb::list columns) {
                 table.Clear();
                 table.AddRows(rows);
                 for (size_t i = 0; i < columns.size(); ++i)
                 {
                     Field& field = table.Fields().at(i);
                     const auto bytes = nb::cast<nb::bytes>(columns[i]);
                     std::memcpy(field.bytes.data(),
                                 bytes.data(),
                                 std::min(bytes.size(), rows * field.RowSize()));
                 }
             })
        .def("rows", &Table::Rows)
        .def("column", [](Table& table, size_t index) {
            const Field& field = table.Fields().at(index);
            return nb::bytearray(field.bytes.data(), table.Rows() * field.RowSize());
        });

    using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
    nb::class_<Agent>(module, "Agent")
        .def(nb::init<>())
        .def("add_table", &Agent::AddTable, nb::rv_policy::reference_internal)
        .def("add_actions", &Agent::AddActions, nb::rv_policy::reference_internal)
        .def("set_metadata", &Agent::SetMetadata)
        .def("set_clock",
             [](Agent& agent, nb::callable nowMs) {
                 agent.SetClock([nowMs] {
                     nb::gil_scoped_acquire held;
                     return nb::cast<double>(nowMs());
                 });
             })
        .def("next_episode", &Agent::NextEpisode, WithoutGil())
        .def("seed", &Agent::Seed)
        .def("exchange", &Agent::Exchange, WithoutGil())
        .def("end_episode", [](Agent& agent, bool terminated) {
            agent.EndEpisode(terminated ? Ending::TERMINATED : Ending::TRUNCATED);
        });
}

} // namespace

NB_MODULE(_native, module)
{
    if (PyArray_ImportNumPyAPI() < 0)
    {
        throw nb::python_error();
    }
    // A simulator may well be open when the interpreter exits.
    nb::set_leak_warnings(false);

    module.attr("SEGMENT_VARIABLE") = SEGMENT_VARIABLE;
    module.attr("BOOST_VERSION") = BOOST_LIB_VERSION;
    module.def("is_unused", [](const std::string& path) { return Mapping(path, 0).IsSoleUser(); });
    nb::exception<SimulatorLost>(module, "SimulatorLost");
    nb::exception<Finished>(module, "Finished");
    nb::exception<Refused>(module, "Refused", PyExc_ValueError);
    BindHosts(module);
    BindStructs(module);
    BindAgent(module);
}
