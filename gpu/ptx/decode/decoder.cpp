#include "gpu/ptx/decode/decoder.h"

#include "core/base/error.h"
#include "gpu/ptx/instructions/lanewise.h"
#include "gpu/ptx/instructions/special_registers.h"
#include "gpu/ptx/syntax/lexer.h"

#include <algorithm>

namespace stridescope::gpu::ptx {
namespace {

constexpr std::array<std::string_view, 8> componentNames{"x", "y", "z", "w", "4", "5", "6", "7"};

template <class To, class From>
To resized(From value) {
    return static_cast<To>(value);
}

template <class Integer>
Integer displaced(Integer address, Integer offset) {
    return address + offset;
}

void invertPredicate(Warp& warp, const Instruction& instruction) {
    warp.setPredicate(instruction.operands[0], ~warp.predicate(instruction.operands[1]));
}

void takeLocalAddress(Warp& warp, const Instruction& instruction) {
    warp.fill(instruction.operands[0], stackBase + warp.frame().stackStart + instruction.get<int64_t>());
}

bool isRegister(const std::optional<Symbol>& symbol) {
    return symbol && symbol->declaration->space == StateSpace::Register;
}

} // namespace

Decoder::Decoder(FunctionBuilder& function, const Statement& statement)
    : m_function(function), m_statement(statement), m_modifiers(statement.modifiers) {
    if (statement.guard) {
        Term predicate = *statement.guard;
        predicate.isNegated = false;
        m_guard = source(predicate, Type::Pred);
    }
}

bool Decoder::has(std::string_view modifier) const {
    return std::find(m_modifiers.begin(), m_modifiers.end(), modifier) != m_modifiers.end();
}

bool Decoder::take(std::string_view modifier) {
    return takeOneOf({modifier}).has_value();
}

std::optional<size_t> Decoder::takeOneOf(std::initializer_list<std::string_view> names) {
    const auto modifier = std::find_first_of(m_modifiers.begin(), m_modifiers.end(), names.begin(), names.end());
    if (modifier == m_modifiers.end())
        return std::nullopt;
    const size_t position = std::find(names.begin(), names.end(), *modifier) - names.begin();
    m_modifiers.erase(modifier);
    return position;
}

size_t Decoder::requireOneOf(std::initializer_list<std::string_view> names) {
    const std::optional<size_t> position = takeOneOf(names);
    if (!position)
        refuse();
    return *position;
}

std::optional<Type> Decoder::peekType() const {
    for (const std::string_view modifier : m_modifiers) {
        if (const std::optional<Type> type = typeNamed(modifier))
            return type;
    }
    return std::nullopt;
}

Type Decoder::takeType(TypeSet allowed) {
    const std::optional<Type> type = peekType();
    if (!type || !allowed.has(*type))
        refuse();
    m_modifiers.erase(std::find_if(m_modifiers.begin(), m_modifiers.end(), typeNamed));
    return *type;
}

StateSpace Decoder::takeSpace() {
    const auto modifier = std::find_if(m_modifiers.begin(), m_modifiers.end(), stateSpaceNamed);
    if (modifier == m_modifiers.end() || *modifier == "reg")
        return StateSpace::Generic;
    const StateSpace space = *stateSpaceNamed(*modifier);
    m_modifiers.erase(modifier);
    return space;
}

const Term& Decoder::term(size_t number) {
    if (number >= operandCount())
        fail("too few operands");
    m_operandsUsed = std::max(m_operandsUsed, number + 1);
    return m_statement.operands[number];
}

std::vector<Term> Decoder::items(const Term& term) const {
    if (term.kind == Term::List)
        return term.items;
    const bool isWhole = term.kind == Term::Name && term.component.empty();
    const std::optional<Symbol> symbol = isWhole ? m_function.find(term.name) : std::nullopt;
    if (!isRegister(symbol) || symbol->declaration->vectorLength == 1)
        return {term};
    std::vector<Term> components(symbol->declaration->vectorLength, term);
    for (size_t i = 0; i < components.size(); ++i)
        components[i].component = componentNames[i];
    return components;
}

std::vector<Term> Decoder::items(const Term& term, size_t count) const {
    std::vector<Term> list = items(term);
    if (list.size() != count)
        fail(fmt::format("a vector of {} operands in place of {}", list.size(), count));
    return list;
}

int64_t Decoder::integer(size_t number) {
    if (term(number).kind != Term::Integer)
        fail(fmt::format("an operand {} that is not an integer constant", number + 1));
    return term(number).value;
}

Operand Decoder::registerRow(const Term& term, const Symbol& symbol) {
    const int length = symbol.declaration->vectorLength;
    int component = 0;
    if (length > 1 || !term.component.empty()) {
        const size_t colour = term.component.size() == 1 ? std::string_view("rgba").find(term.component) : SIZE_MAX;
        const size_t axis =
            std::find(componentNames.begin(), componentNames.end(), term.component) - componentNames.begin();
        component = static_cast<int>(std::min(colour, axis));
        if (length == 1 || component >= length)
            refuse(fmt::format("this use of `{}` in `{}`", term.name, name()));
    }
    return m_function.rowOf(symbol, component);
}

Operand Decoder::addressOf(std::string_view name, const std::optional<Symbol>& symbol, uint8_t laneBytes) {
    ProgramBuilder& program = m_function.program();
    const StateSpace space = symbol ? symbol->declaration->space : StateSpace::Global;
    if (laneBytes == 0)
        fail(fmt::format("`{}` in place of a predicate", name));
    if (!symbol && name == "%reserved_smem_offset_1")
        return program.reservedSharedAddress(laneBytes);
    if (space == StateSpace::Shared)
        return program.sharedAddress(*symbol->declaration, laneBytes);
    if (symbol && symbol->isKernelParameter)
        return program.constant(symbol->offset, laneBytes);
    if (space == StateSpace::Local || space == StateSpace::Parameter) {
        const Operand address = m_function.temporary(laneBytes);
        emit(takeLocalAddress, {address}, {}).with(symbol->offset);
        return address;
    }

    const std::optional<uint64_t> address = program.module().addressOf(name);
    if (!address && symbol)
        refuse(fmt::format("the variable `{}`, which is defined in another file", sourceName(name)));
    if (!address && name.starts_with('%'))
        refuse(fmt::format("the register `{}`", name));
    if (!address)
        fail(fmt::format("the operand `{}`, which is not declared", name));
    if (laneBytes != 8)
        refuse(fmt::format("a 32-bit address for `{}`", sourceName(name)));
    return program.constant(*address, laneBytes);
}

Operand Decoder::namedSource(const Term& term, Type type) {
    const std::optional<Symbol> symbol = m_function.find(term.name);
    if (!isRegister(symbol)) {
        const Handler read = symbol ? nullptr : specialRegisterReader(term);
        if (!read)
            return addressOf(term.name, symbol, laneBytesOf(type));
        const Operand special = temporary(type);
        emit(read, {special}, {});
        return special;
    }

    const Operand row = registerRow(term, *symbol);
    if (row.laneBytes == laneBytesOf(type))
        return row;
    if (row.laneBytes != 8 || type == Type::Pred)
        fail(fmt::format("the register `{}`, which is not of its type", term.name));
    const Operand narrow = temporary(type);
    emit(eachLane<resized<uint32_t, uint64_t>>, {narrow}, {row});
    return narrow;
}

Operand Decoder::source(const Term& term, Type type) {
    if (term.kind == Term::List)
        return source(items(term, 1).front(), type);
    if (term.kind != Term::Name) {
        const std::optional<uint64_t> bits = literalBits(term, type);
        if (!bits)
            fail("an operand that is not of its type");
        return constant(*bits, type);
    }

    const Operand value = namedSource(term, type);
    if (!term.isNegated && term.value == 0)
        return value;
    if (type == Type::Pred ? term.value != 0 : term.isNegated)
        fail(fmt::format("an operator that `{}` cannot take", term.name));
    const Operand result = temporary(type);
    if (term.isNegated)
        emit(invertPredicate, {result}, {value});
    else
        emit(value.laneBytes == 8 ? eachLane<displaced<uint64_t>> : eachLane<displaced<uint32_t>>, {result},
             {value, constant(term.value, type)});
    return result;
}

Operand Decoder::destination(const Term& term, Type type) {
    if (term.kind == Term::List)
        return destination(items(term, 1).front(), type);
    m_resultType = m_resultType.value_or(type);
    const bool isName = term.kind == Term::Name && !term.isNegated && term.value == 0;
    if (isName && term.name == "_")
        return temporary(type);
    const std::optional<Symbol> symbol = isName ? m_function.find(term.name) : std::nullopt;
    if (!isRegister(symbol))
        fail("a destination that is not a declared register");

    const Operand row = registerRow(term, *symbol);
    if (row.laneBytes == laneBytesOf(type))
        return row;
    if (row.laneBytes != 8 || type == Type::Pred)
        fail(fmt::format("the register `{}`, which is not of its type", term.name));
    m_widenings.push_back({row, temporary(type), isSigned(type)});
    return m_widenings.back().narrow;
}

std::vector<Operand> Decoder::destinationAndPredicate(Type type) {
    const Term& first = term(0);
    if (first.kind == Term::Pair)
        return {destination(first.items[0], type), destination(first.items[1], Type::Pred)};
    return {destination(first, type), temporary(Type::Pred)};
}

std::optional<StateSpace> Decoder::spaceOfVariable(const Term& term) const {
    const std::optional<Symbol> symbol = m_function.find(term.name);
    if (!symbol || isRegister(symbol))
        return std::nullopt;
    if (symbol->declaration->space == StateSpace::Parameter && !symbol->isKernelParameter)
        return StateSpace::Local;
    return symbol->declaration->space;
}

Address Decoder::address(size_t number, StateSpace space) {
    const Term& written = term(number);
    if (written.kind != Term::Address || !written.items.empty() || written.isNegated)
        fail(fmt::format("an operand {} that is not an address", number + 1));
    const std::optional<Symbol> symbol = m_function.find(written.name);
    Address address{.offset = written.value, .space = spaceOfVariable(written).value_or(space)};
    if (written.name.empty())
        address.base = constant(0, Type::U64);
    else if (isRegister(symbol))
        address.base = registerRow(written, *symbol);
    else
        address.base = addressOf(written.name, symbol, 8);
    if (address.base.laneBytes == 0)
        fail("a predicate in place of an address");

    if (address.space == StateSpace::Constant)
        address.space = StateSpace::Global;
    if (address.space == StateSpace::Parameter && !m_function.isKernel())
        address.space = StateSpace::Local;
    return address;
}

Operand Decoder::constant(uint64_t value, Type type) {
    return m_function.program().constant(value, laneBytesOf(type));
}

Operand Decoder::temporary(Type type) {
    return m_function.temporary(laneBytesOf(type));
}

Instruction& Decoder::emit(Handler run, const std::vector<Operand>& destinations, const std::vector<Operand>& sources) {
    Instruction& instruction = m_function.append();
    instruction.run = run;
    instruction.operands.reserve(destinations.size() + sources.size());
    instruction.operands.assign(destinations.begin(), destinations.end());
    instruction.operands.insert(instruction.operands.end(), sources.begin(), sources.end());
    instruction.destinationCount = static_cast<uint8_t>(destinations.size());
    instruction.site = m_function.program().site(m_function.sourceLine(), false);
    if (!destinations.empty() && m_resultType && destinations[0].laneBytes == laneBytesOf(*m_resultType))
        instruction.valueType = *m_resultType;
    instruction.isOnUsersLine = m_function.sourceLine().isUsers;
    if (m_guard) {
        instruction.hasGuard = true;
        instruction.guard = *m_guard;
        instruction.guardInversion = m_statement.guard->isNegated ? allLanes : 0;
    }
    return instruction;
}

Instruction& Decoder::emitOperation(Handler run, Type result, std::initializer_list<Type> sources) {
    std::vector<Operand> rows;
    for (const Type type : sources)
        rows.push_back(source(rows.size() + 1, type));
    return emit(run, {destination(0, result)}, rows);
}

Instruction& Decoder::emitAccess(Handler run, const std::vector<Operand>& destinations,
                                 const std::vector<Operand>& sources) {
    Instruction& instruction = emit(run, destinations, sources);
    instruction.site = m_function.program().site(m_function.sourceLine(), true);
    instruction.flow = Flow::Custom;
    return instruction;
}

void Decoder::finish() {
    if (!m_modifiers.empty())
        refuse(fmt::format("the modifier `.{}` of `{}`", m_modifiers.front(), name()));
    if (m_operandsUsed < operandCount())
        fail("too many operands");
    for (const Widening& widening : m_widenings)
        emit(widening.isSigned ? eachLane<resized<int64_t, int32_t>> : eachLane<resized<uint64_t, uint32_t>>,
             {widening.wide}, {widening.narrow});
}

std::string Decoder::name() const {
    std::string text(m_statement.opcode);
    for (const std::string_view modifier : m_statement.modifiers)
        text += fmt::format(".{}", modifier);
    return text;
}

void Decoder::refuse(const std::string& what) const {
    const SourceLine& line = m_function.sourceLine();
    const auto& files = m_function.program().module().outline.files;
    const auto file = files.find(line.file);
    const std::string place = line.line > 0 && file != files.end()
                                  ? fmt::format("{}:{}", file->second, line.line)
                                  : fmt::format("line {} of the PTX", m_statement.line);
    throw Unsupported("the simulated GPU does not have {} ({})",
                      what.empty() ? fmt::format("the instruction `{}`", name()) : what, place);
}

void Decoder::fail(const std::string& what) const {
    throwBadPtx(m_statement.line, fmt::format("`{}` has {}", name(), what));
}

} // namespace stridescope::gpu::ptx
