#pragma once

#include "core/base/rounding_noise.h"
#include "core/base/values.h"
#include "core/layout/layout.h"
#include "core/record/gradient_probe.h"
#include "core/record/stored_values.h"

#include <optional>

/// What a worker is asked to run: a script, how much to record of it, and the inputs to replace.
namespace stridescope::record {

/// Tensors and storages up to this size carry their values in the Run. Larger ones are read from the worker as tiles.
inline constexpr int64_t maxInlineValues = 4096;

/// Replaces an input as its top-level statement binds it. What is left out stays as the script made it.
struct Override {
    std::string name;
    int line = 0; ///< Where that statement starts, for a name that is bound more than once; 0 for every time.
    std::optional<DType> dtype;
    std::optional<Layout> layout;
    /// Every cell of a new storage. Without it the input's own values are written into the layout.
    std::optional<Values> storage;
    /// With it the input becomes a leaf. Without it, gradients still flow to whatever it was a view of.
    std::optional<bool> requiresGrad;

    bool operator==(const Override&) const = default;
};

/// Another run's numbers for an input, in row-major order. They are written where the input lies, once it has been
/// recorded as this run made it, so its layout, aliases and history stay.
struct HandedValues {
    std::string name;
    int line = 0;
    Values values;
    std::optional<StoredValues> stored; ///< In place of `values`, for a worker on this machine.

    bool operator==(const HandedValues&) const = default;
};

/// Each level records what the one before it does, and more.
enum class Recording {
    Outcome, ///< How it ended, printed output, and the named tensors with their values.
    Trace,   ///< The steps.
    Values,  ///< The inputs as they were bound, and the findings that take a look at values.
    History, ///< What each top-level statement changed, and the values that the outer steps gave.
};

/// One of the user's files, other than the script.
struct SourceFile {
    std::string path; ///< Absolute.
    std::string text;

    bool operator==(const SourceFile&) const = default;
};

/// Where a script comes from, and how far the user trusts it. What is made from the script inherits this.
struct Origin {
    std::string path; ///< Of its file, if it has one: its `__file__`, beside which its imports and kernels lie.
    bool allowsNative = false;            ///< Its kernels may be compiled and run.
    std::vector<SourceFile> unsavedFiles; ///< These are read in place of what is on the disk.

    bool operator==(const Origin&) const = default;
};

/// Says that a request's text is no script but a CUDA program with its own `main`, and how to build and start it.
struct WholeProgram {
    std::vector<std::string> includes; ///< Folders, as for -I.
    std::vector<std::string> defines;  ///< "NAME" or "NAME=VALUE", as for -D.
    std::vector<std::string> arguments;
    std::string folder;   ///< Where it runs; empty for the worker's own.
    double timeLimit = 0; ///< In seconds, or 0 for none. `WorkerProcess` fills it in.

    bool operator==(const WholeProgram&) const = default;
};

struct Request {
    std::string script;
    uint64_t seed = 0;
    Recording recording = Recording::Values;
    std::vector<Override> overrides;
    /// Every floating-point tensor is made as float64, whatever the script asks for, to serve as a reference.
    bool isFloat64 = false;
    std::optional<RoundingNoise> roundingNoise; ///< With `isFloat64`.
    std::vector<DType> fillTypes;               ///< Another run's, to draw its random numbers in spite of `isFloat64`.
    std::vector<HandedValues> handedValues;
    int64_t mostChangedValues = maxInlineValues; ///< A larger tensor's `Change` holds no values.
    bool timesLastStatement = false;
    /// The run has a `Survey` and no steps, and its inputs hold up to `mostChangedValues` values.
    bool isSurvey = false;
    Origin origin;
    bool storesLargeValues = false;             ///< A `Change` that holds no values has them in `stored`.
    std::optional<GradientProbe> gradientProbe; ///< With `isFloat64`, unless the script cannot run that way.
    /// Visits have the values and gradients of their tensors, and large tensors have `statistics`.
    bool measuresTensors = false;
    std::optional<WholeProgram> program; ///< Of the other fields, only the first three and `origin` then count.
    /// For a PyTorch with the simulated GPU, and tensors too large to fill: its own ops leave their memory untouched,
    /// and a launch runs a few of its blocks, of which only the addresses are checked.
    bool checksAccessesOnly = false;
    std::string captureFolder; ///< Launches are captured there, as capture_folder.h says. A program reads it too.
    std::string journalPath;   ///< The engine then writes the file of write_journal.h.
    bool audits = false; ///< Each call is repeated on contiguous copies of its operands, and the run has an `Audit`.
    /// For an audit on PyTorch, in place of the contiguous copies: the ops of that module are repeated in this type.
    std::optional<DType> narrowedType;
    std::string narrowedModule;

    bool operator==(const Request&) const = default;
};

} // namespace stridescope::record
