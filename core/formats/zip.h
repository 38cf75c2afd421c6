#pragma once

#include "core/formats/bytes.h"

#include <unordered_map>
#include <vector>

namespace stridescope::formats {

/// Read here, since a stored member must stay where it is mapped, and libzip does not say where that is.
class Zip {
public:
    struct Member {
        std::string name;
        int64_t method = 0;
        bool isEncrypted = false;
        uint32_t checksum = 0;
        int64_t packedSize = 0;
        int64_t size = 0;
        int64_t headerOffset = 0;
    };

    static bool recognises(std::string_view bytes) { return bytes.starts_with("PK"); }
    explicit Zip(Bytes file);

    const std::vector<Member>& members() const { return m_members; }
    const Member* find(const std::string& name) const;
    /// Its first `most` bytes. Only an inflated member's checksum is checked, which costs no extra pass over the file.
    Bytes read(const Member& member, int64_t most = INT64_MAX) const { return read(m_file, member, most); }
    static Bytes read(const Bytes& file, const Member& member, int64_t most = INT64_MAX);

private:
    Bytes m_file;
    std::vector<Member> m_members;
    std::unordered_map<std::string, size_t> m_positions;
};

} // namespace stridescope::formats
