#pragma once

#include "core/plan/backend_call.h"
#include "core/plan/functor.h"
#include "core/plan/loop.h"

#include <optional>

namespace stridescope::inline plan {

/// Narrow types are widened as they are read, so each functor has three instances and not ten: int64, float32, float64.
DType computeType(DType dtype);
/// Throws unless the functor is defined for `dtype`.
void requireDefined(Functor functor, DType dtype);
/// Multiplying or dividing a half tensor by one number uses that number unrounded, as PyTorch does.
bool scalesBySecondInput(Functor functor);

struct Operand {
    std::byte* address = nullptr; ///< Of the first element, in the device's memory.
    DType dtype = DType::Float32;
    std::optional<Scalar> constant; ///< Stands for every element; `address` is then unused.
};

inline constexpr size_t maxOperands = 5;

/// operands[0] = functor(operands[1], ...), element by element. The device converts operands as it reads and writes.
struct MapPlan {
    Functor functor;
    DType dtype; ///< What the inputs were promoted to.
    SmallVector<Operand, maxOperands> operands;
    LoopNest loop;
    bool isOrdered = false; ///< A cell may be written twice, or read after it is written, so order matters.
};

/// Max and Min let a NaN win, and give the first position of the winner.
enum class Reducer { Sum, Prod, Max, Min };

struct ReducePlan {
    Reducer reducer;
    Operand input;
    Operand output;
    std::optional<Operand> position; ///< For Max and Min over one dimension; int64, laid out like `output`.
    LoopNest kept;                   ///< Over output and input.
    LoopNest reduced;                ///< Over input.
};

/// Kernels that need a whole row at once. Operands are the output, then the inputs; the sorts have two outputs.
/// Only the CPU has the last two, which spare a layer norm a dozen passes over memory.
enum class RowKernel {
    Softmax,
    LogSoftmax,
    SoftmaxBackward,
    LogSoftmaxBackward,
    CumSum,
    CumProd,
    SortUp,
    SortDown,
    Standardize,
    StandardizeBackward
};

struct RowPlan {
    RowKernel kernel;
    SmallVector<Operand, maxOperands> operands;
    LoopNest rows;
    int64_t length = 0;
    Dims steps;         ///< Each operand's stride along the row.
    double epsilon = 0; ///< Added to the variance, to standardize.

    /// Over every element, with the row innermost.
    LoopNest wholeLoop() const;
};

enum class IndexKernel { Gather, Scatter, ScatterAdd, ScatterMul };

/// Moves elements between `dense` and the cell of `table` that lies `index · indexStride` beyond the loop's own.
/// The op has checked that the indices are in range.
struct IndexPlan {
    IndexKernel kernel;
    Operand dense;
    Operand index; ///< int64.
    Operand table;
    LoopNest loop; ///< Over dense, index and table.
    int64_t indexStride = 1;
    Reach tableReach;
};

std::string_view kernelName(Functor functor);
std::string_view kernelName(Reducer reducer);
std::string_view kernelName(RowKernel kernel);
std::string_view kernelName(IndexKernel kernel);

BackendCall describe(const MapPlan& plan);
BackendCall describe(const ReducePlan& plan);
BackendCall describe(const RowPlan& plan);
BackendCall describe(const IndexPlan& plan);

} // namespace stridescope::inline plan
