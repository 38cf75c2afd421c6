#include "gpu/capture/captured_launch.h"

#include "core/base/error.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/record/codec_reader.h"
#include "core/record/codec_writer.h"

#include <cstring>
#include <fstream>
#include <set>
#include <sstream>

namespace stridescope::gpu::capture {
namespace {

namespace fs = std::filesystem;
using checker::Allocation;

constexpr int64_t mostCapturedBytes = int64_t{900} << 20;
/// For the launches of one run that nobody has asked for. Each counts as some bytes even if it has no memory.
constexpr int64_t roomForOthers = 256 << 20;
constexpr int64_t leastCapturedBytes = 256 << 10;

struct StoredLineMove {
    std::string generatedPath;
    std::string scriptPath;
    std::vector<int> lines;

    static auto members(auto& v) { return std::tie(v.generatedPath, v.scriptPath, v.lines); }
};

/// A capture as it is in its file. Only the program that has written it reads it, and only while that program runs.
struct StoredLaunch {
    std::string error;   ///< Why the rest is empty.
    std::string ptxFile; ///< Beside it, since many launches share one.
    std::string buildKey;
    std::vector<StoredLineMove> lineMoves;
    std::string symbol;
    std::vector<std::string> usersFiles;
    int64_t maxDynamicSharedBytes = 0;
    Values parameters;
    bool isCooperative = false;
    uint64_t gridWorkspace = 0;
    uint64_t seed = 0;
    std::vector<uint64_t> chosenBlocks;
    std::vector<CapturedAllocation> memory;
    record::protocol::KernelRan ran;

