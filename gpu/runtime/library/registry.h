#pragma once

#include "gpu/ptx/module.h"
#include "gpu/ptx/moved_lines.h"

#include <list>
#include <unordered_map>

/// The device code of a process. Before `main`, or when a library is loaded, code that nvcc wrote registers each file's
/// fat binary, and the host addresses that stand for its kernels and variables. A file's PTX is read only when one of
/// them is first used.
namespace stridescope::gpu::runtime {

struct Binary {
    const void* wrapper = nullptr;
    std::unique_ptr<ptx::Module> module; ///< Null until it is needed.
    /// For each `__managed__` variable, its name and the pointer through which host code reaches it.
    std::vector<std::pair<std::string, void**>> managedVariables;
};

/// A kernel or a variable.
struct Symbol {
    Binary* binary = nullptr;
    std::string name;                             ///< As in the PTX.
    std::optional<int64_t> maxDynamicSharedBytes; ///< Of a kernel that has opted in.
    bool hasPrograms = false;                     ///< It is a Triton kernel.
};

class Registry {
public:
    explicit Registry(checker::Memory& memory) : m_memory(memory) {}

    /// It applies to the PTX that is read from now on, in place of any earlier move for the same file.
    void addLineMove(ptx::LineMove move);
    const std::vector<ptx::LineMove>& lineMoves() const { return m_lineMoves; }

    Binary& addBinary(const void* wrapper);
    /// For PTX that comes in no fat binary. Throws `Unsupported`.
    Binary& addPtx(std::string text);
    /// How many fat binaries have ever been added.
    int64_t fatBinaryCount() const { return m_fatBinaryCount; }
    /// Also removes its kernels and variables.
    void removeBinary(const Binary& binary);
    void addKernel(const void* hostAddress, Symbol kernel);
    void addVariable(const void* hostAddress, Symbol variable);

    /// Null if this address stands for none.
    Symbol* kernelAt(const void* hostAddress);
    const ptx::Variable* variableAt(const void* hostAddress);

    /// Reads it on first use, and enters its variables in the map of memory. Throws `Unsupported`.
    ptx::Module& moduleOf(Binary& binary);
    /// For `cudaDeviceReset`: variables get their first values, and kernels lose their attributes.
    void reset();

    /// The release of CUDA that compiled the program, as `cudaRuntimeGetVersion` gives it: 13000 for 13.0. Some structs
    /// differ between major releases.
    int cudaVersion() const;

private:
    checker::Memory& m_memory;
    std::list<Binary> m_binaries;
    int64_t m_fatBinaryCount = 0;
    std::vector<ptx::LineMove> m_lineMoves;
    std::unordered_map<const void*, Symbol> m_kernels;
    std::unordered_map<const void*, Symbol> m_variables;
};

} // namespace stridescope::gpu::runtime
