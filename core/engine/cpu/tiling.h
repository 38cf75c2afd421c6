#pragma once

#include "core/engine/cpu/rows.h"

namespace stridescope::engine::cpu {

/// A loop nest cut into tiles. Columns run along its innermost dimension, and rows along one other.
class Tiling {
public:
    struct Piece {
        Offsets offsets{};
        int64_t columns = 0;
        int64_t rows = 0;
    };

    /// The loop must not be empty. Tiles can be longer if no operand `needsStaging` in the cache.
    Tiling(const LoopNest& loop, bool needsStaging);

    int64_t count() const { return m_count; }
    Piece piece(int64_t number) const;
    int64_t rowStride(size_t operand) const { return m_rowDim == 0 ? 0 : m_loop.strides[operand][m_rowDim]; }

    int64_t columns = 1; ///< Of a whole tile; those at the edges are smaller.
    int64_t rows = 1;
    bool isTransposing = false; ///< An operand runs down the columns.

private:
    const LoopNest& m_loop;
    size_t m_rowDim = 0; ///< 0 if there is only one dimension.
    int64_t m_count = 1;
};

} // namespace stridescope::engine::cpu
