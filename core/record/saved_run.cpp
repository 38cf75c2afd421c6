#include "core/record/saved_run.h"

#include "core/base/error.h"
#include "core/base/output_file.h"
#include "core/record/codec_reader.h"
#include "core/record/codec_writer.h"
#include "core/record/run_builder.h"
#include "core/record/run_messages.h"

#include <cstring>
#include <fstream>
#include <sstream>
#include <zlib.h>

namespace stridescope::record {

namespace protocol {

template <>
struct StoredFields<SavedRun> {
    static void visit(auto& v, const auto& field) {
        field("command", v.report.command);
        field("text", v.report.text);
        field("document", v.report.document);
        field("verdict", v.report.verdict);
        field("script", v.script);
        field("path", v.path);
        field("seed", v.seed);
        field("is_whole_program", v.isWholeProgram);
        field("files", v.files);
        field("left_out", v.leftOut);
        field("targets", v.targets);
        field("comparison", v.comparison);
    }
};

} // namespace protocol

namespace {

// A kernel's accesses are stored as their bytes, so format 1 fixes this struct and the numbers of its enums.
static_assert(sizeof(KernelAccess) == 24 && KernelAccess::Atomic == 2 && KernelAccess::Race == 5);

constexpr uint64_t savedRunFormat = 1;
/// zlib cannot pack tighter than this, so a file that claims more is damaged.
constexpr uint64_t maxPackingRatio = 1032;

struct SavedRunHeader {
    std::array<char, 16> magic{"stridescope run"};
    uint64_t format = savedRunFormat;
    uint64_t packedBytes = 0;
    uint64_t unpackedBytes = 0;
};

std::string contentOfSavedRun(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw UsageError("cannot read {}: {}", path, std::strerror(errno));
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return std::move(bytes).str();
}

std::string unpackedRun(std::string_view bytes, const std::string& path) {
    SavedRunHeader header;
    if (!std::string_view(header.magic.data(), header.magic.size()).starts_with(bytes.substr(0, header.magic.size())))
        throw UsageError("{} is not a saved run", path)
            .withHint("--save, or File › Save run in the window, writes one");
    if (bytes.size() < sizeof header)
        refuseDamagedRun(path, fmt::format("it ends after {} bytes", bytes.size()));
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.format != savedRunFormat)
        throw UsageError("{} has format {}, but this stridescope reads format {}", path, header.format, savedRunFormat)
            .withHint("install a newer stridescope");
    const std::string_view packed = bytes.substr(sizeof header);
    if (packed.size() < header.packedBytes)
        refuseDamagedRun(path, fmt::format("its last {} bytes are missing", header.packedBytes - packed.size()));
    if (header.unpackedBytes / maxPackingRatio > packed.size())
        refuseDamagedRun(path, "its header gives an impossible length");
    std::string frames(header.unpackedBytes, '\0');
    uLongf length = frames.size();
    const int status = uncompress(reinterpret_cast<Bytef*>(frames.data()), &length,
                                  reinterpret_cast<const Bytef*>(packed.data()), header.packedBytes);
    if (status != Z_OK || length != frames.size())
        refuseDamagedRun(path, "its content does not match its checksum");
    return frames;
}

} // namespace

bool isSavedRun(const std::string& path) {
    return endingOf(path) == savedRunEnding;
}

void refuseDamagedRun(const std::string& path, std::string_view cause) {
    throw UsageError("the saved run {} is damaged: {}", path, cause).withHint("copy or save it again");
}

std::string framesOf(const SavedRun& saved) {
    std::string frames = protocol::encodeValue(saved);
    for (const Run& run : saved.runs)
        replayMessages(run, [&](const protocol::Message& message) { frames += protocol::encodeForFile(message); });
    return frames;
}

SavedRun savedRunIn(std::string_view frames) {
    auto saved = protocol::takeValue<SavedRun>(frames);
    protocol::require(saved.targets.size() == 1 || saved.targets.size() == 2, "neither one target nor two");
    while (saved.runs.size() < saved.targets.size()) {
        RunBuilder builder({}, saved.script);
        while (!builder.isFinished()) {
            std::optional<protocol::Message> message = protocol::decode(frames);
            protocol::require(message.has_value(), "lost its end");
            builder.take(std::move(*message));
        }
        saved.runs.emplace_back(std::move(builder).finish()).isWholeProgram = saved.isWholeProgram;
    }
    return saved;
}

void writeSavedRun(const SavedRun& saved, const std::string& path) {
    const std::string frames = framesOf(saved);
    uLongf length = compressBound(frames.size());
    std::string packed(length, '\0');
    if (compress2(reinterpret_cast<Bytef*>(packed.data()), &length, reinterpret_cast<const Bytef*>(frames.data()),
                  frames.size(), Z_BEST_SPEED) != Z_OK)
        throw UsageError("cannot write {}: there is not enough memory to pack it", path);
    const SavedRunHeader header{.packedBytes = length, .unpackedBytes = frames.size()};
    OutputFile file(path);
    file.write({reinterpret_cast<const char*>(&header), sizeof header});
    file.write({packed.data(), length});
    file.commit();
}

SavedRun readSavedRun(const std::string& path) {
    try {
        return savedRunIn(unpackedRun(contentOfSavedRun(path), path));
    } catch (const protocol::ProtocolError& error) {
        refuseDamagedRun(path, error.what());
    } catch (const std::bad_alloc&) {
        throw UsageError("cannot read {}: it does not fit into memory", path);
    }
}

} // namespace stridescope::record
