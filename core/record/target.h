#pragma once

#include "core/base/dtype.h"
#include "core/plan/guards.h"

#include <optional>
#include <string>

/// Where a script runs: the engine or a PyTorch, its device and machine, and the options of `--on`.
namespace stridescope::record {

/// What answers a request, as the user names it: "sim,dense,without=empty-gemm".
struct Target {
    /// `Auto` follows the script's devices, and the next three put every tensor on one. `Torch` is a real PyTorch.
    enum Engine { Auto, Cpu, Cuda, Sim, Torch };
    /// When a PyTorch gets the simulated GPU as its `cuda` device. `WhenNeeded` is once a script has kernels to run
    /// and there is no real GPU.
    enum class SimulatedGpu { WhenNeeded, Always, Never };

    /// Throws `UsageError` for what this version does not have.
    static Target parse(const std::string& text);

    /// Whether the guard protects code that this engine runs, so that it can be switched off.
    static bool hasGuard(Engine engine, Guard guard);

    std::string text = "auto"; ///< For messages and for the worker. Decisions go by the other fields.
    Engine engine = Auto;
    bool makesInputsDense = false;
    Guards guards;
    std::string python; ///< For `Torch`; empty for the one on PATH.
    std::string device; ///< For `Torch`; empty to follow the script.
    std::string host;
    std::string bundle; ///< The folder of the headless bundle on that host, unless it is in a usual place.
    SimulatedGpu simulatedGpu = SimulatedGpu::WhenNeeded; ///< For `Torch`.
    bool compiles = false;          ///< For `Torch`: statements that compute go through `torch.compile`.
    std::optional<DType> floatType; ///< For `Torch`: that of the inputs and parameters, and the default.

    /// The text that `parse` would make this from.
    std::string spelling() const;
    /// Whether any guard is switched off, to bring back a bug.
    bool lacksGuard() const;
    /// The same target, with or without contiguous copies of the inputs.
    Target withContiguousInputs(bool isContiguous) const;
    /// It compiles the script or gives it other dtypes, which a run can do but a trial cannot.
    bool changesTheCode() const { return compiles || floatType; }
    /// It runs a script with the user's own rights, or reaches another machine.
    bool needsConsent() const { return engine == Torch || !host.empty(); }
};

} // namespace stridescope::record
