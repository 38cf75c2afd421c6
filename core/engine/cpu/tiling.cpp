#include "core/engine/cpu/tiling.h"

#include "core/engine/cpu/tiles.h"

namespace stridescope::engine::cpu {
namespace {

/// A few such tiles fit the first cache.
constexpr int64_t streamedArea = 2048;
constexpr int64_t unstagedArea = 16384;
/// These fit the second. Their sides are long enough for the processor to fetch ahead in both directions.
constexpr int64_t transposedColumns = 256;
constexpr int64_t transposedArea = 256 * 128;

/// The dimension along which some operand moves by less than along the innermost; 0 if there is none.
size_t crossingDim(const LoopNest& loop) {
    for (const Dims& strides : loop.strides) {
        size_t nearest = 0;
        for (size_t dim = 1; dim < strides.size(); ++dim)
            nearest = strides[dim] != 0 && std::abs(strides[dim]) < std::abs(strides[nearest]) ? dim : nearest;
        if (nearest != 0)
            return nearest;
    }
    return 0;
}

/// As many parts as `most` needs, of about equal size, so that the last is no sliver.
int64_t evenPart(int64_t whole, int64_t most) {
    constexpr int64_t grain = 16;
    return whole <= most || most < grain
               ? std::min(whole, most)
               : std::min(whole, partsOf(partsOf(whole, partsOf(whole, most)), grain) * grain);
}

} // namespace

Tiling::Tiling(const LoopNest& loop, bool needsStaging) : m_loop(loop), m_rowDim(crossingDim(loop)) {
    const Dims& sizes = loop.sizes;
    isTransposing = m_rowDim != 0;
    if (!isTransposing && sizes.size() > 1)
        m_rowDim = 1;
    if (m_rowDim != 0 && sizes[0] * sizes[m_rowDim] < shortRow)
        m_rowDim = std::max_element(sizes.begin() + 1, sizes.end()) - sizes.begin();
    const int64_t height = m_rowDim == 0 ? 1 : sizes[m_rowDim];
    const bool isSquarish = isTransposing && std::min(sizes[0], height) >= shortRow / 2;
    const int64_t area = isSquarish ? transposedArea : needsStaging ? streamedArea : unstagedArea;
    columns =
        evenPart(sizes[0], !isTransposing ? area : std::max(isSquarish ? transposedColumns : shortRow, area / height));
    rows = evenPart(height, std::max<int64_t>(area / columns, 1));
    for (size_t dim = 0; dim < sizes.size(); ++dim)
        m_count *= partsOf(sizes[dim], dim == 0 ? columns : dim == m_rowDim ? rows : 1);
}

Tiling::Piece Tiling::piece(int64_t number) const {
    Piece piece{.columns = columns, .rows = rows};
    for (size_t dim = 0; dim < m_loop.sizes.size() && number > 0; ++dim) {
        const int64_t side = dim == 0 ? columns : dim == m_rowDim ? rows : 1;
        const int64_t parts = partsOf(m_loop.sizes[dim], side);
        const int64_t start = number % parts * side;
        number /= parts;
        if (dim == 0 || dim == m_rowDim)
            (dim == 0 ? piece.columns : piece.rows) = std::min(side, m_loop.sizes[dim] - start);
        for (size_t operand = 0; operand < m_loop.strides.size(); ++operand)
            piece.offsets[operand] += start * m_loop.strides[operand][dim];
    }
    return piece;
}

} // namespace stridescope::engine::cpu
