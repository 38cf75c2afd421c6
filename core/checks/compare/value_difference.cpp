#include "core/checks/compare/value_difference.h"

#include "core/base/doubles.h"

#include <algorithm>
#include <cmath>

namespace stridescope::compare {
namespace {

using namespace closeness;

/// Neighbouring floats get neighbouring numbers.
long double ordinalOf(const Scalar& value, DType dtype) {
    uint64_t bits = 0;
    Scalar(std::abs(value.toDouble())).store(dtype, reinterpret_cast<std::byte*>(&bits));
    return static_cast<long double>(bits) * (value.toDouble() < 0 ? -1 : 1);
}

constexpr int64_t mostErrorSamples = 1000;

/// Some elements of one tensor. The doubles are for speed, and the values tell large integers apart.
struct Column {
    explicit Column(Values own) : values(std::move(own)), numbers(toDoubles(values)) {}

    Values values;
    std::vector<double> numbers;
};

/// The same elements of both sides and of their float64 runs.
struct Piece {
    int64_t first = 0;
    std::array<Column, 2> sides;
    std::array<std::optional<Column>, 2> exact;
    Sensitivity sensitivity;
    double leastSensitivity = 0;

    double sensitivityAt(int64_t i) const { return std::max(sensitivity.at(i), leastSensitivity); }
};

/// In a half type every element is rounded coarsely. Among thousands, some hardly move in the few disturbed runs by
/// luck alone, so none counts as less sensitive than the median.
double medianSensitivityOf(const Piece& piece) {
    std::vector<double> all(piece.sides[0].numbers.size());
    for (int64_t i = 0; i < std::ssize(all); ++i)
        all[i] = piece.sensitivity.at(i);
    const auto middle = all.begin() + std::ssize(all) / 2;
    std::nth_element(all.begin(), middle, all.end());
    return all.empty() || !std::isfinite(*middle) ? 0 : *middle;
}

class DifferenceMeter {
public:
    DifferenceMeter(const TensorValues& left, const TensorValues& right, Tolerance tolerance,
                    const std::array<Float64Values, 2>& inFloat64)
        : m_left(left), m_right(right), m_tolerance(tolerance), m_inFloat64(inFloat64),
          m_isFloating(isFloating(left.info().dtype)), m_sampleLength((left.size() - 1) / mostErrorSamples + 1) {}

    ValueDifference measure() && {
        for (int64_t first = 0; first < m_left.size(); first += TensorValues::pieceElements) {
            Values left = m_left.pieceAt(first);
            Values right = m_right.pieceAt(first);
            if (m_left.size() > TensorValues::pieceElements && left == right)
                continue;
            Piece piece{first, {Column(std::move(left)), Column(std::move(right))}};
            addFloat64(piece);
            m_tolerance.fit(piece.sides[0].values, piece.sensitivity);
            if (m_tolerance.relative() >= spacingAt(1, DType::Float16))
                piece.leastSensitivity = medianSensitivityOf(piece);
            for (int64_t i = 0; i < std::ssize(piece.sides[0].numbers); ++i)
                addElement(piece, i);
        }
        if (m_found.count > 0)
            describeWorst();
        if (m_found.beyondRounding > 0)
            m_found.wrongSide = wrongSide();
        return std::move(m_found);
    }

private:
    void addFloat64(Piece& piece) const {
        for (const size_t side : {0, 1}) {
            const Float64Values& own = m_inFloat64[side];
            if (!own.exact)
                continue;
            const Column& exact = piece.exact[side].emplace(own.exact.pieceAt(piece.first));
            for (const TensorValues& disturbed : own.disturbed)
                piece.sensitivity.observe(exact.values, disturbed.pieceAt(piece.first));
        }
    }

    double distance(const Column& a, const Column& b, int64_t i) const {
        return m_isFloating ? distanceBetween(a.numbers[i], b.numbers[i]) : distanceAt(a.values, b.values, i);
    }

    bool isClose(const Column& actual, const Column& expected, const Piece& piece, int64_t i) const {
        const double sensitivity = piece.sensitivityAt(i);
        if (!m_isFloating)
            return distance(actual, expected, i) <= m_tolerance.allowance(0, sensitivity);
        return m_tolerance.accepts(actual.numbers[i], expected.numbers[i], sensitivity);
    }

    /// The two sides may also lie on opposite edges of what a float64 value allows.
    bool isRounding(const Piece& piece, int64_t i) const {
        const Column& left = piece.sides[0];
        const Column& right = piece.sides[1];
        if (isClose(left, right, piece, i) || isClose(right, left, piece, i))
            return true;
        return std::ranges::any_of(piece.exact, [&](const std::optional<Column>& exact) {
            return exact && isClose(left, *exact, piece, i) && isClose(right, *exact, piece, i);
        });
    }

