// The shared memory: a Boost.Interprocess managed segment, as ns3-ai uses.
#ifndef NS3BRIDGE_SEGMENT_H
#define NS3BRIDGE_SEGMENT_H

#include <boost/interprocess/managed_shared_memory.hpp>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace ns3bridge
{

/// The names of the three objects in a segment. The defaults are ns3-ai's.
struct ObjectNames
{
    std::string toPython = "My Cpp to Python Msg";
    std::string toSimulator = "My Python to Cpp Msg";
    std::string lockable = "My Lockable";
};

/// A shared mapping of a file from some offset on, which can grow.
class Mapping
{
  public:
    Mapping(const std::string& path, size_t offset)
        : m_file(open(path.c_str(), O_RDWR | O_CLOEXEC)),
          m_offset(offset)
    {
        if (m_file < 0)
        {
            throw std::system_error(errno, std::generic_category(), "cannot open " + path);
        }
    }

    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    ~Mapping()
    {
        if (m_data)
        {
            munmap(m_data, m_size);
        }
        close(m_file);
    }

    int Descriptor() const
    {
        return m_file;
    }

    /// Whether nobody else has the file open or mapped: only then does Linux grant a write lease.
    bool IsSoleUser() const
    {
        fcntl(m_file, F_SETSIG, SIGURG); // harmless, unlike the SIGIO that ends a lease by default
        return fcntl(m_file, F_SETLEASE, F_WRLCK) == 0 && fcntl(m_file, F_SETLEASE, F_UNLCK) == 0;
    }

    size_t FileSize() const
    {
        return lseek(m_file, 0, SEEK_END);
    }

    /// The start of at least `size` bytes. Growing may move them.
    std::byte* Reserve(size_t size)
    {
        if (size > m_size)
        {
            Grow(size);
        }
        return m_data;
    }

  private:
    void Grow(size_t size)
    {
        // Pages are claimed now, because touching one that cannot be had is a SIGBUS.
        int error = EINTR;
        while (error == EINTR)
        {
            error = posix_fallocate(m_file, m_offset + m_size, size - m_size);
        }
        void* data = MAP_FAILED;
        if (!error)
        {
            data = m_data
                       ? mremap(m_data, m_size, size, MREMAP_MAYMOVE)
                       : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, m_file, m_offset);
        }
        if (data == MAP_FAILED)
        {
            throw std::system_error(error ? error : errno,
                                    std::generic_category(),
                                    "cannot get " + std::to_string(size) +
                                        " bytes of shared memory");
        }
        m_data = static_cast<std::byte*>(data);
        m_size = size;
    }

    int m_file;
    size_t m_offset;
    std::byte* m_data = nullptr;
    size_t m_size = 0;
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

[[noreturn]] inline void
ExitForLackOfAgent()
{
    std::fprintf(stderr,
                 "%s needs an agent: start it from Python with ns3bridge, or try `ns3bridge run`\n",
                 program_invocation_short_name);
    std::exit(2);
}

} // namespace ns3bridge

#endif
