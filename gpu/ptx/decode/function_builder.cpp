#include "gpu/ptx/decode/function_builder.h"

#include "core/base/error.h"
#include "gpu/ptx/decode/control_flow.h"
#include "gpu/ptx/decode/decoder.h"
#include "gpu/ptx/execute/warp.h"
#include "gpu/ptx/instructions/table.h"
#include "gpu/ptx/launch.h"
#include "gpu/ptx/syntax/lexer.h"
#include "gpu/ptx/syntax/parser.h"

#include <charconv>

namespace stridescope::gpu::ptx {
namespace {

constexpr uint32_t mostRows = 1 << 18;

void runGivingWay(Warp& warp, const Instruction&) {
    warp.giveWay();
}

} // namespace

FunctionBuilder::FunctionBuilder(ProgramBuilder& program, const FunctionText& text, Function& function)
    : m_program(program), m_text(text), m_function(function) {}

void FunctionBuilder::build() {
    if (!m_text.body)
        throw Unsupported("the simulated GPU has no function `{}`", sourceName(m_text.name));
    if (!m_text.unknownDirective.empty())
        throw Unsupported("the simulated GPU does not have the directive `.{}`, which `{}` uses",
                          m_text.unknownDirective, sourceName(m_text.name));
    m_body = parseBody(m_text);
    openScope(0);
    declareParameters();

    for (size_t i = 0; i < m_body.size(); ++i) {
        const BodyItem& item = m_body[i];
        if (const auto* statement = std::get_if<Statement>(&item)) {
            decode(*statement);
        } else if (const auto* location = std::get_if<Location>(&item)) {
            follow(*location);
        } else if (const auto* declaration = std::get_if<Declaration>(&item)) {
            declare(*declaration);
        } else if (const auto* label = std::get_if<Label>(&item)) {
            m_labelPlaces[label] = static_cast<uint32_t>(m_function.code.size());
            if (keepsNames())
                m_function.names.labels.emplace(label->name, m_labelPlaces[label]);
        } else if (std::get<Brace>(item) == Brace::Open) {
            openScope(i + 1);
        } else {
            m_stackTop = m_scopes.back().stackStart;
            m_scopes.pop_back();
        }
    }
    // Control may run off the end. The second is never run, but gives the first a next instruction.
    decode({.opcode = "ret"});
    decode({.opcode = "ret"});

    for (const auto& [instruction, label] : m_branches)
        m_function.code[instruction].targets.push_back(m_labelPlaces.at(label));
    analyseControlFlow(m_function.code, isKernel());
}

void FunctionBuilder::declareParameters() {
    for (size_t i = 0; i < m_text.parameters.size(); ++i) {
        const Declaration& parameter = m_text.parameters[i];
        if (!isKernel()) {
            declareSlots(parameter, m_function.parameters);
            continue;
        }
        const int64_t offset = m_program.kernel().parameters[i].offset;
        m_scopes.back().symbols[parameter.name] = {&parameter, offset, true};
        if (keepsNames())
            m_function.names.parameterOffsets.emplace(parameter.name, offset);
    }
    for (const Declaration& result : m_text.results)
        declareSlots(result, m_function.results);
}

void FunctionBuilder::declareSlots(const Declaration& declaration, std::vector<Slot>& slots) {
    const Symbol symbol = declare(declaration);
    if (declaration.space == StateSpace::Parameter) {
        slots.push_back(
            {.stackOffset = static_cast<uint32_t>(symbol.offset), .bytes = static_cast<uint32_t>(declaration.bytes)});
        return;
    }
    if (declaration.space != StateSpace::Register)
        throwBadPtx(declaration.line, "a function's parameters must be in `.param` or `.reg` space");
    for (int component = 0; component < declaration.vectorLength; ++component)
        slots.push_back({.row = rowOf(symbol, component), .bytes = static_cast<uint32_t>(bytesOf(declaration.type))});
}

Symbol FunctionBuilder::declare(const Declaration& declaration) {
    Symbol symbol{&declaration};
    if (declaration.space == StateSpace::Local || declaration.space == StateSpace::Parameter) {
        symbol.offset = alignedUp(m_stackTop, declaration.alignment);
        m_stackTop = symbol.offset + declaration.bytes;
        if (keepsNames())
            m_function.names.stackOffsets.emplace(declaration.name, symbol.offset);
        if (m_stackTop > device::localBytes)
            throwBadPtx(declaration.line,
                        fmt::format("a thread can have only {} bytes of local memory", device::localBytes));
        m_function.stackBytes = std::max(m_function.stackBytes, static_cast<uint32_t>(m_stackTop));
        m_function.stackAlignment = std::max(m_function.stackAlignment, static_cast<uint32_t>(declaration.alignment));
    }

    Scope& scope = m_scopes.back();
    if (!declaration.registerCount)
        scope.symbols[declaration.name] = symbol;
    else if (declaration.space == StateSpace::Register)
        scope.registerRanges[declaration.name] = symbol;
    else
        throwBadPtx(declaration.line, "only registers can be declared as a range");
    return symbol;
}

void FunctionBuilder::openScope(size_t firstItem) {
    // A branch may come before its label, so those are all declared now.
    Scope scope{.stackStart = m_stackTop};
    int depth = 0;
    for (size_t i = firstItem; i < m_body.size() && depth >= 0; ++i) {
        if (const auto* brace = std::get_if<Brace>(&m_body[i]))
            depth += *brace == Brace::Open ? 1 : -1;
        const auto* label = std::get_if<Label>(&m_body[i]);
        if (label && depth == 0 && !scope.labels.emplace(label->name, label).second)
            throwBadPtx(label->line, fmt::format("the label `{}` is defined twice", label->name));
    }
    m_scopes.push_back(std::move(scope));
}

std::optional<Symbol> FunctionBuilder::find(std::string_view name) const {
    const size_t firstDigit = name.find_last_not_of("0123456789") + 1;
    for (auto scope = m_scopes.rbegin(); scope != m_scopes.rend(); ++scope) {
        if (const auto symbol = scope->symbols.find(name); symbol != scope->symbols.end())
            return symbol->second;
        for (size_t split = firstDigit; split < name.size(); ++split) {
            const auto range = scope->registerRanges.find(name.substr(0, split));
            int64_t number = INT64_MAX;
            std::from_chars(name.data() + split, name.data() + name.size(), number);
            if (range != scope->registerRanges.end() && number < *range->second.declaration->registerCount)
                return Symbol{range->second.declaration, number};
        }
    }
    const Outline& outline = m_program.module().outline;
    if (const auto variable = outline.variableNumbers.find(name); variable != outline.variableNumbers.end())
        return Symbol{&outline.variables[variable->second]};
    return std::nullopt;
}

const Label* FunctionBuilder::findLabel(std::string_view name) const {
    for (auto scope = m_scopes.rbegin(); scope != m_scopes.rend(); ++scope) {
        if (const auto label = scope->labels.find(name); label != scope->labels.end())
            return label->second;
    }
    return nullptr;
}

void FunctionBuilder::follow(const Location& location) {
    const auto& files = m_program.module().isUsersFile;
    const auto lineAt = [&](const Location::Position& position) {
        const auto file = files.find(position[0]);
        return SourceLine{position[0], position[1], position[1] > 0 && file != files.end() && file->second};
    };

    SourceLine line = lineAt(location.position);
    if (!line.isUsers && location.inlinedAt) {
        // The call was named by an earlier directive, which says in turn where that was inlined.
        const auto caller = m_inlinedLines.find(*location.inlinedAt);
        line = caller == m_inlinedLines.end() ? lineAt(*location.inlinedAt) : caller->second;
    }
    m_inlinedLines[location.position] = line;
    // Line 0 marks code that was merged from several lines, and `-G` does not say where a library's code was inlined.
    // For both, the line before is the best guess.
    if (line.line == 0)
        return;
    if (!m_isUsersFunction)
        m_isUsersFunction = line.isUsers;
    if (line.isUsers || !*m_isUsersFunction)
        m_line = line;
}

void FunctionBuilder::decode(const Statement& statement) {
    m_temporariesInUse.clear();
    Decoder decoder(*this, statement);
    const bool isWrite = statement.opcode == "st" || statement.opcode == "atom" || statement.opcode == "red";
    const bool waitsForOthers = m_program.module().keepsWarpsInStep && isWrite && decoder.has("global");
    // Also a warp whose lanes are all masked off must give way, or it would get ahead.
    if (waitsForOthers)
        decoder.emit(runGivingWay, {}, {}).hasGuard = false;
    decodeStatement(decoder, statement.opcode);
    decoder.finish();
    if (waitsForOthers)
        decoder.emit(runGivingWay, {}, {}).hasGuard = false;
}

Operand FunctionBuilder::newRegister(uint8_t laneBytes) {
    if (m_function.rowCount > mostRows)
        throw Unsupported("`{}` has more registers than the simulated GPU allows", sourceName(m_text.name));
    Operand row{static_cast<uint32_t>(m_function.rowCount * sizeof(Row)), m_function.registerCount++, laneBytes};
    if (laneBytes > 0) {
        m_function.rowCount += laneBytes / 4;
        return row;
    }
    if (m_nextPredicate % sizeof(Row) == 0) {
        m_nextPredicate = row.offset;
        ++m_function.rowCount;
    }
    row.offset = m_nextPredicate;
    m_nextPredicate += sizeof(uint32_t);
    return row;
}

Operand FunctionBuilder::rowOf(const Symbol& symbol, int component) {
    const auto [row, isNew] =
        m_rows.try_emplace({symbol.declaration, symbol.offset * symbol.declaration->vectorLength + component});
    if (!isNew)
        return row->second;
    row->second = newRegister(laneBytesOf(symbol.declaration->type));
    if (keepsNames()) {
        const std::string number = symbol.declaration->registerCount ? std::to_string(symbol.offset) : "";
        m_function.names.registers.emplace(std::string(symbol.declaration->name) + number, row->second);
    }
    return row->second;
}

Operand FunctionBuilder::temporary(uint8_t laneBytes) {
    std::vector<Operand>& rows = m_temporaries[laneBytes];
    const size_t number = m_temporariesInUse[laneBytes]++;
    if (number == rows.size())
        rows.push_back(newRegister(laneBytes));
    return rows[number];
}

Operand FunctionBuilder::carry() {
    if (!m_carry)
        m_carry = newRegister(0);
    return *m_carry;
}

Instruction& FunctionBuilder::append() {
    return m_function.code.emplace_back();
}

void FunctionBuilder::branchTo(const Label& label) {
    m_branches.emplace_back(m_function.code.size() - 1, &label);
}

} // namespace stridescope::gpu::ptx
