#pragma once

#include "core/record/run.h"

#include <memory>
#include <span>

/// A trial runs the same code as the one before it on other tensors, untraced and in the same process: operands go in,
/// and results, a failure and findings come out. A sweep makes tens of thousands a second, so operands and results
/// travel as packed 64-bit words. docs/architecture.md has the format.
namespace stridescope::record {

/// A tensor that is larger than this is no operand.
inline constexpr int64_t maxOperandElements = 1 << 24;

/// What a batch of trials has in common.
struct TrialScript {
    std::string prelude; ///< Runs once in each process.
    std::string body;
    std::vector<std::string> operands; ///< The variables that a trial binds.
    std::vector<std::string> devices;  ///< Of each operand.
    std::vector<std::string> results;  ///< The other variables that hold something once the body has run.
    /// Of a larger result, only that many elements are sent, evenly spread.
    int64_t maxResultElements = maxOperandElements;
    Origin origin;
    /// Each autotuned kernel takes the configuration at this position, counted round its list. With -1 it chooses.
    int configuration = -1;
    bool checksAccessesOnly = false; ///< As in a `Request`. There are no outputs.

    bool operator==(const TrialScript&) const = default;
};

/// What the worker does about a custom backward function that writes to its incoming gradient.
enum class GradientGuard {
    None,
    Report,  ///< It makes a finding of kind `MutatedGradient`.
    Protect, ///< It hands the function a copy, so that the write reaches nothing else.
};

struct TrialOperand {
    Layout layout;
    /// Its whole storage, which also gives its dtype. If it `isSparse`, only its elements in row-major order.
    std::shared_ptr<const Values> cells;
    bool isSparse = false; ///< Its storage is so long that only the pages with elements may be touched.
    bool requiresGrad = false;
    bool isAbsent = false; ///< Its variable is bound to None.

    DType dtype() const { return cells->dtype; }
};

/// An operand as a worker reads it. Its cells stay where they are in the packed trial.
struct PackedOperand {
    Layout layout;
    DType dtype = DType::Float32;
    std::span<const std::byte> cells;
    bool isSparse = false;
    bool requiresGrad = false;
    bool isAbsent = false;
};

using PackedOperands = SmallVector<PackedOperand, 4>;

struct TrialOutput {
    enum Kind {
        Value,
        Gradient,
        Storage, ///< Of an operand, if the trial has changed it.
        Number,  ///< A Python float.
    };

    Kind kind = Value;
    std::string name; ///< Of the tensor, also for its gradient or storage.
    Dims sizes;
    Values values;

    bool isSample() const { return values.size() < checkedNumel(sizes); }
};

/// All that there is to say of a trial besides its outputs. Most have nothing.
struct TrialEnding {
    Status status = Status::Ok;
    int statement = -1; ///< The one of the body that failed or made the first finding, if that is known.
    std::optional<Failure> failure;
    std::vector<Finding> findings; ///< The errors that a device found, and writes to an incoming gradient.
    int operand = -1;              ///< The one in whose storage the first finding lies, if that is known.
    std::string configurations;    ///< Those that the script's `configuration` picked, in Triton's words.
    bool isCutOff = false;         ///< With `checksAccessesOnly`: a block ran too long, and was left unfinished.

    bool operator==(const TrialEnding&) const = default;
};

struct TrialResult : TrialEnding {
    /// Packed, since most results equal the expected ones byte for byte. A trial that raised has those made so far.
    std::string outputs;

    bool isOk() const { return status == Status::Ok; }
};

std::string packTrial(uint64_t seed, const std::vector<TrialOperand>& operands);
/// Appends an output of `count` values, and returns the room for them.
std::byte* packOutput(std::string& packed, TrialOutput::Kind kind, std::string_view name, const Dims& sizes,
                      DType dtype, int64_t count);
void packResult(std::string& packed, const TrialResult& result);

// These take one item off the front, and throw `ProtocolError` if it is malformed.
/// Returns the seed, and reads as many operands as there are in `operands`.
uint64_t takeTrial(std::string_view& packed, std::span<PackedOperand> operands);
TrialResult takeResult(std::string_view& packed);

/// Up to the first malformed one.
std::vector<TrialOutput> outputsOf(const TrialResult& result);
const TrialOutput* findOutput(const std::vector<TrialOutput>& outputs, TrialOutput::Kind kind, std::string_view name);

} // namespace stridescope::record
