#pragma once

#include "core/base/values.h"
#include "core/layout/layout.h"

#include <optional>
#include <string>
#include <vector>

/// What a worker reports of an audit. It repeats each call that has a strided operand on contiguous copies, and drops
/// the results that differ by no more than a few rounding steps. Of the others it sends a sample, which
/// core/checks/audit judges.
namespace stridescope::record {

/// An operand as the call really got it.
struct AuditedOperand {
    std::string name; ///< Its variable in the call's `statements`.
    DType dtype = DType::Float32;
    Layout layout;
    std::string device = "cpu";
    bool requiresGrad = false;
    std::optional<Values> values; ///< In row-major order, unless there are too many.

    bool operator==(const AuditedOperand&) const = default;
};

/// One result of a call, and of its repetition.
struct RepeatedCall {
    std::string module;
    std::string op;
    bool isBackward = false;
    int line = 0;
    std::vector<AuditedOperand> operands;
    /// With `statements`, Python that makes the call on the operands and binds `result`. For a call that is compiled or
    /// narrowed, it binds `actual`, and `expected` for the plain call.
    std::string imports;
    std::string statements;
    bool callsRegisteredOp = false; ///< Through `torch.ops`, so the script's registrations must come first.

    std::string result; ///< In words: "its result", "the gradient of x".
    Dims sizes;
    DType precision = DType::Float32; ///< The coarsest float type among its operands and results.
    int64_t terms = 1;                ///< The most numbers that may have been summed into one element.
    /// Of the sampled elements, in row-major order. There are none if the two results have other sizes or dtypes.
    Dims positions;
    Values actual;
    Values expected;
    std::vector<Values> disturbed; ///< From copies that were moved by one rounding step.

    bool isConsistent() const;
    bool operator==(const RepeatedCall&) const = default;
};

/// The error that stands for NaN, and for any larger one.
inline constexpr double errorOfNan = 1e30;

/// The call of one module, in one direction, whose result is furthest from its reference.
struct LayerError {
    std::string module;
    std::string op;
    bool isBackward = false;
    double error = 0; ///< The largest difference, as a share of the reference's largest magnitude.

    bool operator==(const LayerError&) const = default;
};

struct Audit {
    int64_t calls = 0;
    int64_t repeatedCalls = 0;          ///< The others had only contiguous operands, or could not be repeated.
    std::vector<std::string> unchecked; ///< A clause for each kind of call that could not be.
    std::vector<LayerError> layers;     ///< In the order in which they first ran.
    std::vector<RepeatedCall> suspects; ///< The same. The worst one stands for all calls of an op at one place.

    bool operator==(const Audit&) const = default;
};

} // namespace stridescope::record
