#pragma once

#include "core/checks/compare/float64_runs.h"
#include "core/checks/compare/value_difference.h"

#include <memory>

/// Decides whether a difference in values is rounding. It screens with the closeness rule's plain tolerance, and only a
/// tensor that fails the screen has its sensitivity measured by float64 runs.
namespace stridescope::compare {

/// One of the two runs.
struct Side {
    std::string name; ///< For messages: "sim", "PyTorch 2.1.0".
    const record::Run& run;
    record::Target target;
};

/// The target that computes a side's float64 values: our CPU for any of our own devices, and each PyTorch for itself.
/// Its inputs are contiguous if it is PyTorch or if either side's are, so that a layout bug cannot vouch for itself.
record::Target float64TargetOf(const record::Target& side, const record::Target& other);

/// The coarsest among `dtype` and those that the sides' targets ask for.
DType coarsestAskedFor(const Side& left, const Side& right, DType dtype);

/// Whether a float64 run of this script costs little.
bool hasOnlySmallTensors(const record::Run& run);

class RoundingCheck {
public:
    /// The sides must outlive it. With an empty `runnerFor` it only screens.
    RoundingCheck(const record::Request& request, const Side& left, const Side& right,
                  const record::RunnerFactory& runnerFor);

    /// `right` has the sizes of the left run's tensor at `place`.
    ValueDifference measure(const TensorPlace& place, const TensorValues& right);

private:
    /// How a storage's values were computed.
    struct Arithmetic {
        DType precision = DType::Int64; ///< The coarsest float type on the way, if there is any.
        int64_t terms = 0;              ///< The most numbers that one op may have summed into one element.
    };

    void traceArithmetic();
    Arithmetic arithmeticOf(const record::TensorInfo& tensor) const;

    const Side& m_left;
    const Side& m_right;
    std::array<std::shared_ptr<Float64Runs>, 2> m_float64; ///< One and the same, if the sides share a library.
    std::map<int64_t, Arithmetic> m_arithmetic;            ///< By storage.
    bool m_isSmall; ///< A float64 run costs so little that it is worth making just to show its value.
};

} // namespace stridescope::compare
