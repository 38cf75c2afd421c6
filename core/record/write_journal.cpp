#include "core/record/write_journal.h"

#include "core/base/error.h"
#include "core/record/codec_reader.h"
#include "core/record/codec_writer.h"
#include "core/record/stored_values.h"

#include <sstream>

namespace stridescope::record {
namespace {

// The journal is a frame for each write, and then an empty one. Values lie in a second file beside it.
std::string valuesPathOf(const std::string& journal) {
    return journal + ".values";
}

} // namespace

JournalWriter::JournalWriter(const std::string& path) : m_writes(path), m_values(valuesPathOf(path)) {}

JournalValues JournalWriter::keep(const Values& values) {
    constexpr int64_t mostInRecord = 64;
    if (values.size() <= mostInRecord)
        return {values.dtype, 0, values.size(), values};
    m_values.write(reinterpret_cast<const char*>(values.bytes.data()), std::ssize(values.bytes));
    m_valueBytes += std::ssize(values.bytes);
    return {values.dtype, m_valueBytes - std::ssize(values.bytes), values.size()};
}

void JournalWriter::add(const Write& write) {
    m_writes << protocol::encodeValue(std::optional(write));
}

void JournalWriter::finish() {
    if (m_values.flush())
        m_writes << protocol::encodeValue(std::optional<Write>()) << std::flush;
}

std::vector<Write> readJournal(const std::string& path) {
    std::ostringstream file;
    file << std::ifstream(path).rdbuf();
    std::string_view rest = file.view();
    std::vector<Write> writes;
    try {
        while (auto write = protocol::takeValue<std::optional<Write>>(rest))
            writes.push_back(std::move(*write));
    } catch (const protocol::ProtocolError&) {
        throw RuntimeError("the journal of the script's writes is not complete; the temporary folder may be full");
    }
    return writes;
}

Values readJournalValues(const std::string& path, const JournalValues& values, int64_t first, int64_t count) {
    if (!values.few)
        return StoredValues{valuesPathOf(path), values.dtype, values.offset, values.count}.read(first, count);
    Values part(values.dtype, count);
    std::copy_n(values.few->bytes.begin() + first * itemSize(values.dtype), part.bytes.size(), part.bytes.begin());
    return part;
}

} // namespace stridescope::record
