#include "core/checks/trials/operand.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace stridescope::trials {
namespace {

using namespace record;

constexpr int64_t guardCells = 8;

/// Calls `visit` with a function that copies one element. A size known at compile time makes that a single move.
template <class Visit>
void withElementCopy(Values& to, const Values& from, const Visit& visit) {
    const auto sized = [&](auto bytes) {
        visit([bytes, target = to.bytes.data(), source = from.bytes.data()](int64_t toPosition, int64_t fromPosition) {
            std::memcpy(target + toPosition * bytes, source + fromPosition * bytes, bytes);
        });
    };
    switch (itemSize(to.dtype)) {
    case 1: return sized(std::integral_constant<int64_t, 1>());
    case 2: return sized(std::integral_constant<int64_t, 2>());
    case 4: return sized(std::integral_constant<int64_t, 4>());
    default: return sized(std::integral_constant<int64_t, 8>());
    }
}

void fillWithPoison(Values& cells, const Values& elements) {
    const auto& bytes = elements.bytes;
    const int64_t count = cells.size();
    if (isFloating(elements.dtype) ||
        std::equal(bytes.begin() + itemSize(elements.dtype), bytes.end(), bytes.begin())) {
        cells.set(0, isFloating(elements.dtype) ? Scalar(std::nan("")) : Scalar(elements[0].toBool() ? 0 : 1));
        return withElementCopy(cells, cells, [count](const auto& copy) {
            for (int64_t cell = 1; cell < count; ++cell)
                copy(cell, 0);
        });
    }
    withElementCopy(cells, elements, [count, kinds = elements.size()](const auto& copy) {
        // A prime step, so that a gap seldom has the value of the element that a dense read would put there.
        for (int64_t cell = 0, step = 7919 % kinds, from = 3 % kinds; cell < count; ++cell) {
            copy(cell, from);
            from += from + step < kinds ? step : step - kinds;
        }
    });
}

/// Most operands of a sweep have few elements.
using CellList = SmallVector<int64_t, 64>;

template <class List>
List listCells(const Layout& layout) {
    List list(layout.numel());
    if (list.empty())
        return list;
    int64_t* cells = list.data();
    cells[0] = layout.offset;
    for (int64_t dim = layout.rank() - 1, known = 1; dim >= 0; known *= layout.sizes[dim--]) {
        for (int64_t i = known, end = known * layout.sizes[dim], stride = layout.strides[dim]; i < end; ++i)
            cells[i] = cells[i - known] + stride;
    }
    return list;
}

} // namespace

Dims cellsOf(const Layout& layout) {
    return listCells<Dims>(layout);
}

Values gathered(const Values& cells, const Layout& layout) {
    const auto from = listCells<CellList>(layout);
    Values elements(cells.dtype, std::ssize(from));
    withElementCopy(elements, cells, [&](const auto& copy) {
        for (int64_t i = 0; i < std::ssize(from); ++i)
            copy(i, from[i]);
    });
    return elements;
}

Values elementsOf(const TrialOperand& operand) {
    return operand.isSparse ? *operand.cells : gathered(*operand.cells, operand.layout);
}

TrialOperand laidOut(const Values& elements, Layout layout, bool requiresGrad) {
    const int64_t needed = layout.cellsNeeded();
    if (needed == 0 || needed > maxFilledCells)
        return {std::move(layout), std::make_shared<Values>(elements), needed > 0, requiresGrad};
    const auto to = listCells<CellList>(layout);
    const int64_t count = std::max(needed, layout.offset + std::ssize(to)) + guardCells;
    auto cells = std::make_shared<Values>(elements.dtype, count);
    fillWithPoison(*cells, elements);
    withElementCopy(*cells, elements, [to = std::span(to)](const auto& copy) {
        for (int64_t i = std::ssize(to) - 1; i >= 0; --i)
            copy(to[i], i);
    });
    return {std::move(layout), std::move(cells), false, requiresGrad};
}

TrialOperand laidOutLike(const TrialOperand& like, const Values& elements, Layout layout) {
    TrialOperand operand = laidOut(elements, std::move(layout), like.requiresGrad);
    operand.isAbsent = like.isAbsent;
    return operand;
}

TrialOperand relaid(const TrialOperand& operand, Layout layout) {
    return laidOutLike(operand, elementsOf(operand), std::move(layout));
}

TrialOperand contiguousCopyOf(const TrialOperand& operand) {
    return relaid(operand, Layout::contiguous(operand.layout.sizes));
}

Values repeated(const Values& values, int64_t count) {
    Values result(values.dtype, count);
    withElementCopy(result, values, [count, period = values.size()](const auto& copy) {
        for (int64_t i = 0; i < count && period > 0; ++i)
            copy(i, i % period);
    });
    return result;
}

Values converted(const Values& values, DType dtype) {
    Values result(dtype, values.size());
    for (int64_t i = 0; i < values.size(); ++i)
        result.set(i, values[i]);
    return result;
}

std::pair<double, double> rangeOf(const Values& values) {
    std::pair range{HUGE_VAL, -HUGE_VAL};
    for (int64_t i = 0; i < values.size(); ++i) {
        if (const double value = values[i].toDouble(); std::isfinite(value))
            range = {std::min(range.first, value), std::max(range.second, value)};
    }
    return range.first <= range.second ? range : std::pair{0.0, 0.0};
}

Values randomLike(const Values& like, int64_t count, Random& stream) {
    auto [low, high] = rangeOf(like);
    if (low == high) // the sign and the upper bound stay, as for a variance or a probability
        std::tie(low, high) = low == 0 ? std::pair{0.1, 0.9} : std::pair{low / 4, low};
    Values values(like.dtype, count);
    for (int64_t i = 0; i < count; ++i)
        values.set(i, stream.between(low, high));
    return values;
}

Values resized(const TrialOperand& operand, const Dims& sizes, int64_t shrunkFrom, int64_t shrunkTo) {
    const Values old = elementsOf(operand);
    const Dims& oldSizes = operand.layout.sizes;
    const int64_t count = checkedNumel(sizes);
    Random stream(count, old.size());
    Values values = isFloating(old.dtype) ? randomLike(old, count, stream) : Values(old.dtype, count);
    if (count == 0 || old.size() == 0)
        return values;
    const auto [low, high] = rangeOf(old);
    const bool wraps = categoryOf(old.dtype) == DTypeCategory::Integer && shrunkTo > 0 && shrunkTo < shrunkFrom &&
                       low >= static_cast<double>(-shrunkFrom) && high < static_cast<double>(shrunkFrom);
    Dims index(sizes.size());
    for (int64_t i = 0; i < count; ++i, nextIndex(index, sizes)) {
        int64_t from = sizes.size() == oldSizes.size() ? 0 : i % old.size();
        bool isNew = sizes.size() != oldSizes.size() && i >= old.size();
        for (size_t dim = 0; sizes.size() == oldSizes.size() && dim < sizes.size(); ++dim) {
            from = from * oldSizes[dim] + index[dim] % oldSizes[dim];
            isNew |= index[dim] >= oldSizes[dim];
        }
        if (!isNew || !isFloating(old.dtype))
            values.set(i, wraps ? Scalar(old[from].toInt() % shrunkTo) : old[from]);
    }
    return values;
}

} // namespace stridescope::trials
