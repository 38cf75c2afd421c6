#include "core/layout/overlap.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

namespace stridescope::inline layout {
namespace {

constexpr int64_t overlapBudget = 200'000;
constexpr int64_t reachBudget = 2'000;
constexpr int64_t largestCountedSpan = 1 << 20;

int64_t floorQuotient(int64_t a, int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}

/// Lists the solutions of Σ x[d] · stride[d] = target over the dimensions that move, largest stride first.
class StrideEquation {
public:
    using Visitor = std::function<bool(const Dims&)>; ///< Returns whether to go on.
    enum Unknowns { Indices, Differences };           ///< From 0, or from 1 - size, to size - 1.

    StrideEquation(const Layout& layout, Unknowns unknowns, int64_t budget)
        : m_isSigned(unknowns == Differences), m_budget(budget), m_solution(layout.sizes.size()) {
        for (int dim = 0; dim < layout.rank(); ++dim) {
            if (layout.sizes[dim] > 1 && layout.strides[dim] != 0)
                m_terms.push_back({dim, layout.sizes[dim] - 1, std::abs(layout.strides[dim]), layout.strides[dim] < 0});
        }
        std::stable_sort(m_terms.begin(), m_terms.end(),
                         [](const Term& a, const Term& b) { return a.stride > b.stride; });
        int64_t reach = 0;
        int64_t divisor = 0;
        for (auto term = m_terms.rbegin(); term != m_terms.rend(); ++term) {
            term->laterReach = reach;
            reach += term->last * term->stride;
            divisor = std::gcd(divisor, term->stride);
            term->divisor = divisor;
        }
    }

    void solve(int64_t target, const Visitor& visit) {
        for (const Term& term : m_terms)
            target += term.isBackwards && !m_isSigned ? term.last * term.stride : 0;
        descend(0, target, visit);
    }
    /// For indices only.
    int64_t count(int64_t target) {
        for (const Term& term : m_terms)
            target += term.isBackwards ? term.last * term.stride : 0;
        return countFrom(0, target);
    }

    bool ranOut() const { return m_budget < 0; }

private:
    struct Term {
        int dim;
        int64_t last;
        int64_t stride;
        bool isBackwards;       ///< The real stride is negative, so the unknown counts from the far end.
        int64_t laterReach = 0; ///< The most that the terms after this one can add.
        int64_t divisor = 1;    ///< Divides whatever this term and the later ones add.
    };

    bool descend(size_t depth, int64_t rest, const Visitor& visit) {
        if (--m_budget < 0)
            return false;
        if (depth == m_terms.size())
            return rest != 0 || visit(m_solution);
        const Term& term = m_terms[depth];
        if (rest % term.divisor != 0)
            return true;
        const int64_t low = std::max(m_isSigned ? -term.last : 0, -floorQuotient(term.laterReach - rest, term.stride));
        const int64_t high = std::min(term.last, floorQuotient(rest + (m_isSigned ? term.laterReach : 0), term.stride));
        const auto tryValue = [&](int64_t x) {
            m_solution[term.dim] = !term.isBackwards ? x : m_isSigned ? -x : term.last - x;
            return descend(depth + 1, rest - x * term.stride, visit);
        };
        // Values near 0 come first, so that a witness is one the user can find in the picture.
        for (int64_t x = std::max<int64_t>(low, 0); x <= high; ++x) {
            if (!tryValue(x))
                return false;
        }
        for (int64_t x = std::min<int64_t>(high, -1); x >= low; --x) {
            if (!tryValue(x))
                return false;
        }
        return true;
    }

    int64_t countFrom(size_t depth, int64_t rest) {
        if (depth == m_terms.size())
            return rest == 0 ? 1 : 0;
        const Term& term = m_terms[depth];
        const int64_t high = rest % term.divisor != 0 ? -1 : std::min(term.last, floorQuotient(rest, term.stride));
        int64_t total = 0;
        for (int64_t x = std::max<int64_t>(0, -floorQuotient(term.laterReach - rest, term.stride));
             x <= high && --m_budget >= 0; ++x) {
            total += countFrom(depth + 1, rest - x * term.stride);
            // With two unknowns left, the solutions after the first are evenly spaced.
            if (total > 0 && depth + 2 == m_terms.size())
                return (high - x) / (m_terms.back().stride / term.divisor) + 1;
        }
        return total;
    }

    bool m_isSigned;
    int64_t m_budget;
    Dims m_solution;
    std::vector<Term> m_terms;
};

/// The sizes of the dimensions with stride 0, and 1 for the others.
Dims repeatedSizes(const Layout& layout) {
    Dims sizes = layout.sizes;
    for (int dim = 0; dim < layout.rank(); ++dim) {
        if (layout.strides[dim] != 0)
            sizes[dim] = 1;
    }
    return sizes;
}

/// Whether each stride steps past all that the smaller ones reach, as in any slice or permutation of a dense tensor.
bool hasNestedStrides(const Layout& layout) {
    const std::span sizes(layout.sizes);
    const std::span strides(layout.strides);
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
        const int64_t stride = std::abs(strides[dim]);
        __int128 reach = 0;
        for (size_t other = 0; other < sizes.size(); ++other) {
            if (other != dim && std::abs(strides[other]) <= stride)
                reach += static_cast<__int128>(sizes[other] - 1) * std::abs(strides[other]);
        }
        if (sizes[dim] > 1 && stride <= reach)
            return false;
    }
    return true;
}

} // namespace