    void addElement(const Piece& piece, int64_t i) {
        const double apart = distance(piece.sides[0], piece.sides[1], i);
        const bool isBeyond = apart != 0 && !isRounding(piece, i);
        addToProfile(piece, i, apart, isBeyond);
        if (apart == 0)
            return;
        ++m_found.count;
        if (isBeyond)
            addBeyondRounding(piece, i);
        if (std::pair(isBeyond, apart) <= m_worstRank)
            return;
        m_worstRank = {isBeyond, apart};
        m_worst = piece.first + i;
        m_found.left = piece.sides[0].values[i];
        m_found.right = piece.sides[1].values[i];
        const std::optional<Column>& exact = piece.exact[0] ? piece.exact[0] : piece.exact[1];
        m_found.reference = exact ? std::optional(exact->numbers[i]) : std::nullopt;
    }

    void addToProfile(const Piece& piece, int64_t i, double apart, bool isBeyond) {
        const int64_t position = piece.first + i;
        std::vector<ErrorSample>& profile = m_found.profile;
        if (position >= m_sampleEnd) {
            m_sampleEnd = (position / m_sampleLength + 1) * m_sampleLength;
            profile.emplace_back();
        } else if (std::pair(isBeyond, apart) <= std::pair(profile.back().isBeyondRounding, profile.back().distance)) {
            return;
        }
        const double allowance = m_tolerance.allowance(piece.sides[0].numbers[i], piece.sensitivityAt(i));
        profile.back() = {position, apart, allowance, isBeyond};
    }

    void addBeyondRounding(const Piece& piece, int64_t i) {
        ++m_found.beyondRounding;
        if (!piece.exact[0] && !piece.exact[1])
            return;
        if (piece.exact[0] && piece.exact[1] && !isClose(*piece.exact[0], *piece.exact[1], piece, i))
            m_found.differsInFloat64 = true;
        for (const size_t side : {0, 1}) {
            const std::optional<Column>& exact = piece.exact[side] ? piece.exact[side] : piece.exact[1 - side];
            if (exact && !m_isOff[side] && !isClose(piece.sides[side], *exact, piece, i))
                m_isOff[side] = true;
        }
    }

    WrongSide wrongSide() const {
        if (m_found.differsInFloat64)
            return WrongSide::Unknown;
        // The other library's float64 run can vouch for a side, but cannot convict it.
        for (const size_t side : {0, 1}) {
            if (m_isOff[side] && !m_inFloat64[side].exact)
                return WrongSide::Unknown;
        }
        if (m_isOff[0])
            return m_isOff[1] ? WrongSide::Both : WrongSide::Left;
        return m_isOff[1] ? WrongSide::Right : WrongSide::Unknown;
    }

    void describeWorst() {
        const DType dtype = m_left.info().dtype;
        const double larger = std::max(std::abs(m_found.left.toDouble()), std::abs(m_found.right.toDouble()));
        m_found.worst = unravel(m_worst, m_left.info().layout.sizes);
        m_found.absolute = m_worstRank.second;
        m_found.relative = std::isinf(m_found.absolute) ? HUGE_VAL : m_found.absolute / larger;
        if (isFloating(dtype) && std::isfinite(m_found.absolute))
            m_found.ulps =
                static_cast<double>(std::abs(ordinalOf(m_found.left, dtype) - ordinalOf(m_found.right, dtype)));
        if (m_found.differsInFloat64)
            m_found.reference.reset();
    }

    const TensorValues& m_left;
    const TensorValues& m_right;
    Tolerance m_tolerance;
    const std::array<Float64Values, 2>& m_inFloat64;
    bool m_isFloating;
    int64_t m_sampleLength; ///< The number of elements that one sample of the profile stands for.
    int64_t m_sampleEnd = 0;
    ValueDifference m_found;
    std::array<bool, 2> m_isOff{}; ///< From the float64 values, in some element that is not rounding.
    int64_t m_worst = 0;
    std::pair<bool, double> m_worstRank{false, -1}; ///< Whether it is beyond rounding, then its distance.
};

} // namespace

ValueDifference measureDifference(const TensorValues& left, const TensorValues& right, Tolerance tolerance,
                                  const std::array<Float64Values, 2>& inFloat64) {
    return DifferenceMeter(left, right, tolerance, inFloat64).measure();
}

} // namespace stridescope::compare
