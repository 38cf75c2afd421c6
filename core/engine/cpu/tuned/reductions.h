#pragma once

#include "core/engine/cpu/tuned/vectors.h"

namespace stridescope::engine::cpu {
namespace {

/// Running totals: as many on every instruction set, so that all round alike.
constexpr int64_t strands = 16;

template <class Total, class Term>
Total totalOf(int64_t length, const Term& term) {
    Total total = 0;
    int64_t i = 0;
    if (length >= 2 * strands) {
        std::array<Total, strands> totals{};
        for (; i + strands <= length; i += strands) {
#pragma GCC unroll 1
            for (int64_t strand = 0; strand < strands; ++strand)
                totals[strand] += term(i + strand);
        }
        for (const Total each : totals)
            total += each;
    }
    for (; i < length; ++i)
        total += term(i);
    return total;
}

/// Of `Count` numbers or vectors, each `stride` after the last, in pairs.
template <int64_t Count, class Term, class T>
Term pairwise(const T* first, int64_t stride) {
    if constexpr (Count == 1) {
        Term term;
        std::memcpy(&term, first, sizeof term);
        return term;
    } else {
        return pairwise<Count / 2, Term>(first, stride) + pairwise<Count / 2, Term>(first + Count / 2 * stride, stride);
    }
}

using StrandTotals = std::array<Doubles, strands / lanesOf<double>>;

template <int64_t Count>
[[gnu::always_inline]] inline void addGroups(StrandTotals& totals, const float* row, int64_t& done, int64_t length) {
    for (; done + Count * strands <= length; done += Count * strands) {
        // The processor stops fetching ahead at the end of each page.
        for (int64_t line = 0; line < Count; line += 2)
            __builtin_prefetch(row + done + line * strands + 512);
#pragma GCC unroll 4
        for (int64_t part = 0; part < strands / lanesOf<float>; ++part) {
            const Floats group = pairwise<Count, Floats>(row + done + part * lanesOf<float>, strands);
            totals[2 * part] += widenedHalf<0>(group);
            totals[2 * part + 1] += widenedHalf<1>(group);
        }
    }
}

/// Widening each float costs more than loading it, so eight are added first. That is three roundings, however long the
/// row is.
inline double groupedSum(const float* row, int64_t length) {
    StrandTotals totals{};
    int64_t done = 0;
    addGroups<8>(totals, row, done, length);
    addGroups<2>(totals, row, done, length);
    addGroups<1>(totals, row, done, length);
    std::array<double, strands> each;
    std::memcpy(each.data(), totals.data(), sizeof each);
    double total = 0;
    for (; done < length; ++done)
        total += row[done];
#pragma GCC unroll 4
    for (int64_t half = strands / 2; half > 0; half /= 2) {
        for (int64_t i = 0; i < half; ++i)
            each[i] += each[i + half];
    }
    return total + each[0];
}

template <class T>
TotalOf<T> sum(const T* row, int64_t length) {
    if constexpr (std::is_same_v<T, float>) {
        const double total = length >= leastElementsForVectorMaths ? groupedSum(row, length) : HUGE_VAL;
        if (!functors::isNan(total) && !functors::isInf(total)) // eight floats can overflow
            return total;
    }
    return totalOf<TotalOf<T>>(length, [row](int64_t i) { return row[i]; });
}

/// Long rows of floats are grouped as in `groupedSum`, and the caller has to look out for overflow.
template <class T>
void addRows(TotalOf<T>* __restrict totals, const T* __restrict first, int64_t length, int64_t rows,
             int64_t rowStride) {
    constexpr int64_t group = 8;
    for (; std::is_same_v<T, float> && length >= leastElementsForVectorMaths && rows >= group;
         rows -= group, first += group * rowStride) {
        for (int64_t i = 0; i < length; ++i)
            totals[i] += pairwise<group, T>(first + i, rowStride);
    }
    for (; rows >= 4; rows -= 4, first += 4 * rowStride) {
        for (int64_t i = 0; i < length; ++i)
            totals[i] =
                totals[i] + first[i] + first[i + rowStride] + first[i + 2 * rowStride] + first[i + 3 * rowStride];
    }
    for (; rows > 0; --rows, first += rowStride) {
        for (int64_t i = 0; i < length; ++i)
            totals[i] += first[i];
    }
}

/// Of a row that is not empty.
template <class T, bool IsLargest>
T extreme(const T* row, int64_t length) {
    constexpr int64_t lanes = lanesOf<T>;
    const auto better = [](T a, T b) { return IsLargest ? functors::larger(a, b) : functors::smaller(a, b); };
    T best = row[0];
    int64_t i = 0;
    constexpr int64_t together = 4;
    if (length >= together * lanes) {
        const auto betterLanes = [&](Vector<T> a, Vector<T> b) { return (IsLargest ? a > b : a < b) ? a : b; };
        Vector<T> bests = load(row);
        Vector<PositionOf<T>> isNan{};
        // The last stretch overlaps the one before it, so that nothing is left for the slow loop below.
        for (; i < length; i += together * lanes) {
            Vector<T> next[together];
            for (int64_t part = 0; part < together; ++part) {
                next[part] = load(row + std::min(i, length - together * lanes) + part * lanes);
                isNan |= next[part] != next[part]; // NOLINT(misc-redundant-expression)
            }
            bests = betterLanes(betterLanes(betterLanes(next[0], next[1]), betterLanes(next[2], next[3])), bests);
        }
        for (int64_t lane = 0; lane < lanes; ++lane) {
            if (isNan[lane] != 0)
                return std::numeric_limits<T>::quiet_NaN();
            best = IsLargest ? std::max(best, bests[lane]) : std::min(best, bests[lane]);
        }
    }
    for (; i < length; ++i)
        best = better(best, row[i]);
    return best;
}

template <class T, bool IsLargest>
void keepExtremes(T* __restrict best, PositionOf<T>* __restrict positions, const T* __restrict row,
                  PositionOf<T> position, int64_t length) {
    for (int64_t i = 0; i < length; ++i) {
        const T next = row[i];
        const T old = best[i];
        const PositionOf<T> oldPosition = positions[i];
        const bool wins = !(IsLargest ? next <= old : next >= old) & !functors::isNan(old);
        best[i] = wins ? next : old;
        positions[i] = wins ? position : oldPosition;
    }
}

} // namespace
} // namespace stridescope::engine::cpu
