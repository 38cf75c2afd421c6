#pragma once

#include "gpu/ptx/module.h"
#include "gpu/ptx/program.h"
#include "gpu/ptx/syntax/tree.h"

#include <deque>

/// Decodes a kernel and each function that it can reach, and holds what they share: constants, shared variables and
/// sites.
namespace stridescope::gpu::ptx {

/// What decoding needs to know about the module.
struct ModuleSymbols {
    Outline outline;
    std::map<std::string_view, uint64_t> variableAddresses; ///< Of global and constant variables.
    std::map<int64_t, bool> isUsersFile;                    ///< By the file's number.
    bool keepsWarpsInStep = false;
    bool keepsNames = false;

    /// Of a global or constant variable, or of a function.
    std::optional<uint64_t> addressOf(std::string_view name) const;
};

/// A line of a file that the module has numbered. Line 0 is the unknown place.
struct SourceLine {
    int64_t file = 0;
    int64_t line = 0;
    bool isUsers = false;
};

class ProgramBuilder {
public:
    explicit ProgramBuilder(const ModuleSymbols& module);

    /// Once only.
    Kernel build(const FunctionText& kernel);

    const ModuleSymbols& module() const { return m_module; }
    const Kernel& kernel() const { return m_kernel; }

    Operand constant(uint64_t value, uint8_t laneBytes);
    Operand sharedAddress(const Declaration& variable, uint8_t laneBytes);
    /// Of the shared memory that the GPU sets aside for cooperative groups. It counts against no limit.
    Operand reservedSharedAddress(uint8_t laneBytes);
    /// A site that other instructions of the line share, or else a new one while there are numbers left.
    uint16_t site(const SourceLine& line, bool isOwn);
    /// The function is decoded later, so only its address may be kept.
    const Function& require(const FunctionText& function);
    /// A call through a pointer may reach any function of the module.
    void requireAllFunctions() { m_callsThroughPointer = true; }

private:
    Operand newConstant(uint8_t laneBytes);
    void layOutParameters(const FunctionText& kernel);
    void decodeRequired(bool keepsRefusals);

    const ModuleSymbols& m_module;
    Kernel m_kernel;
    std::shared_ptr<Program> m_program;
    std::deque<std::pair<const FunctionText*, Function*>> m_required;
    std::map<std::pair<uint64_t, uint8_t>, Operand> m_constants;
    std::map<std::pair<size_t, uint8_t>, Operand> m_sharedAddresses;
    std::map<const char*, size_t> m_sharedNumbers; ///< By the place of the declaration; null for the dynamic memory.
    std::map<std::pair<int64_t, int64_t>, uint16_t> m_lineSites;
    bool m_callsThroughPointer = false;
};

inline int64_t alignedUp(int64_t offset, int64_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

} // namespace stridescope::gpu::ptx
