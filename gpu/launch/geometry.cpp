#include "gpu/launch/geometry.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace stridescope::gpu {
namespace {

/// A grid overshoots the end of its loop by less than this.
constexpr int64_t gridOvershoot = int64_t{1} << 22;

int powerOfTwoFor(int64_t wanted, int most) {
    return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(wanted, 1, most))));
}

int64_t blockFor(int64_t threads) {
    return std::max(powerOfTwoFor(threads, blockThreads), warpLanes);
}

} // namespace

// Granlund and Montgomery's division by an invariant integer.
Divisor divisorFor(int64_t size) {
    if (size < 1 || size > INT32_MAX)
        return {size};
    const auto divisor = static_cast<uint64_t>(size);
    const auto shift = static_cast<uint32_t>(std::bit_width(divisor - 1));
    return {size, static_cast<uint32_t>((((uint64_t{1} << shift) - divisor) << 32) / divisor + 1), shift};
}

Global globalAt(const std::byte* address) {
    return {reinterpret_cast<uintptr_t>(address)};
}

Array arrayOf(const Operand& operand, DType compute) {
    Array array{globalAt(operand.address), operand.dtype, operand.constant.has_value()};
    if (operand.constant)
        operand.constant->store(compute, reinterpret_cast<std::byte*>(&array.first.address));
    return array;
}

Operand shifted(Operand operand, int64_t elements) {
    if (operand.address)
        operand.address += elements * itemSize(operand.dtype);
    return operand;
}

DType wordType(DType dtype) {
    const int64_t bytes = itemSize(dtype);
    return bytes == 1 ? DType::UInt8 : bytes == 2 ? DType::Int16 : bytes == 4 ? DType::Int32 : DType::Int64;
}

Dims packedStrides(const Dims& sizes, int64_t count) {
    Dims strides;
    for (const int64_t size : sizes)
        strides.push_back(std::exchange(count, count * size));
    return strides;
}

void forEachPiece(const LoopNest& nest, const std::function<void(const LoopNest&, const Dims&)>& run) {
    Dims offsets(nest.strides.size());
    if (std::ssize(nest.sizes) <= maxLoopDims) {
        run(nest, offsets);
        return;
    }
    LoopNest piece = nest;
    piece.sizes.resize(maxLoopDims);
    for (Dims& strides : piece.strides)
        strides.resize(maxLoopDims);
    if (nest.count() == 0) {
        piece.sizes[0] = 0;
        run(piece, offsets);
        return;
    }
    const Dims outerSizes(nest.sizes.rbegin(), nest.sizes.rend() - maxLoopDims);
    Dims index(outerSizes.size());
    do {
        for (size_t operand = 0; operand < offsets.size(); ++operand)
            offsets[operand] =
                std::inner_product(index.begin(), index.end(), nest.strides[operand].rbegin(), int64_t{0});
        run(piece, offsets);
    } while (nextIndex(index, outerSizes));
}

bool fitsIn32Bits(const LoopNest& nest, int64_t further) {
    return nest.count() <= INT32_MAX - gridOvershoot &&
           std::all_of(nest.strides.begin(), nest.strides.end(), [&](const Dims& strides) {
               return reachOf(nest.sizes, strides).cells() <= INT32_MAX - further;
           });
}

bool isPackable(const Operand& operand, const Dims& strides) {
    const auto alignment = static_cast<uint64_t>(std::min<int64_t>(packWidth * itemSize(operand.dtype), 16));
    return strides[0] == 1 && globalAt(operand.address).address % alignment == 0 &&
           std::all_of(strides.begin() + 1, strides.end(), [](int64_t stride) { return stride % packWidth == 0; });
}

LoopNest inPacks(LoopNest nest) {
    nest.sizes[0] /= packWidth;
    for (Dims& strides : nest.strides)
        strides[0] *= packWidth;
    return nest;
}

Access accessFor(const LoopNest& nest, std::span<const Operand> operands) {
    if (!fitsIn32Bits(nest))
        return Access::Wide;
    bool canPack = nest.sizes[0] % packWidth == 0;
    for (size_t i = 0; i < operands.size(); ++i)
        canPack &= isPackable(operands[i], nest.strides[i]) || (i > 0 && nest.strides[i][0] == 0);
    return canPack ? Access::Packed : Access::Strided;
}

Launch overPositions(std::string kernel, int64_t count, int perThread) {
    const int64_t block = blockFor(ceilDiv(count, perThread));
    return {std::move(kernel), {ceilDiv(count, block * perThread)}, {block}};
}

Team teamFor(int64_t rows, int64_t length, bool rowsAreAdjacent) {
    // Members beyond a warp meet at barriers, so they have to be given more to do.
    const int64_t mostMembers = std::max(std::min<int64_t>(ceilDiv(length, 4), warpLanes), ceilDiv(length, 16));
    if (!rowsAreAdjacent)
        return {powerOfTwoFor(mostMembers, blockThreads), 1};
    // Neighbouring threads take neighbouring rows: a warp of them, or with few rows just a 32-byte sector of floats.
    constexpr int sectorFloats = 8;
    const int spacing = powerOfTwoFor(rows, rows >= blocksToFillGpu * warpLanes ? warpLanes : sectorFloats);
    const int64_t membersToFillGpu = ceilDiv(blocksToFillGpu * blockThreads, std::max<int64_t>(rows, 1));
    return {powerOfTwoFor(std::min(mostMembers, membersToFillGpu), blockThreads / spacing), spacing};
}

Launch overRows(std::string kernel, int64_t rows, const Team& team) {
    const int64_t block = blockFor(std::clamp<int64_t>(rows, team.spacing, blockThreads) * team.members);
    return {std::move(kernel), {ceilDiv(rows, block / team.members)}, {block}};
}

Launch described(Launch launch, DType dtype, const LoopNest& nest, Access access) {
    launch.details = {{"dtype", std::string(dtypeName(dtype))},
                      {"sizes", Dims(nest.sizes.rbegin(), nest.sizes.rend())},
                      {"vector", Scalar(access == Access::Packed ? packWidth : 1)},
                      {"index_bits", Scalar(access == Access::Wide ? 64 : 32)}};
    return launch;
}

} // namespace stridescope::gpu