    static auto members(auto& v) {
        return std::tie(v.error, v.ptxFile, v.buildKey, v.lineMoves, v.symbol, v.usersFiles, v.maxDynamicSharedBytes,
                        v.parameters, v.isCooperative, v.gridWorkspace, v.seed, v.chosenBlocks, v.memory, v.ran);
    }
};

Values valuesOfBytes(const std::byte* bytes, size_t count) {
    Values values(DType::UInt8, 0);
    values.bytes.assign(bytes, bytes + count);
    return values;
}

/// The module's variables, and what any aligned word of the parameters or of such memory points to. Nothing if that
/// comes to more than `room`.
std::optional<std::vector<const Allocation*>> reachableMemory(const LiveLaunch& live, int64_t room) {
    std::vector<const Allocation*> reached;
    std::set<const Allocation*> isReached;
    const auto& all = live.memory.allocations();
    if (all.empty())
        return reached;
    const Allocation& last = all.rbegin()->second;
    const uint64_t lowest = all.begin()->first - std::min<uint64_t>(all.begin()->first, all.begin()->second.reach);
    const uint64_t highest = last.address + last.bytes + last.reach;
    const auto follow = [&](uint64_t word) {
        const Allocation* allocation = word >= lowest && word <= highest ? live.memory.near(word) : nullptr;
        if (allocation && isReached.insert(allocation).second) {
            reached.push_back(allocation);
            room -= allocation->isFreed ? 0 : allocation->bytes;
        }
    };
    const auto search = [&](const std::byte* bytes, size_t count) {
        for (size_t at = 0; at + sizeof(uint64_t) <= count; at += sizeof(uint64_t)) {
            uint64_t word = 0;
            std::memcpy(&word, bytes + at, sizeof word);
            follow(word);
        }
    };
    search(live.launch.parameters.data(), live.launch.parameters.size());
    follow(live.launch.gridWorkspace);
    for (const ptx::Variable& variable : live.module.variables())
        follow(variable.address());
    for (size_t next = 0; next < reached.size() && room >= 0; ++next) {
        const Allocation& allocation = *reached[next];
        if (allocation.isFreed)
            continue;
        if (allocation.load)
            allocation.load(0, allocation.bytes);
        search(allocation.host, allocation.bytes);
    }
    return room >= 0 ? std::optional(reached) : std::nullopt;
}

CapturedAllocation capturedAllocation(const Allocation& allocation, const ptx::Module& module) {
    CapturedAllocation copy{.kind = allocation.kind,
                            .name = allocation.name,
                            .address = allocation.address,
                            .bytes = allocation.bytes,
                            .reach = allocation.reach,
                            .storage = allocation.storage,
                            .isFreed = allocation.isFreed,
                            .writtenCellBytes = allocation.writtenCellBytes};
    for (const checker::View& view : allocation.views)
        copy.views.push_back({view.name, view.dtype, view.layout});
    if (allocation.isFreed)
        return copy;
    if (const std::vector<bool>* isWritten = allocation.isWritten) {
        copy.isWritten.emplace(DType::Bool, std::ssize(*isWritten));
        std::transform(isWritten->begin(), isWritten->end(), copy.isWritten->bytes.begin(),
                       [](bool flag) { return static_cast<std::byte>(flag); });
    }
    copy.contents = valuesOfBytes(allocation.host, allocation.bytes);
    for (const ptx::Variable& variable : module.variables()) {
        if (variable.address() == allocation.address)
            copy.symbol = variable.name;
    }
    return copy;
}

void replaceFile(const fs::path& path, std::string_view bytes) {
    OutputFile file(path.string());
    file.write(bytes);
    file.commit();
}

StoredLaunch storedLaunch(const LiveLaunch& live, const std::vector<const Allocation*>& memory) {
    const ptx::Launch& launch = live.launch;
    StoredLaunch stored{.ptxFile = stableHash(live.module.text()) + ".ptx",
                        .buildKey = ptx::buildKeyOf(live.compiledPtx),
                        .symbol = live.kernel.name,
                        .maxDynamicSharedBytes = launch.maxDynamicSharedBytes.value_or(-1),
                        .parameters = valuesOfBytes(launch.parameters.data(), launch.parameters.size()),
                        .isCooperative = launch.isCooperative,
                        .gridWorkspace = launch.gridWorkspace,
                        .seed = launch.seed,
                        .chosenBlocks = launch.chosenBlocks,
                        .ran = {0, live.trace}};
    for (const ptx::LineMove& move : live.lineMoves)
        stored.lineMoves.push_back({move.generatedPath, move.scriptPath, move.lines});
    for (const ptx::Module::File& file : live.module.files()) {
        if (file.isUsers)
            stored.usersFiles.push_back(file.path);
    }
    for (const Allocation* allocation : memory)
        stored.memory.push_back(capturedAllocation(*allocation, live.module));
    return stored;
}

/// Returns the room that it has taken.
int64_t writeCapture(const record::CaptureTurn& turn, const LiveLaunch& live, int64_t room) {
    const auto memory = reachableMemory(live, room);
    if (!memory && turn.isAskedFor)
        throw Unsupported("the launch reaches more than {} of memory, which is more than the debugger takes",
                          bytesText(room));
    if (!memory)
        return 0;
    const StoredLaunch stored = storedLaunch(live, *memory);
    const fs::path ptxFile = turn.file.parent_path() / stored.ptxFile;
    if (std::error_code ignored; !fs::exists(ptxFile, ignored))
        replaceFile(ptxFile, live.module.text());
    const std::string bytes = record::protocol::encodeValue(stored);
    replaceFile(turn.file, bytes);
    return std::max(std::ssize(bytes), leastCapturedBytes);
}

std::string wholeFile(const fs::path& file) {
    std::ostringstream bytes;
    bytes << std::ifstream(file).rdbuf();
    return std::move(bytes).str();
}

ptx::Dim3 dim3From(const Dims& sizes) {
    return {static_cast<uint32_t>(sizes.at(0)), static_cast<uint32_t>(sizes.at(1)), static_cast<uint32_t>(sizes.at(2))};
}

} // namespace

void captureLaunch(const record::CaptureTurn& turn, const LiveLaunch& live) {
    static std::map<fs::path, int64_t> usedBytes;
    int64_t& used = usedBytes[turn.file.parent_path()];
    try {
        if (turn.isAskedFor || used < roomForOthers)
            used += writeCapture(turn, live, turn.isAskedFor ? mostCapturedBytes : roomForOthers - used);
    } catch (const Error& error) {
        // With no check, since the disk may be full. The file is then cut short, which its reader tells.
        std::ofstream(turn.file) << record::protocol::encodeValue(StoredLaunch{.error = error.message});
    }
    if (turn.isAskedFor)
        std::_Exit(0);
}

CapturedLaunch readCapture(const fs::path& file) {
    StoredLaunch stored;
    try {
        stored = record::protocol::decodeValue<StoredLaunch>(wholeFile(file));
    } catch (const record::protocol::ProtocolError&) {
        throw RuntimeError("the captured launch is not complete; the temporary folder may be full");
    }
    if (!stored.error.empty())
        throw RuntimeError("{}", stored.error);
    KernelTrace& trace = stored.ran.trace;
    CapturedLaunch captured{.ptx = wholeFile(file.parent_path() / stored.ptxFile),
                            .buildKey = std::move(stored.buildKey),
                            .symbol = std::move(stored.symbol),
                            .usersFiles = std::move(stored.usersFiles),
                            .launch = {.grid = dim3From(trace.grid),
                                       .block = dim3From(trace.block),
                                       .dynamicSharedBytes = trace.sharedBytes,
                                       .parameters = std::move(stored.parameters.bytes),
                                       .isCooperative = stored.isCooperative,
                                       .gridWorkspace = stored.gridWorkspace,
                                       .seed = stored.seed,
                                       .chosenBlocks = std::move(stored.chosenBlocks)},
                            .memory = std::move(stored.memory)};
    captured.trace = std::move(trace);
    if (stored.maxDynamicSharedBytes >= 0)
        captured.launch.maxDynamicSharedBytes = stored.maxDynamicSharedBytes;
    for (StoredLineMove& move : stored.lineMoves)
        captured.lineMoves.push_back(
            {std::move(move.generatedPath), std::move(move.scriptPath), std::move(move.lines)});
    return captured;
}

} // namespace stridescope::gpu::capture
