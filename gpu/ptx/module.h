#pragma once

#include "gpu/checker/memory.h"

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// One file of PTX, as nvcc or Triton wrote it, with the memory of its `__device__` and `__constant__` variables. Only
/// the declarations are read at first. A kernel is decoded, with the functions that it calls, when it is first asked
/// for, so an instruction that we lack stops only the kernels that use it.
///
/// Everything here throws `Unsupported`, both for what we lack and for text that is not PTX.
namespace stridescope::gpu::ptx {

struct Program;

/// Sizes along x, y and z.
using Dim3 = std::array<uint32_t, 3>;

struct Parameter {
    int64_t offset = 0; ///< In `Launch::parameters`.
    int64_t bytes = 0;
    int64_t alignment = 1;
};

struct Kernel {
    std::string name; ///< As in the PTX, so mangled.
    std::vector<Parameter> parameters;
    int64_t parameterBytes = 0;
    std::optional<int64_t> maxThreads; ///< From `__launch_bounds__`.
    std::optional<Dim3> requiredBlock; ///< Triton's kernels state theirs.
    int64_t staticSharedBytes = 0;
    int64_t localBytes = 0; ///< Of one thread, without the functions that it calls.
    std::shared_ptr<const Program> program;
};

/// A `__device__`, `__constant__` or `__managed__` variable. Its device address is its host address.
struct Variable {
    std::string name; ///< As in the PTX, so mangled.
    std::byte* data = nullptr;
    int64_t bytes = 0;
    bool isConstant = false;

    uint64_t address() const { return reinterpret_cast<uintptr_t>(data); }
};

bool isPyTorchHeader(std::string_view path);
/// False for the headers of the CUDA toolkit, the system, PyTorch and Triton, judging by their paths.
bool isOutsideLibraries(std::string_view path);

class Module {
public:
    /// A finding's line is the innermost one in a file for which `isUsersFile` holds, or else the outermost.
    explicit Module(std::string text,
                    const std::function<bool(std::string_view path)>& isUsersFile = isOutsideLibraries);
    ~Module();
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    /// For Triton, whose authors think of a program as running one statement after another, and whose compiler puts
    /// no barrier between a load and a store of the same cell. No warp then gets ahead of another at a write to global
    /// memory, as none is likely to on a GPU. Call it before `kernel`.
    void keepWarpsInStep();
    /// For a debugger: functions get their `names`. Call it before `kernel`.
    void keepNames();

    const std::string& text() const;

    struct File {
        int64_t number = 0;
        std::string path;
        bool isUsers = false;
    };
    /// Those of its line table.
    std::vector<File> files() const;

    /// In the order of the text.
    std::vector<std::string> kernelNames() const;
    /// The reference lasts as long as the module.
    const Kernel& kernel(std::string_view name);

    /// They keep their values from one launch to the next.
    const std::vector<Variable>& variables() const;
    /// Gives them their first values again.
    void resetVariables();
    /// Call this before making the checker of a launch. It leaves those that are there already.
    void addVariablesTo(checker::Memory& memory) const;
    /// For a map that outlives the module.
    void removeVariablesFrom(checker::Memory& memory) const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

/// Tells one build from all others, wherever its text is embedded.
std::string buildKeyOf(std::string_view ptx);

/// A kernel's or variable's name as the source has it, without its parameters or the function that it is in:
/// "ns::scale<float>" or "tile". A name that is not mangled is returned as it is.
std::string sourceName(std::string_view symbol);

} // namespace stridescope::gpu::ptx
