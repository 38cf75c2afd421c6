#pragma once

#include "gpu/ptx/decode/program_builder.h"

#include <unordered_map>

/// Decodes one function. It keeps the scopes of names, gives each register a row when it is first used, follows the
/// `.loc` directives, and hands each statement to its row of the instruction table.
namespace stridescope::gpu::ptx {

/// What a name stands for in a function.
struct Symbol {
    const Declaration* declaration = nullptr;
    /// A local variable's place in the frame, a kernel parameter's in the launch, or a register's number in its range.
    int64_t offset = 0;
    bool isKernelParameter = false;
};

class FunctionBuilder {
public:
    FunctionBuilder(ProgramBuilder& program, const FunctionText& text, Function& function);

    void build();

    ProgramBuilder& program() { return m_program; }
    bool isKernel() const { return m_text.isKernel; }
    const SourceLine& sourceLine() const { return m_line; }

    /// Searches the scopes from the innermost, and then the module's variables.
    std::optional<Symbol> find(std::string_view name) const;
    const Label* findLabel(std::string_view name) const;
    /// `component` picks one of a vector register.
    Operand rowOf(const Symbol& symbol, int component);
    /// A row that no other operand of this statement has.
    Operand temporary(uint8_t laneBytes);
    /// The predicate that holds the carry flag.
    Operand carry();

    /// The reference lasts until the next call.
    Instruction& append();
    /// Adds a target to the last instruction.
    void branchTo(const Label& label);

private:
    struct Scope {
        std::unordered_map<std::string_view, Symbol> symbols;
        std::unordered_map<std::string_view, Symbol> registerRanges;
        std::unordered_map<std::string_view, const Label*> labels;
        int64_t stackStart = 0;
    };

    bool keepsNames() const { return m_program.module().keepsNames; }
    void declareParameters();
    void declareSlots(const Declaration& declaration, std::vector<Slot>& slots);
    Symbol declare(const Declaration& declaration);
    void openScope(size_t firstItem);
    void follow(const Location& location);
    void decode(const Statement& statement);
    Operand newRegister(uint8_t laneBytes);

    ProgramBuilder& m_program;
    const FunctionText& m_text;
    Function& m_function;
    std::vector<BodyItem> m_body;
    std::vector<Scope> m_scopes;
    int64_t m_stackTop = 0;

    std::map<std::pair<const Declaration*, int64_t>, Operand> m_rows;
    std::map<uint8_t, std::vector<Operand>> m_temporaries; ///< By their bytes for each lane.
    std::map<uint8_t, size_t> m_temporariesInUse;
    std::optional<Operand> m_carry;
    uint32_t m_nextPredicate = 0; ///< A multiple of the row's size if there is no room left in a row.

    std::unordered_map<const Label*, uint32_t> m_labelPlaces;
    std::vector<std::pair<size_t, const Label*>> m_branches;
    std::map<Location::Position, SourceLine> m_inlinedLines;
    SourceLine m_line;
    std::optional<bool> m_isUsersFunction; ///< Known from its first line.
};

/// How wide a row must be for this type.
inline uint8_t laneBytesOf(Type type) {
    if (type == Type::Pred)
        return 0;
    return bitsOf(type) == 64 ? 8 : 4;
}

} // namespace stridescope::gpu::ptx
