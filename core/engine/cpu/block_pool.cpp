#include "core/engine/cpu/block_pool.h"

#include "core/engine/cpu/threads.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

namespace stridescope::engine::cpu {
namespace {

constexpr size_t mostKeptBytes = 512 << 20;
constexpr size_t mostKeptBlocks = 32;
/// Larger zeros may be a storage that is touched only here and there, so they get fresh, small pages.
constexpr size_t mostClearedBytes = 128 << 20;
constexpr size_t hugePage = 2 << 20;

std::mutex mutex;
std::vector<Block> kept; // the oldest first

Block takeKept(size_t bytes) {
    const std::scoped_lock lock(mutex);
    const auto found = std::find_if(kept.rbegin(), kept.rend(), [bytes](const Block& block) {
        return block.bytes >= bytes && block.bytes - bytes <= bytes / 8;
    });
    if (found == kept.rend())
        return {};
    const Block block = *found;
    kept.erase(std::next(found).base());
    return block;
}

Block mapFresh(size_t bytes, bool wantsHugePages) {
    const size_t slack = wantsHugePages ? hugePage : 0;
    // Without MAP_NORESERVE, the system refuses more than it has even if hardly any of it is ever written.
    void* mapped =
        mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
        return {};
    auto* start = static_cast<std::byte*>(mapped);
    if (!wantsHugePages)
        return {start, bytes};
    const size_t before = -reinterpret_cast<uintptr_t>(start) % hugePage;
    munmap(start, before);
    munmap(start + before + bytes, slack - before);
    madvise(start + before, bytes, MADV_HUGEPAGE);
    return {start + before, bytes};
}

} // namespace

Block takeBlock(size_t bytes, Contents contents) {
    constexpr size_t page = 4096;
    bytes = (bytes + page - 1) / page * page;
    if (const size_t toHugePage = -bytes % hugePage; toHugePage <= bytes / 8)
        bytes += toHugePage;
    const bool willBeTouched = contents == Contents::Unspecified || bytes <= mostClearedBytes;
    if (const Block block = willBeTouched ? takeKept(bytes) : Block(); block.address) {
        if (contents == Contents::Zeros)
            parallelFor(static_cast<int64_t>(bytes / page), page / 8, [&](int64_t begin, int64_t end) {
                std::memset(block.address + begin * page, 0, (end - begin) * page);
            });
        return block;
    }
    if (const Block block = mapFresh(bytes, willBeTouched && bytes >= hugePage); block.address)
        return block;
    releaseKeptBlocks();
    return mapFresh(bytes, false);
}

void giveBack(Block block) {
    if (block.bytes > mostKeptBytes) {
        munmap(block.address, block.bytes);
        return;
    }
    const std::scoped_lock lock(mutex);
    kept.push_back(block);
    size_t total = 0;
    for (const Block& each : kept)
        total += each.bytes;
    while (total > mostKeptBytes || kept.size() > mostKeptBlocks) {
        total -= kept.front().bytes;
        munmap(kept.front().address, kept.front().bytes);
        kept.erase(kept.begin());
    }
}

void releaseKeptBlocks() {
    const std::scoped_lock lock(mutex);
    for (const Block& block : std::exchange(kept, {}))
        munmap(block.address, block.bytes);
}

} // namespace stridescope::engine::cpu
