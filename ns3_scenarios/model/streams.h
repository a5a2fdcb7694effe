#ifndef RACHLAB_STREAMS_H
#define RACHLAB_STREAMS_H

#include <ns3/random-variable-stream.h>

namespace ns3
{

/**
 * A variable on a numbered stream of the present run.
 *
 * AssignStreams makes its variables anew, because a normal or gamma variable keeps a spare draw
 * through SetStream, which would leak from one episode into the next.
 */
template <typename Variable = UniformRandomVariable>
Ptr<Variable>
CreateOnStream(int64_t stream)
{
    auto variable = CreateObject<Variable>();
    variable->SetStream(stream);
    return variable;
}

/// A whole number below `count`.
inline uint32_t
DrawBelow(UniformRandomVariable& uniform, size_t count)
{
    return static_cast<uint32_t>(uniform.GetValue(0, static_cast<double>(count)));
}

} // namespace ns3

#endif
