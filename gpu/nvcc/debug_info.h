#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Reads the DWARF that `nvcc -G` writes into PTX. It is there as directives such as `.b8 17,1`, not in an ELF file,
/// so libdw cannot open it. The bytes are first gathered from the text, and then decoded into a tree of entries.
namespace stridescope::gpu::nvcc {

/// The addresses in a section, which are names of labels and variables. Each is a number that counts from 1.
using DebugSymbols = std::vector<std::string>;

/// The bytes of a section such as ".debug_info". Without `symbols`, an address becomes zero.
std::string debugSection(std::string_view ptx, std::string_view name, DebugSymbols* symbols = nullptr);

/// Reads the numbers of DWARF. It throws `Unsupported` at the end of its bytes.
class DwarfCursor {
public:
    explicit DwarfCursor(std::string_view bytes) : m_bytes(bytes) {}

    bool isAtEnd() const { return m_position == m_bytes.size(); }
    size_t position() const { return m_position; }
    std::string_view take(uint64_t count);
    uint64_t fixed(size_t size);
    /// LEB128.
    uint64_t variable(bool isSigned = false);
    std::string_view text();

private:
    std::string_view m_bytes;
    size_t m_position = 0;
};

/// Tags and attributes have the numbers of <dwarf.h>.
struct DebugEntry {
    std::optional<uint64_t> number(int attribute) const;
    /// Of a string or a block. Empty if there is no such attribute.
    std::string_view bytes(int attribute) const;

    struct Attribute {
        int name = 0;
        uint64_t number = 0; ///< A reference is the offset of its entry.
        std::string_view bytes;
    };

    int tag = 0;
    std::vector<Attribute> attributes;
    std::vector<const DebugEntry*> children;
};

class DebugInfo {
public:
    /// Throws `Unsupported` if they cannot be decoded.
    DebugInfo(std::string info, std::string_view abbreviations);
    DebugInfo(const DebugInfo&) = delete;
    DebugInfo& operator=(const DebugInfo&) = delete;

    /// Null if there is none.
    const DebugEntry* find(int tag, int attribute, std::string_view text) const;
    const std::map<uint64_t, DebugEntry>& entries() const { return m_entries; }
    /// The entry that an attribute refers to, or null.
    const DebugEntry* follow(const DebugEntry& entry, int attribute) const;

private:
    std::string m_info;
    std::map<uint64_t, DebugEntry> m_entries; ///< By offset.
};

/// A member's offset in its struct.
int64_t memberOffsetOf(const DebugEntry& member);

} // namespace stridescope::gpu::nvcc
