#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

/// Readers of data files. They throw a `ValueError` for a damaged file and `Unsupported` for what the engine lacks.
namespace stridescope::formats {

/// A stretch of memory that keeps the whole alive. What is written to it never reaches a file.
struct Bytes {
    std::shared_ptr<std::byte> first;
    int64_t size = 0;

    /// Zeros.
    static Bytes allocate(int64_t size);
    static Bytes copyOf(std::string_view text);
    /// A large file is mapped, so that only what is used is read.
    static Bytes ofFile(const std::string& path);

    std::string_view text() const { return {reinterpret_cast<const char*>(first.get()), static_cast<size_t>(size)}; }
    /// `what` names the part, for the error if it lies outside.
    Bytes part(int64_t offset, int64_t length, std::string_view what) const;
    /// A copy with the bytes of each item in the other order.
    Bytes swapped(int64_t itemSize) const;
};

/// Reads from front to back, and throws at the end.
class Cursor {
public:
    Cursor(std::string_view bytes, std::string_view what, int64_t position = 0)
        : m_bytes(bytes), m_what(what), m_position(position) {}

    std::string_view take(int64_t length);
    /// Without its newline.
    std::string_view takeLine();
    /// Little-endian; unsigned unless it has 8 bytes.
    int64_t takeInteger(int width);
    int64_t position() const { return m_position; }

private:
    std::string_view m_bytes;
    std::string_view m_what;
    int64_t m_position;
};

/// A name from a file, cut short and made fit for a message.
std::string shown(std::string_view name);

} // namespace stridescope::formats
