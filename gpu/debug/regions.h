#pragma once

#include "core/record/debug_state.h"
#include "gpu/debug/loaded_launch.h"
#include "gpu/debug/source_scopes.h"

/// The storages, allocations and shared variables of a launch, numbered, and the words for the places in them.
namespace stridescope::gpu::debug {

struct MemoryRegion {
    std::string name;
    int64_t storage = -1;
    uint64_t address = 0;
    int64_t bytes = 0;
    std::optional<DType> dtype;                      ///< Nothing if its type is unknown or is no number.
    const checker::Allocation* allocation = nullptr; ///< Null for shared memory.
    Dims sizes;                                      ///< Of a shared variable with a dtype. None for a scalar.

    bool isShared() const { return !allocation; }
    record::MemoryCell cellAt(int64_t offset) const { return {name, storage, offset}; }
    /// "x[1, 3]" or "s[5]". Empty in a gap, or outside. `seenAs` serves if it has no dtype.
    std::string elementText(int64_t offset, DType seenAs) const;
};

class Regions {
public:
    Regions(LoadedLaunch& launch, const SourceScopes& scopes);

    /// The shared variables come first, in the program's order.
    const std::vector<MemoryRegion>& all() const { return m_regions; }
    const MemoryRegion& operator[](int number) const { return m_regions[number]; }
    /// The one that the checker would blame, or -1.
    int near(bool isShared, uint64_t address) const;

private:
    checker::Memory& m_memory;
    std::vector<MemoryRegion> m_regions;
    int m_sharedCount = 0;
    std::map<const checker::Allocation*, int> m_numbers;
};

/// The dtype that an instruction's type suggests for this many bytes.
DType dtypeOfAccess(ptx::Type type, int64_t bytes);
/// "43", "0.125" or "nan".
std::string numberText(DType dtype, const std::byte* bytes);

} // namespace stridescope::gpu::debug
