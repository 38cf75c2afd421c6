#pragma once

#include "core/base/dtype.h"
#include "core/plan/functor.h"

/// What the host passes to each kernel: one plain struct, which both compilers lay out alike.
namespace stridescope::gpu {

inline constexpr int warpLanes = 32;
inline constexpr int blockThreads = 256;
/// The elements in one vector load.
inline constexpr int packWidth = 4;
inline constexpr int maxLoopDims = 8;
inline constexpr int maxInputs = 4;
inline constexpr int tileSide = 32;
inline constexpr int tileThreads = 128;

/// An address in the device's memory. It is no pointer, so that every access has to go through memory.cuh.
struct Global {
    uint64_t address = 0;
};

struct Array {
    Global first;
    DType dtype = DType::Float32;
    bool isConstant = false;    ///< `first.address` then holds the bits of one value of the compute type.
    bool repeatsInPack = false; ///< Its innermost stride is 0, so one element stands for a whole pack.
};

/// A size, with the multiplier and shift that divide a number below 2^31 by it.
struct Divisor {
    int64_t value = 1;
    uint32_t multiplier = 1;
    uint32_t shift = 0;
};

/// A nest of loops over several operands, innermost dimension first. Positions count packs, and strides elements.
template <int Operands>
struct Loop {
    int64_t count = 1;
    int rank = 1;
    Divisor sizes[maxLoopDims];
    int64_t strides[maxLoopDims][Operands] = {};
};

/// The threads of a block that share one row: `members` of them, `spacing` apart. Both are powers of two.
struct Team {
    int members = 1;
    int spacing = 1;
};

struct MapArguments {
    Functor functor = Functor::Copy;
    int inputCount = 1;
    Array operands[1 + maxInputs]; ///< The output comes first.
    Loop<1 + maxInputs> loop;
};

/// A map over square tiles of two dimensions: `across`, along which the output is packed, and `down`.
struct TileArguments {
    enum Slot { Output, FirstInput, SecondInput, StartAcross, StartDown, SlotCount };

    Functor functor = Functor::Copy;
    int inputCount = 1;
    Array operands[3];
    bool runsDown[3] = {}; ///< It is packed along `down`, so it is turned in shared memory.
    int32_t across = 0;
    int32_t down = 0;
    int32_t stridesAcross[3] = {};
    int32_t stridesDown[3] = {};
    Loop<SlotCount> tiles;
};

struct DropoutArguments {
    Array output;
    Array input;
    Array kept;
    double scale = 1;
    int64_t rounds = 0; ///< How often the grid sweeps over the elements.
    Loop<3> loop;
};

/// Each block row of the grid reduces one part of `reduced`, into `output` at the offset of `kept` plus blockIdx.y.
struct ReduceArguments {
    bool isProduct = false;
    bool seeksLeast = false;
    Team team;
    Array input;
    Array output;
    Global positions;      ///< Laid out like `output`, or null.
    Global inputPositions; ///< Laid out like `input` when that holds the winners of parts, or null.
    int64_t partLength = 0;
    Loop<2> kept; ///< Over input and output.
    Loop<1> reduced;
};

struct RowArguments {
    bool takesLog = false;
    bool isProduct = false;
    Team team;
    Array operands[3]; ///< The output comes first.
    int64_t steps[3] = {};
    int64_t length = 0; ///< In packs, like the steps.
    Loop<3> rows;
};

struct IndexArguments {
    enum Slot { Dense, Index, Table };

    bool isProduct = false;
    Array operands[3]; ///< Without an index the loop alone names the cells.
    int64_t indexStride = 1;
    /// A scatter keeps, in a slot for each cell, 1 + the last position that writes the cell.
    Global claims;
    /// Where few of many cells are written, the slots form a hash table, and this holds 1 + the cell of each.
    Global claimedCells;
    int slotBits = 0;      ///< That hash table has 2 to this power of slots.
    int64_t firstCell = 0; ///< The number of the cell at the table's offset 0.
    Loop<3> loop;
};

/// C = alpha · A · B + beta · C, where element (row, column) of matrix i is at the dot product with its strides.
struct ProductArguments {
    Array a;
    Array b;
    Array c;
    Array alpha;
    Array beta;
    int64_t k = 0;
    int64_t stepA = 0; ///< Along k.
    int64_t stepB = 0;
    Loop<3> cells; ///< Over A, B and C.
};

} // namespace stridescope::gpu
