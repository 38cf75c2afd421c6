#pragma once

#include "core/plan/loop_plans.h"
#include "gpu/kernels/kernel_table.h"
#include "gpu/launch/launch.h"

#include <functional>
#include <span>

/// From a plan's loops and operands to a kernel's arguments and its grid.
namespace stridescope::gpu {

/// Enough to fill the largest GPUs. It is no property of the device, so that all of them add up in the same order.
inline constexpr int64_t blocksToFillGpu = 1024;

constexpr int64_t ceilDiv(int64_t count, int64_t share) {
    return count / share + (count % share != 0 ? 1 : 0);
}

Divisor divisorFor(int64_t size);
Global globalAt(const std::byte* address);
/// `compute` is the type that a constant is stored in.
Array arrayOf(const Operand& operand, DType compute);
Operand shifted(Operand operand, int64_t elements);
/// The integer dtype of the same size, for moving bits.
DType wordType(DType dtype);

/// `nest` has at most `maxLoopDims` dimensions.
template <int Operands>
Loop<Operands> loopOf(const LoopNest& nest) {
    Loop<Operands> loop{nest.count(), static_cast<int>(nest.sizes.size())};
    for (int dim = 0; dim < loop.rank; ++dim) {
        loop.sizes[dim] = divisorFor(nest.sizes[dim]);
        for (size_t operand = 0; operand < nest.strides.size(); ++operand)
            loop.strides[dim][operand] = nest.strides[operand][dim];
    }
    return loop;
}

/// Strides that put `count` cells side by side for each position of a nest with these sizes.
Dims packedStrides(const Dims& sizes, int64_t count);
/// Cuts a nest that is too deep for a kernel into ones that are not, in order, with each operand's offset to it.
void forEachPiece(const LoopNest& nest, const std::function<void(const LoopNest& piece, const Dims& offsets)>& run);

/// Whether its positions and offsets fit in 32 bits, with room for offsets of up to `further` and for the last grid.
bool fitsIn32Bits(const LoopNest& nest, int64_t further = 0);
/// Whether the operand can be read in vectors along the innermost dimension. The size of that is not looked at.
bool isPackable(const Operand& operand, const Dims& strides);
/// The same nest with the innermost dimension counted in packs.
LoopNest inPacks(LoopNest nest);
/// The quickest access that is safe. In a vector access an input may also repeat one element.
Access accessFor(const LoopNest& nest, std::span<const Operand> operands);

/// A grid with a thread for every `perThread` positions.
Launch overPositions(std::string kernel, int64_t count, int perThread);
/// `rowsAreAdjacent` means that neighbouring rows lie closer together than neighbours in a row.
Team teamFor(int64_t rows, int64_t length, bool rowsAreAdjacent);
/// A grid with a team for every row.
Launch overRows(std::string kernel, int64_t rows, const Team& team);
/// Adds the dtype, sizes and access to what the trace says.
Launch described(Launch launch, DType dtype, const LoopNest& nest, Access access);

} // namespace stridescope::gpu
