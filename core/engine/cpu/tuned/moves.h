#pragma once

#include "core/engine/cpu/tuned/vectors.h"

namespace stridescope::engine::cpu {
namespace {

/// Shuffles are quick only within 16 bytes, so a wider vector holds a line of each of two squares.
constexpr size_t squaresAtOnce = SS_VECTOR_BYTES > 16 ? 2 : 1;
template <class Word>
using Lines = Vector<Word, 16 * squaresAtOnce>;

template <size_t Half, class V, size_t... Lane>
V interleave(V a, V b, std::index_sequence<Lane...> /*lanes*/) {
    constexpr size_t lanes = sizeof...(Lane);
    constexpr size_t side = lanes / squaresAtOnce;
    return __builtin_shufflevector(a, b,
                                   (Lane / side * side + Half * side / 2 + Lane % side / 2 + Lane % 2 * lanes)...);
}

template <class Word>
Lines<Word> loadLines(const Word* first, [[maybe_unused]] int64_t toNextSquare) {
#if SS_VECTOR_BYTES > 16
    return reinterpret_cast<Lines<Word>>(_mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(first + toNextSquare),
                                                             reinterpret_cast<const __m128i*>(first)));
#else
    return load(first);
#endif
}

/// They lie one below the other in `from`, and side by side in `to`.
template <class Word>
void transposeSquares(Word* to, int64_t toPitch, const Word* from, int64_t fromPitch) {
    constexpr int64_t side = 16 / sizeof(Word);
    constexpr std::make_index_sequence<side * squaresAtOnce> lanes;
    Lines<Word> lines[side];
    for (int64_t i = 0; i < side; ++i)
        lines[i] = loadLines(from + i * fromPitch, side * fromPitch);
#pragma GCC unroll 4
    for (int64_t round = 1; round < side; round *= 2) {
        Lines<Word> next[side];
        for (int64_t i = 0; i < side / 2; ++i) {
            next[2 * i] = interleave<0>(lines[i], lines[i + side / 2], lanes);
            next[2 * i + 1] = interleave<1>(lines[i], lines[i + side / 2], lanes);
        }
        for (int64_t i = 0; i < side; ++i)
            lines[i] = next[i];
    }
    for (int64_t i = 0; i < side; ++i)
        store(to + i * toPitch, lines[i]);
}

/// to[i][j] = from[j][i] for `lines` of `length`. It streams along a few lines of `from` at a time, since more of
/// them would evict each other from the cache when they lie a power of two apart.
template <class Word>
void transpose(Word* to, int64_t toPitch, const Word* from, int64_t fromPitch, int64_t lines, int64_t length) {
    constexpr int64_t side = 16 / sizeof(Word);
    constexpr int64_t wordsInCacheLine = 64 / sizeof(Word);
    constexpr int64_t linesAhead = 16;
    constexpr int64_t height = side * squaresAtOnce;
    const int64_t wholeLines = lines / height * height;
    const int64_t wholeLength = length / side * side;
    for (int64_t j = 0; j < wholeLines; j += height) {
        for (int64_t i = 0; i < wholeLength; i += side) {
            for (int64_t k = 0; i % wordsInCacheLine == 0 && j + linesAhead < wholeLines && k < height; ++k)
                __builtin_prefetch(from + (j + linesAhead + k) * fromPitch + i, 0, 2);
            transposeSquares(to + i * toPitch + j, toPitch, from + j * fromPitch + i, fromPitch);
        }
    }
    for (int64_t j = 0; j < lines; ++j) {
        for (int64_t i = j < wholeLines ? wholeLength : 0; i < length; ++i)
            to[i * toPitch + j] = from[j * fromPitch + i];
    }
}

template <class Word>
void moveLine(Word* __restrict to, int64_t toStride, const Word* __restrict from, int64_t fromStride, int64_t length) {
    if (toStride == 1 && fromStride == 1) {
        std::memcpy(to, from, length * sizeof(Word));
    } else if (toStride == 1 && fromStride == 0) {
        const Word word = *from;
        for (int64_t i = 0; i < length; ++i)
            to[i] = word;
    } else if (toStride == 1 && fromStride == 2) {
        // The operands of a tile are fetched one after the other, so each asks for its next stretch early.
        for (int64_t i = 0; i < length; i += 32 / sizeof(Word))
            __builtin_prefetch(from + 2 * (length + i), 0, 2);
        for (int64_t i = 0; i < length; ++i)
            to[i] = from[2 * i];
    } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < length; ++i)
            to[i * toStride] = from[i * fromStride];
    }
}

template <class Word, int Columns>
void moveShortRows(Word* to, int64_t toStride, const Word* from, int64_t fromStride, int64_t rows) {
#pragma GCC unroll 4
    for (int64_t row = 0; row < rows; ++row)
        std::memcpy(to + row * toStride, from + row * fromStride, Columns * sizeof(Word));
}

template <class Word>
void moveWords(Tile to, Tile from, int64_t columns, int64_t rows) {
    constexpr int64_t side = 16 / sizeof(Word);
    constexpr int64_t shortRow = 8;
    auto* out = reinterpret_cast<Word*>(to.address);
    const auto* in = reinterpret_cast<const Word*>(from.address);
    const bool holdsSquares = columns >= side && rows >= side;
    if (holdsSquares && to.columnStride == 1 && from.rowStride == 1 && from.columnStride > 1)
        return transpose(out, to.rowStride, in, from.columnStride, columns, rows);
    if (holdsSquares && to.rowStride == 1 && from.columnStride == 1 && from.rowStride > 1)
        return transpose(out, to.columnStride, in, from.rowStride, rows, columns);
    if (to.columnStride == 1 && from.columnStride == 1 && columns >= 2 && columns <= 4) {
        const auto move = columns == 2   ? moveShortRows<Word, 2>
                          : columns == 3 ? moveShortRows<Word, 3>
                                         : moveShortRows<Word, 4>;
        return move(out, to.rowStride, in, from.rowStride, rows);
    }
    if (columns < shortRow && rows > columns) {
        std::swap(columns, rows);
        std::swap(to.columnStride, to.rowStride);
        std::swap(from.columnStride, from.rowStride);
    }
    for (int64_t row = 0; row < rows; ++row)
        moveLine(out + row * to.rowStride, to.columnStride, in + row * from.rowStride, from.columnStride, columns);
}

void moveTile(Tile to, Tile from, int64_t columns, int64_t rows) {
    switch (itemSize(to.dtype)) {
    case 1: return moveWords<uint8_t>(to, from, columns, rows);
    case 2: return moveWords<uint16_t>(to, from, columns, rows);
    case 4: return moveWords<uint32_t>(to, from, columns, rows);
    default: return moveWords<uint64_t>(to, from, columns, rows);
    }
}

} // namespace
} // namespace stridescope::engine::cpu
