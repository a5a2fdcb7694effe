// The shared memory: a Boost.Interprocess managed segment, as ns3-ai uses.
#ifndef NS3BRIDGE_SEGMENT_H
#define NS3BRIDGE_SEGMENT_H

#include "link.h"
#include "mapping.h"

#include <boost/interprocess/managed_shared_memory.hpp>
#include <boost/version.hpp>

namespace ns3bridge
{

/// The names of the three objects in a segment. The defaults are ns3-ai's.
struct ObjectNames
{
    std::string toPython = "My Cpp to Python Msg";
    std::string toSimulator = "My Python to Cpp Msg";
    std::string lockable = "My Lockable";
};

/// A managed_shared_memory reached by path, so that it can also live in a file with no name.
class Segment
{
  public:
    using Manager = boost::interprocess::managed_shared_memory::segment_manager;

    /// Lays out a new segment in the empty file at `path`.
    Segment(const std::string& path, size_t size)
        : m_mapping(path, 0)
    {
        std::byte* start = m_mapping.Reserve(size);
        m_manager = new (start + MANAGER_OFFSET) Manager(size - MANAGER_OFFSET);
        *reinterpret_cast<uint32_t*>(start) = INITIALIZED;
    }

    /// Opens the segment that Python has laid out.
    explicit Segment(const std::string& path)
        : m_mapping(path, 0)
    {
        const size_t size = m_mapping.FileSize();
        std::byte* start = m_mapping.Reserve(size);
        if (size < sizeof(Manager) || *reinterpret_cast<uint32_t*>(start) != INITIALIZED)
        {
            throw std::runtime_error(path + " is not a shared-memory segment");
        }
        m_manager = reinterpret_cast<Manager*>(start + MANAGER_OFFSET);
    }

    bool IsSoleUser() const
    {
        return m_mapping.IsSoleUser();
    }

    size_t OffsetOf(const void* object) const
    {
        return static_cast<const char*>(object) - reinterpret_cast<char*>(m_manager) +
               MANAGER_OFFSET;
    }

    Manager* GetManager() const
    {
        return m_manager;
    }

    template <typename T>
    T* Construct(const std::string& name, size_t count = 1)
    {
        return m_manager->construct<T>(name.c_str())[count]();
    }

    /// The named object, or null.
    template <typename T>
    T* Find(const std::string& name) const
    {
        return reinterpret_cast<T*>(m_manager->find<char>(name.c_str()).first);
    }

    template <typename T>
    T* Require(const std::string& name) const
    {
        const auto [object, size] = m_manager->find<char>(name.c_str());
        if (!object)
        {
            throw std::runtime_error(
                "the segment holds no object named '" + name +
                "': either the names differ, or the two sides were built with Boost versions "
                "that lay segments out differently (this side has " BOOST_LIB_VERSION ")");
        }
        if (size % sizeof(T) != 0)
        {
            throw std::runtime_error("'" + name + "' takes " + std::to_string(size) +
                                     " bytes in Python and " + std::to_string(sizeof(T)) +
                                     " in C++");
        }
        return reinterpret_cast<T*>(object);
    }

  private:
    // Boost puts a state word first, then the manager at its own alignment.
    static constexpr uint32_t INITIALIZED = 2;
    static constexpr size_t MANAGER_OFFSET = Manager::memory_algorithm::Alignment;

    Mapping m_mapping;
    Manager* m_manager;
};

/// What a boost::interprocess::vector in a segment consists of.
struct SharedVector
{
    boost::interprocess::offset_ptr<Segment::Manager> manager;
    boost::interprocess::offset_ptr<std::byte> data;
    size_t size;
    size_t capacity;
};

} // namespace ns3bridge

#endif
