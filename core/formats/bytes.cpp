#include "core/formats/bytes.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace stridescope::formats {
namespace {

/// A smaller file is copied, so that it may be rewritten while its run is shown.
constexpr int64_t leastMappedBytes = 4 << 20;

void checkInside(int64_t offset, int64_t length, int64_t size, std::string_view what) {
    if (offset < 0 || length < 0 || offset > size || length > size - offset)
        throw ValueError("it is cut short or damaged: {} needs {} bytes from byte {}, of {}", what, length, offset,
                         size);
}

[[noreturn]] void failAsSystemSays() {
    const int error = errno;
    throw RuntimeError("{}", std::strerror(error))
        .raisedAs(error == ENOENT   ? "FileNotFoundError"
                  : error == EACCES ? "PermissionError"
                                    : "OSError");
}

} // namespace

Bytes Bytes::allocate(int64_t size) {
    void* memory = size <= memoryLimit().most ? std::calloc(size + 1, 1) : nullptr;
    if (!memory)
        throw RuntimeError("{} more would pass {}", bytesText(size), memoryLimit().text).raisedAs("MemoryError");
    return {{static_cast<std::byte*>(memory), std::free}, size};
}

Bytes Bytes::copyOf(std::string_view text) {
    Bytes copy = allocate(std::ssize(text));
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(copy.first.get()));
    return copy;
}

Bytes Bytes::ofFile(const std::string& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); // opening a pipe would wait
    if (descriptor < 0)
        failAsSystemSays();
    const std::shared_ptr<void> closer(nullptr, [descriptor](void*) { close(descriptor); });
    struct stat status {};
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        throw RuntimeError("it is {}", S_ISDIR(status.st_mode) ? "a folder" : "no ordinary file").raisedAs("OSError");
    const int64_t size = status.st_size;
    if (size >= leastMappedBytes) {
        void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
        if (mapped == MAP_FAILED)
            failAsSystemSays();
        return {{static_cast<std::byte*>(mapped), [size](std::byte* first) { munmap(first, size); }}, size};
    }
    Bytes bytes = allocate(size);
    bytes.size = read(descriptor, bytes.first.get(), size);
    if (bytes.size < 0)
        failAsSystemSays();
    return bytes;
}

Bytes Bytes::part(int64_t offset, int64_t length, std::string_view what) const {
    checkInside(offset, length, size, what);
    return {{first, first.get() + offset}, length};
}

Bytes Bytes::swapped(int64_t itemSize) const {
    Bytes copy = copyOf(text());
    for (int64_t at = 0; at + itemSize <= size; at += itemSize)
        std::reverse(copy.first.get() + at, copy.first.get() + at + itemSize);
    return copy;
}

std::string_view Cursor::take(int64_t length) {
    checkInside(m_position, length, std::ssize(m_bytes), m_what);
    return m_bytes.substr(std::exchange(m_position, m_position + length), length);
}

std::string_view Cursor::takeLine() {
    const auto end = static_cast<int64_t>(std::min(m_bytes.find('\n', m_position), m_bytes.size()));
    const std::string_view line = take(end - m_position + 1);
    return line.substr(0, line.size() - 1);
}

int64_t Cursor::takeInteger(int width) {
    int64_t value = 0;
    std::memcpy(&value, take(width).data(), width);
    return value;
}

std::string shown(std::string_view name) {
    constexpr size_t longest = 120;
    std::string text = isUtf8(name) ? std::string(name) : "a name that is no text";
    std::replace_if(
        text.begin(), text.end(), [](unsigned char c) { return c < ' '; }, '?');
    size_t end = std::min(text.size(), longest);
    while (end < text.size() && isUtf8Continuation(text[end]))
        ++end;
    return end < text.size() ? text.substr(0, end) + "…" : text;
}

} // namespace stridescope::formats
