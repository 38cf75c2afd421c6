#include "gpu/kernels/instances.cuh"
#include "gpu/kernels/loop.cuh"

// Gather and scatter. Those that only move elements are given integer dtypes of the same size.
namespace SS_KERNELS {
namespace {

using Slot = IndexArguments::Slot;
constexpr int packs = packsPerThread(Access::Strided);

/// This thread's positions, with the table's offsets moved to the cells that the indices name.
template <class Index>
SS_INLINE Located<Index, 3, packs> locateCells(const IndexArguments& given) {
    auto own = locateOwn<3, packs, Index>(given.loop);
#pragma unroll
    for (int pack = 0; pack < packs; ++pack) {
        if (isLive(own.live, pack) && given.operands[Slot::Index].first.address != 0) {
            const int64_t index =
                elementAt<int64_t>(given.operands[Slot::Index].first, own.offsets[Slot::Index].at[pack]);
            own.offsets[Slot::Table].at[pack] += static_cast<Index>(index * given.indexStride);
        }
    }
    return own;
}

template <class Index>
__global__ void __launch_bounds__(blockThreads) gather(SS_GIVEN(IndexArguments) given) {
    const auto own = locateCells<Index>(given);
    storeLanes<1>(given.operands[Slot::Dense], own.offsets[Slot::Dense], own.live,
                  loadLanes<int64_t, 1>(given.operands[Slot::Table], own.offsets[Slot::Table], own.live));
}

template <class Index>
using Claim = std::conditional_t<sizeof(Index) == 4, unsigned, unsigned long long>;

template <class Index>
SS_INLINE Claim<Index> ownClaim(int pack) {
    return firstOwnPosition<packs, Index>() + pack * blockDim.x + 1;
}

/// The claim on the cell at `offset`. With a hash table, the first thread to ask for a cell takes a free slot for it.
template <class Index>
SS_INLINE Claim<Index>& claimOn(const IndexArguments& given, Index offset) {
    const auto cell = static_cast<uint64_t>(given.firstCell + offset);
    if (given.claimedCells.address == 0)
        return elementAt<Claim<Index>>(given.claims, static_cast<Index>(cell));
    constexpr uint64_t goldenRatio = 0x9E3779B97F4A7C15;
    const auto key = static_cast<Claim<Index>>(cell) + 1;
    auto slot = static_cast<Index>(cell * goldenRatio >> (64 - given.slotBits));
    while (true) {
        const Claim<Index> holder = atomicCAS(&elementAt<Claim<Index>>(given.claimedCells, slot), Claim<Index>{0}, key);
        if (holder == 0 || holder == key)
            return elementAt<Claim<Index>>(given.claims, slot);
        slot = (slot + 1) & ((Index{1} << given.slotBits) - 1);
    }
}

/// Threads run in no order, so of the positions that write one cell the last has to be found before any writes.
template <class Index>
__global__ void __launch_bounds__(blockThreads) claim(SS_GIVEN(IndexArguments) given) {
    const auto own = locateCells<Index>(given);
#pragma unroll
    for (int pack = 0; pack < packs; ++pack) {
        if (isLive(own.live, pack))
            atomicMax(&claimOn<Index>(given, own.offsets[Slot::Table].at[pack]), ownClaim<Index>(pack));
    }
}

template <class Index>
__global__ void __launch_bounds__(blockThreads) place(SS_GIVEN(IndexArguments) given) {
    const auto own = locateCells<Index>(given);
    Live winners = 0;
#pragma unroll
    for (int pack = 0; pack < packs; ++pack) {
        if (isLive(own.live, pack))
            winners |= Live{claimOn<Index>(given, own.offsets[Slot::Table].at[pack]) == ownClaim<Index>(pack)} << pack;
    }
    storeLanes<1>(given.operands[Slot::Table], own.offsets[Slot::Table], winners,
                  loadLanes<int64_t, 1>(given.operands[Slot::Dense], own.offsets[Slot::Dense], winners));
}

/// There is no compare-and-swap of single bytes, so a narrow element is swapped with the aligned word around it.
template <class Stored, class Change>
SS_INLINE void changeAtomically(Stored& cell, const Change& change) {
    using Word = std::conditional_t<sizeof(Stored) == 8, unsigned long long, unsigned>;
    const auto misalignment = static_cast<unsigned>(reinterpret_cast<uintptr_t>(&cell) % sizeof(Word));
    auto* word = reinterpret_cast<Word*>(reinterpret_cast<char*>(&cell) - misalignment);
    const unsigned shift = misalignment * 8;
    const Word mask = ~Word{0} >> (sizeof(Word) - sizeof(Stored)) * 8 << shift;
    Word expected = 0;
    Word found = 0; // a guess, which the first swap corrects
    do {
        expected = found;
        Word bits = expected >> shift;
        Stored value;
        memcpy(static_cast<void*>(&value), &bits, sizeof value);
        value = change(value);
        memcpy(&bits, &value, sizeof value);
        found = atomicCAS(word, expected, (expected & ~mask) | (bits << shift & mask));
    } while (found != expected);
}

template <class Stored>
SS_INLINE void accumulateInto(Stored& cell, Stored term, bool isProduct) {
    if constexpr (std::is_floating_point_v<Stored>) {
        // The GPU's atomic addition of float32 flushes subnormal numbers to zero. Beside a term this large they are
        // lost to rounding anyway, and the sum cannot be one.
        constexpr auto largeEnough = static_cast<Stored>(0x1p-100);
        if (!isProduct && (sizeof(Stored) == 8 || term >= largeEnough || term <= -largeEnough)) {
            atomicAdd(&cell, term);
            return;
        }
    }
    using T = std::conditional_t<isHalfType<Stored>, float,
                                 std::conditional_t<std::is_floating_point_v<Stored>, Stored, int64_t>>;
    changeAtomically(cell, [&](Stored old) {
        return convert<Stored>(isProduct ? convert<T>(old) * convert<T>(term) : convert<T>(old) + convert<T>(term));
    });
}

template <class Index>
__global__ void __launch_bounds__(blockThreads) accumulate(SS_GIVEN(IndexArguments) given) {
    const auto own = locateCells<Index>(given);
    withStoredType<double>(given.operands[Slot::Table].dtype, [&](auto example) {
        using Stored = decltype(example);
#pragma unroll
        for (int pack = 0; pack < packs; ++pack) {
            if (isLive(own.live, pack))
                accumulateInto(elementAt<Stored>(given.operands[Slot::Table].first, own.offsets[Slot::Table].at[pack]),
                               elementAt<Stored>(given.operands[Slot::Dense].first, own.offsets[Slot::Dense].at[pack]),
                               given.isProduct);
        }
    });
}

template <class Index>
Kernel<IndexArguments> instance(IndexStage stage) {
    switch (stage) {
    case IndexStage::Gather: return kernelOf<IndexArguments, gather<Index>>();
    case IndexStage::Claim: return kernelOf<IndexArguments, claim<Index>>();
    case IndexStage::Place: return kernelOf<IndexArguments, place<Index>>();
    default: return kernelOf<IndexArguments, accumulate<Index>>();
    }
}

} // namespace

Kernel<IndexArguments> indexKernel(IndexStage stage, Access access) {
    return access == Access::Wide ? instance<int64_t>(stage) : instance<int32_t>(stage);
}

} // namespace SS_KERNELS
