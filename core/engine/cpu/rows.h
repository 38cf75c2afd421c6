#pragma once

#include "core/engine/cpu/threads.h"
#include "core/plan/loop_plans.h"

#include <algorithm>
#include <array>
#include <span>

/// What every CPU kernel is built from: walking a loop nest row by row, and converting rows.
namespace stridescope::engine::cpu {

using Offsets = std::array<int64_t, maxOperands>;

/// Calls `row(offsets, length)` for the pieces of inner rows that make up positions [begin, end) of the loop.
template <class Row>
void forEachRow(const LoopNest& loop, int64_t begin, int64_t end, const Row& row) {
    if (begin >= end)
        return;
    const std::span sizes(loop.sizes);
    const size_t operands = loop.strides.size();
    std::array<const int64_t*, maxOperands> strides{};
    for (size_t operand = 0; operand < operands; ++operand)
        strides[operand] = loop.strides[operand].data();
    std::array<int64_t, maxRank> index;
    std::fill_n(index.begin(), sizes.size(), 0);
    Offsets offsets{};
    const auto move = [&](size_t dim, int64_t steps) {
        index[dim] += steps;
        for (size_t operand = 0; operand < operands; ++operand)
            offsets[operand] += steps * strides[operand][dim];
    };
    for (int64_t dim = 0, rest = begin; rest > 0; rest /= sizes[dim++])
        move(dim, rest % sizes[dim]);
    while (true) {
        const int64_t length = std::min(sizes[0] - index[0], end - begin);
        row(offsets, length);
        begin += length;
        if (begin == end)
            return;
        // On to the start of the next row.
        size_t dim = 0;
        do {
            if (index[dim] != 0)
                move(dim, -index[dim]);
            ++dim;
        } while (index[dim] + 1 == sizes[dim]);
        move(dim, 1);
    }
}

/// Calls `element(offsets)` for each of positions [begin, end) of the loop.
template <class Element>
void forEachElement(const LoopNest& loop, int64_t begin, int64_t end, const Element& element) {
    Offsets steps{};
    for (size_t operand = 0; operand < loop.strides.size(); ++operand)
        steps[operand] = loop.strides[operand][0];
    forEachRow(loop, begin, end, [&](Offsets offsets, int64_t length) {
        for (int64_t i = 0; i < length; ++i) {
            element(offsets);
            for (size_t operand = 0; operand < maxOperands; ++operand)
                offsets[operand] += steps[operand];
        }
    });
}

inline std::byte* elementAt(const Operand& operand, int64_t offset) {
    return operand.address + offset * itemSize(operand.dtype);
}

/// Copies a row, converting it. Strides are in elements.
using CastRow = void (*)(void* to, int64_t toStride, const void* from, int64_t fromStride, int64_t length);
CastRow castRow(DType to, DType from);

} // namespace stridescope::engine::cpu