Overlap findSelfOverlap(const Layout& layout) {
    if (layout.isEmpty() || hasNestedStrides(layout))
        return {};
    Overlap overlap{Overlap::No, Dims(layout.sizes.size()), Dims(layout.sizes.size())};
    if (nextIndex(overlap.second, repeatedSizes(layout))) {
        overlap.answer = Overlap::Yes;
        return overlap;
    }
    StrideEquation equation(layout, StrideEquation::Differences, overlapBudget);
    equation.solve(0, [&](const Dims& difference) {
        for (size_t dim = 0; dim < difference.size(); ++dim) {
            overlap.first[dim] = std::max<int64_t>(difference[dim], 0);
            overlap.second[dim] = std::max<int64_t>(-difference[dim], 0);
        }
        return overlap.first == overlap.second;
    });
    if (overlap.first == overlap.second)
        return {equation.ranOut() ? Overlap::Undecided : Overlap::No, {}, {}};
    if (overlap.second < overlap.first)
        std::swap(overlap.first, overlap.second);
    overlap.answer = Overlap::Yes;
    return overlap;
}

Overlap findOverlap(const Layout& a, const Layout& b, const std::function<bool(const Dims&, const Dims&)>& counts) {
    if (a.isEmpty() || b.isEmpty())
        return {};
    // a's cell less b's cell is 0: one equation over the dimensions of both.
    Layout both = a;
    both.sizes.insert(both.sizes.end(), b.sizes.begin(), b.sizes.end());
    for (const int64_t stride : b.strides)
        both.strides.push_back(-stride);
    const Dims repeats = repeatedSizes(both);
    Overlap overlap;
    StrideEquation equation(both, StrideEquation::Indices, overlapBudget);
    equation.solve(b.offset - a.offset, [&](const Dims& solution) {
        // A dimension with stride 0 may take any index. Two choices are enough for a test of equality.
        Dims free(repeats.size());
        for (int choice = 0; choice < 2 && overlap.answer == Overlap::No; ++choice, nextIndex(free, repeats)) {
            Dims index = solution;
            std::transform(index.begin(), index.end(), free.begin(), index.begin(), std::plus<>());
            Overlap candidate{
                Overlap::Yes, {index.begin(), index.begin() + a.rank()}, {index.begin() + a.rank(), index.end()}};
            if (counts(candidate.first, candidate.second))
                overlap = std::move(candidate);
        }
        return overlap.answer == Overlap::No;
    });
    if (overlap.answer == Overlap::No && equation.ranOut())
        overlap.answer = Overlap::Undecided;
    return overlap;
}

CellReach countIndicesAt(const Layout& layout, int64_t cell) {
    if (layout.isEmpty())
        return {};
    StrideEquation equation(layout, StrideEquation::Indices, reachBudget);
    const int64_t count = equation.count(cell - layout.offset) * checkedNumel(repeatedSizes(layout));
    return {count, !equation.ranOut()};
}

std::optional<Dims> anyIndexIn(const Layout& layout, int64_t first, int64_t count) {
    if (layout.isEmpty())
        return std::nullopt;
    // One more unknown takes up the distance from the first cell.
    Layout slack = layout;
    slack.sizes.push_back(count);
    slack.strides.push_back(-1);
    std::optional<Dims> found;
    StrideEquation(slack, StrideEquation::Indices, reachBudget).solve(first - layout.offset, [&](const Dims& solution) {
        found.emplace(solution.begin(), solution.end() - 1);
        return false;
    });
    return found;
}

CellReach indicesAt(const Layout& layout, int64_t cell, size_t maxListed) {
    CellReach reach = countIndicesAt(layout, cell);
    if (reach.count == 0)
        return reach;
    const Dims repeats = repeatedSizes(layout);
    const int64_t repeatCount = checkedNumel(repeats);
    StrideEquation equation(layout, StrideEquation::Indices, reachBudget);
    equation.solve(cell - layout.offset, [&](const Dims& solution) {
        for (int64_t i = 0; i < repeatCount && reach.indices.size() < maxListed; ++i) {
            Dims index = unravel(i, repeats);
            std::transform(index.begin(), index.end(), solution.begin(), index.begin(), std::plus<>());
            reach.indices.push_back(std::move(index));
        }
        return reach.indices.size() < maxListed;
    });
    std::sort(reach.indices.begin(), reach.indices.end());
    return reach;
}

std::optional<int64_t> cellsUsed(const Layout& layout) {
    if (layout.isEmpty())
        return 0;
    Layout moving{layout.sizes, layout.strides};
    for (int dim = 0; dim < layout.rank(); ++dim) {
        moving.strides[dim] = std::abs(layout.strides[dim]);
        if (layout.strides[dim] == 0)
            moving.sizes[dim] = 1;
    }
    if (findSelfOverlap(moving).answer == Overlap::No)
        return moving.numel();
    const int64_t span = moving.cellsNeeded();
    if (span > largestCountedSpan)
        return std::nullopt;
    // A cell is reached if it lies fewer than `size` strides beyond one that the earlier dimensions reach.
    constexpr int64_t unreached = -1;
    Dims stepsLeft(span, unreached);
    stepsLeft[0] = 0;
    for (int dim = 0; dim < moving.rank(); ++dim) {
        for (int64_t cell = 0; cell < span && moving.sizes[dim] > 1; ++cell) {
            if (stepsLeft[cell] != unreached)
                stepsLeft[cell] = moving.sizes[dim] - 1;
            else if (cell >= moving.strides[dim])
                stepsLeft[cell] = std::max(unreached, stepsLeft[cell - moving.strides[dim]] - 1);
        }
    }
    return span - std::count(stepsLeft.begin(), stepsLeft.end(), unreached);
}

} // namespace stridescope::inline layout
