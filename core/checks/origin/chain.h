#pragma once

#include "core/layout/range_set.h"
#include "core/record/debug_command.h"
#include "core/record/run.h"

/// Where an element's value came from: the ops, stores and loads behind it, back to the script's inputs.
namespace stridescope::origin {

struct Link {
    enum Kind : uint8_t { Op, Store, Load, Input };
    /// Why it stands out.
    enum Flaw : uint8_t { None, Gap, Outside, Misaligned, Unwritten, Race, NotANumber };

    Kind kind = Op;
    std::vector<int> from; ///< Later links of the chain.
    Flaw flaw = None;

    /// The tensor that its cells are told as. For a shared variable, one row with the storage -1.
    record::TensorInfo tensor;
    RangeSet cells;
    RangeSet positions; ///< Those of the tensor's elements, in row-major order. Empty if any cell is no element.
    std::optional<Scalar> value; ///< If all have the same.

    int step = -1;
    int line = 0;     ///< Of the script.
    std::string op;   ///< Or the kernel.
    std::string file; ///< With `fileLine`, in a kernel or an imported file.
    int fileLine = 0;
    /// Why all inputs of its op are listed. Empty if only those are that were read.
    std::string blindness;

    // Of a store or a load.
    Dims grid;
    Dims block;
    bool hasPrograms = false;
    uint64_t firstThread = 0;
    uint64_t lastThread = 0;
    int64_t threadCount = 0;
    bool isAtomic = false;
    bool isLiteral = false;
    int64_t termCount = 0;                      ///< If it is nothing but a sum.
    std::optional<record::DebugCommand> access; ///< Takes the debugger to that of its first thread.

    /// If it is one element.
    std::optional<Dims> index() const;
};

struct Chain {
    std::vector<Link> links; ///< The newest first. A link's id is its place here.
    std::vector<std::string> notes;
};

std::string_view linkKindName(Link::Kind kind);
/// Empty for `None`.
std::string_view flawName(Link::Flaw flaw);

} // namespace stridescope::origin
