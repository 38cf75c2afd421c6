#pragma once

#include "gpu/build/signature.h"
#include "gpu/nvcc/debug_info.h"
#include "gpu/ptx/module.h"
#include "gpu/ptx/program.h"

/// The scopes and variables of a kernel's source, read from the DWARF that `nvcc -G` puts into PTX. That DWARF gives a
/// range of code by two labels, a register by its name packed into a number, and memory by a symbol.
namespace stridescope::gpu::debug {

struct SourceVariable {
    enum Home : uint8_t {
        Nowhere,
        Registers,       ///< It is in the one of `registers` that the lane has written last.
        Stack,           ///< At `offset` in its function's frame.
        KernelParameter, ///< At `offset` among the launch's parameters.
        Literal,         ///< `offset` is its value.
    };

    std::string name;
    std::string typeName;
    ValueType type;
    bool isParameter = false;
    Home home = Nowhere;
    std::vector<ptx::Operand> registers;
    int64_t offset = 0;
};

/// A function, a call that was inlined, or a block.
struct SourceScope {
    int parent = -1;
    bool isCall = false;
    bool isUsers = true; ///< False within a call of a library's function.
    int depth = 0;       ///< How many inlined calls of the user's functions it is in.
    std::string function;
    std::vector<SourceVariable> variables;
};

struct FunctionScopes {
    std::vector<SourceScope> scopes;
    std::vector<int> scopeOfInstruction; ///< The innermost that is the user's.
};

class SourceScopes {
public:
    /// Without `hasVariables`, each function is one scope with nothing in it.
    SourceScopes(const ptx::Module& module, bool hasVariables);

    const FunctionScopes& of(const ptx::Function& function);
    /// Nothing if it is not described.
    std::optional<ValueType> typeOfShared(const ptx::SharedVariable& variable) const;

private:
    class Reader;

    nvcc::DebugSymbols m_symbols;
    std::optional<nvcc::DebugInfo> m_info;
    std::string m_locationLists;
    std::vector<ptx::Module::File> m_files;
    std::map<const ptx::Function*, FunctionScopes> m_functions;
};

} // namespace stridescope::gpu::debug
