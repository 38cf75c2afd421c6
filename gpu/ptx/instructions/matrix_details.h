#pragma once

#include "gpu/ptx/execute/lane_access.h"

#include <algorithm>

/// The details of the matrix instructions, which say where each element lies in a warp's registers.
namespace stridescope::gpu::ptx::matrices {

struct Shape {
    int m = 0;
    int n = 0;
    int k = 0;
};

enum class Role { A, B, C };

/// How a matrix is spread over a warp. It is cut into tiles of 8 lines, which are rows, or columns for B. Four lanes
/// share a line of a tile, and each has a run of neighbouring elements. A lane holds its runs tile by tile.
struct Fragment {
    Fragment(Role matrixRole, Shape shape, Type elementType, bool isWmma)
        : role(matrixRole), type(elementType), lines(role == Role::B ? shape.n : shape.m),
          length(role == Role::C ? shape.n : shape.k), perRegister(std::max(32 / bitsOf(type), 1)),
          run(role == Role::C ? 2 : perRegister), elements(lines * length / laneCount),
          // wmma keeps halves of A and B in eight registers, even where that repeats them.
          registers(isWmma && role != Role::C && type == Type::F16 ? 8 : elements / perRegister) {}

    /// The line, and the place along it, of a lane's element.
    std::pair<int, int> place(int lane, int element) const {
        const int tile = element % elements / run;
        const int tilesAcross = lines / 8;
        const int tilesAlong = length / (4 * run);
        const int across = role == Role::B ? tile / tilesAlong : tile % tilesAcross;
        const int along = role == Role::B ? tile % tilesAlong : tile / tilesAcross;
        return {8 * across + lane / 4, (4 * along + lane % 4) * run + element % run};
    }
    Type registerType() const { return type == Type::F64 ? Type::B64 : Type::B32; }

    Role role;
    Type type;
    int lines;
    int length;
    int perRegister;
    int run;
    int elements; ///< Of one lane.
    int registers;
};

/// The destinations are D's registers, and the sources those of A, B and C.
struct Product {
    Fragment d;
    Fragment a;
    Fragment b;
    Fragment c;
    bool saturates;
};

/// Each lane gives the address of one row of one tile.
struct TileLoad {
    AccessMode mode;
    int64_t offset;
    bool transposes;
};

/// For `wmma.load` and `wmma.store`. The sources are the address's base, the stride, and for a store the registers.
struct FragmentTransfer {
    Fragment fragment;
    AccessMode mode; ///< Of one piece: a register if its elements are neighbours in memory, or else an element.
    int64_t offset;
    bool areLinesContiguous;
};

} // namespace stridescope::gpu::ptx::matrices
