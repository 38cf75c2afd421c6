#include "core/formats/zip.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

#include <zlib.h>

#include <algorithm>

namespace stridescope::formats {
namespace {

constexpr int64_t seeZip64 = 0xFFFFFFFF;
constexpr int64_t stored = 0;
constexpr int64_t deflated = 8;
/// Deflate cannot pack more than this into one byte.
constexpr int64_t bestRatio = 1032;

void expect(Cursor& cursor, std::string_view signature, std::string_view what) {
    if (cursor.take(4) != signature)
        throw ValueError("it is damaged: byte {} does not start {}", cursor.position() - 4, what);
}

/// Its offset, and how many members it has.
std::pair<int64_t, int64_t> findDirectory(std::string_view file) {
    constexpr size_t endBytes = 22;
    constexpr size_t locatorBytes = 20;
    const size_t tail = file.size() - std::min(file.size(), endBytes + UINT16_MAX);
    const size_t found = file.size() < endBytes ? std::string_view::npos
                                                : file.substr(tail).rfind("PK\5\6", file.size() - tail - endBytes);
    if (found == std::string_view::npos)
        throw ValueError("it is cut short: the zip archive has no directory at its end");
    const size_t end = tail + found;
    if (end < locatorBytes || file.substr(end - locatorBytes, 4) != "PK\6\7") {
        Cursor cursor(file, "the end of the archive", static_cast<int64_t>(end) + 10);
        const int64_t count = cursor.takeInteger(2);
        cursor.take(4);
        return {cursor.takeInteger(4), count};
    }
    Cursor cursor(file, "the zip64 record", Cursor(file, {}, static_cast<int64_t>(end) - 12).takeInteger(8));
    expect(cursor, "PK\6\6", "the zip64 record");
    cursor.take(28);
    const int64_t count = cursor.takeInteger(8);
    cursor.take(8);
    return {cursor.takeInteger(8), count};
}

Zip::Member takeMember(Cursor& directory) {
    expect(directory, "PK\1\2", "an entry of the zip directory");
    Zip::Member member;
    directory.take(4);
    member.isEncrypted = directory.takeInteger(2) % 2 == 1;
    member.method = directory.takeInteger(2);
    directory.take(4);
    member.checksum = directory.takeInteger(4);
    member.packedSize = directory.takeInteger(4);
    member.size = directory.takeInteger(4);
    const int64_t nameBytes = directory.takeInteger(2);
    const int64_t extraBytes = directory.takeInteger(2);
    const int64_t commentBytes = directory.takeInteger(2);
    directory.take(8);
    member.headerOffset = directory.takeInteger(4);
    member.name = directory.take(nameBytes);
    for (Cursor extras(directory.take(extraBytes), "an extra field"); extras.position() + 4 <= extraBytes;) {
        const bool isZip64 = extras.takeInteger(2) == 1;
        Cursor field(extras.take(extras.takeInteger(2)), "a zip64 field");
        for (int64_t* number : {&member.size, &member.packedSize, &member.headerOffset})
            *number = isZip64 && *number == seeZip64 ? field.takeInteger(8) : *number;
    }
    directory.take(commentBytes);
    if (member.size < 0 || member.packedSize < 0)
        throw ValueError("it is damaged: {} has a negative size", shown(member.name));
    return member;
}

bool inflateInto(const Bytes& result, const Bytes& packed) {
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.first.get()),
                    .next_out = reinterpret_cast<Bytef*>(result.first.get())};
    int status = inflateInit2(&stream, -MAX_WBITS);
    while (status == Z_OK && std::cmp_less(stream.total_out, result.size)) {
        stream.avail_in = std::min<uLong>(packed.size - stream.total_in, UINT32_MAX);
        stream.avail_out = std::min<uLong>(result.size - stream.total_out, UINT32_MAX);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return std::cmp_equal(stream.total_out, result.size);
}

} // namespace

Zip::Zip(Bytes file) : m_file(std::move(file)) {
    const auto [offset, count] = findDirectory(m_file.text());
    Cursor directory(m_file.text(), "the zip directory", offset);
    for (int64_t i = 0; i < count; ++i)
        m_positions[m_members.emplace_back(takeMember(directory)).name] = i;
}

const Zip::Member* Zip::find(const std::string& name) const {
    const auto found = m_positions.find(name);
    return found == m_positions.end() ? nullptr : &m_members[found->second];
}

Bytes Zip::read(const Bytes& file, const Member& member, int64_t most) {
    const std::string name = shown(member.name);
    if (member.isEncrypted || (member.method != stored && member.method != deflated))
        throw Unsupported("{} is {}", name, member.isEncrypted ? "encrypted" : "packed by a method other than deflate");
    // The sizes in this header are not to be trusted: NumPy and PyTorch both leave them out.
    Cursor header(file.text(), name, member.headerOffset);
    expect(header, "PK\3\4", name);
    header.take(22);
    const int64_t nameBytes = header.takeInteger(2);
    header.take(nameBytes + header.takeInteger(2));
    const Bytes packed = file.part(header.position(), member.packedSize, name);
    const int64_t wanted = std::min(member.size, most);
    if (member.method == stored)
        return packed.part(0, wanted, name);
    if (wanted > inflationLimit().most)
        throw RuntimeError("{} inflates to {}, past {}", name, bytesText(wanted), inflationLimit().text)
            .raisedAs("MemoryError");
    Bytes result = wanted / bestRatio <= packed.size ? Bytes::allocate(wanted) : Bytes();
    if (result.size != wanted || !inflateInto(result, packed) ||
        (wanted == member.size && crc32_z(0, reinterpret_cast<Bytef*>(result.first.get()), wanted) != member.checksum))
        throw ValueError("it is damaged: {} does not inflate to what the zip directory says", name);
    return result;
}

} // namespace stridescope::formats
