// Shared memory as a file, whose pages are claimed before they are touched.
#ifndef NS3BRIDGE_MAPPING_H
#define NS3BRIDGE_MAPPING_H

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <fcntl.h>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace ns3bridge
{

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

} // namespace ns3bridge

#endif
