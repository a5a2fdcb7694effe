// Python's end of a program that uses ns3-ai's Gym interface.
#ifndef NS3BRIDGE_NATIVE_GYM_HOST_H
#define NS3BRIDGE_NATIVE_GYM_HOST_H

#include "gym-space.h"

namespace ns3bridge
{

class GymHost : public Host
{
  public:
    /// With `asNs3Ai`, values are those of ns3-ai's Ns3Env, for which every ending terminates.
    GymHost(const std::string& path, size_t size, const ObjectNames& names, bool asNs3Ai)
        : Host(path, size, names.lockable),
          m_asNs3Ai(asNs3Ai),
          m_incoming(*segment.Construct<Buffer>(names.toPython)),
          m_outgoing(*segment.Construct<Buffer>(names.toSimulator))
    {
    }

    /// Answers SimInitMsg, and returns the descriptions of the observation and action spaces.
    nb::tuple ShakeHands(nb::handle makeColumn)
    {
        const std::string message = Receive([&] { return std::string(Incoming()); });
        m_observations.emplace(wire::Find(message, 1).bytes, "observation", makeColumn, m_asNs3Ai);
        m_actions.emplace(wire::Find(message, 2).bytes, "action", makeColumn, m_asNs3Ai);
        Send([&] { WriteFlag(DONE); });
        return nb::make_tuple(m_observations->Describe(), m_actions->Describe());
    }

    /// An EnvStateMsg, as the result of Gymnasium's step.
    nb::tuple ReceiveState()
    {
        return Receive([&] {
            wire::Field fields[INFO + 1];
            for (std::string_view rest = Incoming(); !rest.empty();)
            {
                const wire::Field field = wire::TakeField(rest);
                fields[field.number <= INFO ? field.number : 0] = field;
            }
            const std::string_view text = fields[INFO].bytes;
            nb::dict info;
            info[m_infoKey] =
                m_asNs3Ai && text.empty()
                    ? nb::dict()
                    : Checked(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
            const bool over = fields[IS_OVER].varint;
            const bool terminated = over && (m_asNs3Ai || fields[REASON].varint == GAME_OVER);
            return nb::make_tuple(m_observations->Decode(fields[DATA].bytes),
                                  fields[REWARD].Float(),
                                  terminated,
                                  over && !terminated,
                                  info);
        });
    }

    nb::tuple Step(nb::handle action)
    {
        RequireNotWaiting();
        m_message.clear();
        wire::PutNested(m_message, DATA, [&] { m_actions->Encode(action, m_message); });
        if (m_message.size() > sizeof m_outgoing.bytes)
        {
            throw Refused("the action exceeds the 1,024 bytes of ns3-ai's Gym");
        }
        Send([&] { WriteMessage(); });
        return ReceiveState();
    }

    bool RequestStop()
    {
        return TrySend([&] { WriteFlag(STOP); });
    }

  private:
    // Field numbers and enumerations of ns3-ai's messages.proto.
    static constexpr uint64_t DATA = 1, REWARD = 2, IS_OVER = 3, REASON = 4, INFO = 5;
    static constexpr uint64_t DONE = 1, STOP = 2, GAME_OVER = 1;

    struct Buffer
    {
        char bytes[1024];
        uint32_t size;
    };

    std::string_view Incoming() const
    {
        // An overlong message has overwritten its own size.
        if (m_incoming.size > sizeof m_incoming.bytes)
        {
            throw std::length_error(
                "the program's message exceeds the 1,024 bytes of ns3-ai's Gym");
        }
        return {m_incoming.bytes, m_incoming.size};
    }

    void WriteFlag(int number)
    {
        m_message.clear();
        wire::PutNumber(m_message, number, true);
        WriteMessage();
    }

    void WriteMessage()
    {
        m_outgoing.size = m_message.copy(m_outgoing.bytes, sizeof m_outgoing.bytes);
    }

    bool m_asNs3Ai;
    const Buffer& m_incoming;
    Buffer& m_outgoing;
    std::optional<GymSpace> m_observations;
    std::optional<GymSpace> m_actions;
    std::string m_message;
    nb::str m_infoKey{"info"};
};

} // namespace ns3bridge

#endif
