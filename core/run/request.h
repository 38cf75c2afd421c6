#pragma once

#include "core/base/values.h"
#include "core/layout/layout.h"

#include <optional>

namespace stridescope {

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

/// Each level records what the one before it does, and more.
enum class Recording {
    Outcome, ///< How it ended, printed output, and the named tensors with their values.
    Trace,   ///< The steps.
    Values,  ///< The inputs as they were bound, and the findings that take a look at values.
};

struct Request {
    std::string script;
    uint64_t seed = 0;
    Recording recording = Recording::Values;
    std::vector<Override> overrides;
    /// Every floating-point tensor is made as float64, whatever the script asks for, to serve as a reference.
    bool isFloat64 = false;

    bool operator==(const Request&) const = default;
};

} // namespace stridescope
