#include "core/checks/compare/rounding_check.h"

#include "core/checks/compare/handed_inputs.h"

#include <algorithm>

namespace stridescope::compare {
namespace {

using namespace closeness;
using namespace record;

constexpr int64_t maxElementsOfSmallScript = 1 << 20;
/// The sizes do not show the sums inside a square product, a normalisation or a scan.
constexpr int64_t leastTerms = 4096;

/// If an op's result has other sizes than an input, it may have summed along any dimension of that input.
int64_t termsBetween(const Layout& input, const Layout& output) {
    if (input.sizes == output.sizes || input.rank() == 0 || input.numel() == output.numel() || output.isEmpty())
        return 0;
    return std::max(input.numel() / output.numel(), std::min(std::ranges::max(input.sizes), int64_t{1} << 16));
}

} // namespace

bool hasOnlySmallTensors(const Run& run) {
    return std::ranges::all_of(run.changes,
                               [](const Change& change) { return change.layout.numel() <= maxElementsOfSmallScript; });
}

DType coarsestAskedFor(const Side& left, const Side& right, DType dtype) {
    return coarserOf(coarserOf(dtype, left.target.floatType.value_or(dtype)), right.target.floatType.value_or(dtype));
}

Target float64TargetOf(const Target& side, const Target& other) {
    Target target = side.engine == Target::Torch ? side : Target::parse("cpu");
    target.makesInputsDense = side.engine == Target::Torch || side.makesInputsDense || other.makesInputsDense;
    target.compiles = false;
    target.floatType.reset();
    return Target::parse(target.spelling());
}

RoundingCheck::RoundingCheck(const Request& request, const Side& left, const Side& right,
                             const RunnerFactory& runnerFor)
    : m_left(left), m_right(right), m_isSmall(hasOnlySmallTensors(left.run)) {
    if (!runnerFor)
        return;
    const auto runsFor = [&](const Side& side, const Target& target) {
        Request own = request;
        own.fillTypes = side.run.fillTypes;
        const Runner runner = [&left, target, runnerFor](const Request& each) {
            return runnerFor(target)(withInputsOf(left.run, each, target));
        };
        return std::make_shared<Float64Runs>(std::move(own), left.run, runner);
    };
    const Target ofLeft = float64TargetOf(left.target, right.target);
    const Target ofRight = float64TargetOf(right.target, left.target);
    m_float64[0] = runsFor(left, ofLeft);
    m_float64[1] = ofLeft.text == ofRight.text ? m_float64[0] : runsFor(right, ofRight);
}

RoundingCheck::Arithmetic RoundingCheck::arithmeticOf(const TensorInfo& tensor) const {
    const auto found = m_arithmetic.find(tensor.storage);
    Arithmetic arithmetic = found == m_arithmetic.end() ? Arithmetic() : found->second;
    arithmetic.precision = coarserOf(arithmetic.precision, tensor.dtype);
    return arithmetic;
}

void RoundingCheck::traceArithmetic() {
    for (const Step& step : m_left.run.steps) {
        for (const TensorInfo& output : step.outputs) {
            Arithmetic made = arithmeticOf(output);
            for (const TensorInfo& input : step.inputs) {
                const Arithmetic given = arithmeticOf(input);
                const int64_t summed = input.storage == output.storage ? 0 : termsBetween(input.layout, output.layout);
                made = {coarserOf(made.precision, given.precision), std::max({made.terms, given.terms, summed})};
            }
            m_arithmetic[output.storage] = made;
        }
    }
}

ValueDifference RoundingCheck::measure(const TensorPlace& place, const TensorValues& right) {
    if (m_arithmetic.empty())
        traceArithmetic();
    const TensorValues left = valuesAt(m_left.run, place);
    // Of two float types the finer counts, so that an overflow in the other is no rounding.
    const bool isLeftCoarser = coarserOf(left.info().dtype, right.info().dtype) == left.info().dtype;
    const DType dtype = (isLeftCoarser ? right : left).info().dtype;
    Arithmetic arithmetic = arithmeticOf(left.info());
    if (isFloating(arithmetic.precision))
        arithmetic.precision = coarsestAskedFor(m_left, m_right, arithmetic.precision);
    ValueDifference screened = measureDifference(left, right, Tolerance(dtype, arithmetic.precision));
    if (!m_float64[0])
        return screened;
    if (screened.isRounding()) {
        if (const TensorValues exact = m_isSmall ? m_float64[0]->exact(place) : TensorValues())
            screened.reference = exact.read(ravel(screened.worst, left.info().layout.sizes), 1)[0].toDouble();
        return screened;
    }

    const bool sharesLibrary = m_float64[0] == m_float64[1];
    std::array<Float64Values, 2> inFloat64;
    for (const size_t side : {0, 1}) {
        inFloat64[side].exact = m_float64[side]->exact(place);
        if (inFloat64[side].exact && isFloating(arithmetic.precision) && !(side == 1 && sharesLibrary))
            inFloat64[side].disturbed = m_float64[side]->disturbed(place, arithmetic.precision);
    }
    const Tolerance tolerance(dtype, arithmetic.precision, std::max(arithmetic.terms, leastTerms));
    ValueDifference measured = measureDifference(left, right, tolerance, inFloat64);
    // PyTorch draws other random numbers in float64, which would put both sides off.
    if (measured.wrongSide == WrongSide::Both && sharesLibrary && m_left.target.engine == Target::Torch)
        measured.wrongSide = WrongSide::Unknown;
    return measured;
}

} // namespace stridescope::compare
