#pragma once

#include "gpu/ptx/decode/function_builder.h"

/// Turns one statement into instructions. The opcode's function takes the modifiers that it understands, and any that
/// is left over gets the statement refused, so that none is ever ignored.
///
/// Handlers see only rows of the width that they expect. Where an operand is anything else, such as a special register
/// or a wider one, the decoder adds an instruction before or after, which goes through a temporary row.
namespace stridescope::gpu::ptx {

/// The operand `[base + offset]`.
struct Address {
    Operand base;
    int64_t offset = 0;
    /// Never `Constant`, which counts as global. `Parameter` is a kernel's, since a function's are local.
    StateSpace space = StateSpace::Generic;
};

class Decoder {
public:
    Decoder(FunctionBuilder& function, const Statement& statement);

    FunctionBuilder& function() { return m_function; }

    bool has(std::string_view modifier) const;
    bool take(std::string_view modifier);
    /// The position in `names` of the first modifier that is one of them.
    std::optional<size_t> takeOneOf(std::initializer_list<std::string_view> names);
    /// The same, but refuses the statement if there is none.
    size_t requireOneOf(std::initializer_list<std::string_view> names);
    void require(std::string_view modifier) { requireOneOf({modifier}); }
    /// The first type among the modifiers that are left.
    std::optional<Type> peekType() const;
    Type takeType(TypeSet allowed);
    StateSpace takeSpace();

    size_t operandCount() const { return m_statement.operands.size(); }
    const Term& term(size_t number);
    /// The items of `{a, b}` or of a vector register. A scalar is a list of one.
    std::vector<Term> items(const Term& term) const;
    std::vector<Term> items(const Term& term, size_t count) const;
    int64_t integer(size_t number);

    Operand source(const Term& term, Type type);
    Operand destination(const Term& term, Type type);
    Operand source(size_t number, Type type) { return source(term(number), type); }
    Operand destination(size_t number, Type type) { return destination(term(number), type); }
    /// For `d|p` or `d` as the first operand. Without a `p`, the second is a temporary.
    std::vector<Operand> destinationAndPredicate(Type type);
    Address address(size_t number, StateSpace space);
    /// The state space of the variable that the term names, if it names one.
    std::optional<StateSpace> spaceOfVariable(const Term& term) const;
    Operand constant(uint64_t value, Type type);
    Operand temporary(Type type);

    /// The reference lasts until the next instruction is emitted, which asking for an operand may do too.
    Instruction& emit(Handler run, const std::vector<Operand>& destinations, const std::vector<Operand>& sources);
    /// For `op d, a, b, ...`.
    Instruction& emitOperation(Handler run, Type result, std::initializer_list<Type> sources);
    /// For an instruction that touches memory. It gets a site of its own, and its handler follows undefined values.
    Instruction& emitAccess(Handler run, const std::vector<Operand>& destinations, const std::vector<Operand>& sources);
    void finish();

    /// Both throw `Unsupported`. The first is for what we lack, and the second for what is not PTX.
    [[noreturn]] void refuse(const std::string& what = {}) const;
    [[noreturn]] void fail(const std::string& what) const;

private:
    struct Widening {
        Operand wide;
        Operand narrow;
        bool isSigned;
    };

    std::string name() const;
    Operand registerRow(const Term& term, const Symbol& symbol);
    Operand addressOf(std::string_view name, const std::optional<Symbol>& symbol, uint8_t laneBytes);
    Operand namedSource(const Term& term, Type type);

    FunctionBuilder& m_function;
    const Statement& m_statement;
    std::vector<std::string_view> m_modifiers;
    size_t m_operandsUsed = 0;
    std::optional<Operand> m_guard;
    std::optional<Type> m_resultType; ///< Of its first destination.
    std::vector<Widening> m_widenings;
};

} // namespace stridescope::gpu::ptx
