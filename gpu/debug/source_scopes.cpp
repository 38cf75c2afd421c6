#include "gpu/debug/source_scopes.h"

#include "gpu/nvcc/parameter_types.h"

#include <algorithm>
#include <dwarf.h>

namespace stridescope::gpu::debug {

using nvcc::DebugEntry;
using nvcc::DwarfCursor;

class SourceScopes::Reader {
public:
    Reader(const SourceScopes& source, const ptx::Function& function, FunctionScopes& result)
        : m_source(source), m_info(*source.m_info), m_names(function.names), m_result(result) {}

    void readScope(const DebugEntry& entry, int number) {
        for (const DebugEntry* child : entry.children) {
            if (child->tag == DW_TAG_variable || child->tag == DW_TAG_formal_parameter)
                addVariable(*child, number);
            else if (child->tag == DW_TAG_lexical_block || child->tag == DW_TAG_inlined_subroutine)
                readScope(*child, addScope(*child, number));
        }
    }

private:
    /// An inlined call and its variables have their names and types in the entries of the function itself.
    const DebugEntry& declarationOf(const DebugEntry& entry) const {
        const DebugEntry* declared = &entry;
        for (const int link : {DW_AT_abstract_origin, DW_AT_specification}) {
            if (const DebugEntry* next = m_info.follow(*declared, link))
                declared = next;
        }
        return *declared;
    }

    std::string_view symbolAt(uint64_t number) const {
        return number - 1 < m_source.m_symbols.size() ? std::string_view(m_source.m_symbols[number - 1]) : "";
    }

    int addScope(const DebugEntry& entry, int parent) {
        const SourceScope& outer = m_result.scopes[parent];
        SourceScope scope{parent, entry.tag == DW_TAG_inlined_subroutine, outer.isUsers, outer.depth, outer.function};
        if (scope.isCall) {
            const DebugEntry& function = declarationOf(entry);
            const auto file = static_cast<int64_t>(function.number(DW_AT_decl_file).value_or(0));
            scope.isUsers = std::any_of(m_source.m_files.begin(), m_source.m_files.end(),
                                        [file](const auto& each) { return each.number == file && each.isUsers; });
            scope.depth += scope.isUsers ? 1 : 0;
            scope.function = function.bytes(DW_AT_name);
        }
        const auto number = static_cast<int>(m_result.scopes.size());
        const auto begin = m_names.labels.find(symbolAt(entry.number(DW_AT_low_pc).value_or(0)));
        const auto end = m_names.labels.find(symbolAt(entry.number(DW_AT_high_pc).value_or(0)));
        const bool hasRange = begin != m_names.labels.end() && end != m_names.labels.end();
        if (scope.isUsers && hasRange) {
            for (uint32_t instruction = begin->second; instruction < end->second; ++instruction)
                m_result.scopeOfInstruction[instruction] = number;
        }
        if (!hasRange && !scope.isCall)
            return parent;
        m_result.scopes.push_back(std::move(scope));
        return number;
    }

    void addVariable(const DebugEntry& entry, int scope) {
        const DebugEntry& declared = declarationOf(entry);
        constexpr uint64_t sharedAddressClass = 8;
        if (!m_result.scopes[scope].isUsers || declared.bytes(DW_AT_name).empty() ||
            entry.number(DW_AT_address_class) == sharedAddressClass)
            return;
        SourceVariable variable{std::string(declared.bytes(DW_AT_name)), nvcc::declaredTypeName(m_info, declared),
                                nvcc::declaredTypeOf(m_info, declared), entry.tag == DW_TAG_formal_parameter};
        if (const std::optional<uint64_t> literal = entry.number(DW_AT_const_value)) {
            variable.home = SourceVariable::Literal;
            variable.offset = static_cast<int64_t>(*literal);
            const std::string_view block = entry.bytes(DW_AT_const_value);
            if (!block.empty())
                variable.offset = static_cast<int64_t>(DwarfCursor(block).fixed(std::min<size_t>(block.size(), 8)));
        } else if (!entry.bytes(DW_AT_location).empty()) {
            addLocation(entry.bytes(DW_AT_location), variable);
        } else if (const std::optional<uint64_t> list = entry.number(DW_AT_location)) {
            addLocationList(*list, variable);
        }
        m_result.scopes[scope].variables.push_back(std::move(variable));
    }

    /// The ranges of a list follow the text and not the branches, so they are wrong after a jump. Only its registers
    /// are taken.
    void addLocationList(uint64_t offset, SourceVariable& variable) const {
        DwarfCursor cursor(m_source.m_locationLists);
        cursor.take(offset);
        while (true) {
            const uint64_t begin = cursor.fixed(8);
            const uint64_t end = cursor.fixed(8);
            if (begin == 0 && end == 0)
                return;
            addLocation(cursor.take(cursor.fixed(2)), variable);
        }
    }

    void addLocation(std::string_view expression, SourceVariable& variable) const {
        DwarfCursor cursor(expression);
        const uint64_t operation = cursor.isAtEnd() ? 0 : cursor.fixed(1);
        if (operation == DW_OP_regx) {
            std::string name;
            for (uint64_t letters = cursor.variable(); letters != 0; letters >>= 8)
                name.insert(name.begin(), static_cast<char>(letters & 0xFF));
            const auto row = m_names.registers.find(name);
            if (row != m_names.registers.end() && cursor.isAtEnd() &&
                variable.type.bytes <= std::max<int>(row->second.laneBytes, 1)) {
                variable.home = SourceVariable::Registers;
                variable.registers.push_back(row->second);
            }
        } else if (operation == DW_OP_addr) {
            const std::string_view symbol = symbolAt(cursor.fixed(8));
            const bool hasOffset = !cursor.isAtEnd() && cursor.fixed(1) == DW_OP_plus_uconst;
            const auto offset = static_cast<int64_t>(hasOffset ? cursor.variable() : 0);
            if (const auto local = m_names.stackOffsets.find(symbol); local != m_names.stackOffsets.end()) {
                variable.home = SourceVariable::Stack;
                variable.offset = local->second + offset;
            } else if (const auto given = m_names.parameterOffsets.find(symbol);
                       given != m_names.parameterOffsets.end()) {
                variable.home = SourceVariable::KernelParameter;
                variable.offset = given->second + offset;
            }
        }
    }

    const SourceScopes& m_source;
    const nvcc::DebugInfo& m_info;
    const ptx::FunctionNames& m_names;
    FunctionScopes& m_result;
};

SourceScopes::SourceScopes(const ptx::Module& module, bool hasVariables) : m_files(module.files()) {
    if (!hasVariables)
        return;
    const std::string& text = module.text();
    m_info.emplace(nvcc::debugSection(text, ".debug_info", &m_symbols), nvcc::debugSection(text, ".debug_abbrev"));
    m_locationLists = nvcc::debugSection(text, ".debug_loc", &m_symbols);
}

const FunctionScopes& SourceScopes::of(const ptx::Function& function) {
    const auto [entry, isNew] = m_functions.try_emplace(&function);
    FunctionScopes& result = entry->second;
    if (!isNew)
        return result;
    result.scopes.push_back({.isCall = true, .function = ptx::sourceName(function.name)});
    result.scopeOfInstruction.assign(function.code.size(), 0);
    if (!m_info)
        return result;
    for (const auto& [offset, described] : m_info->entries()) {
        const uint64_t start = described.tag == DW_TAG_subprogram ? described.number(DW_AT_low_pc).value_or(0) : 0;
        if (start - 1 < m_symbols.size() && function.names.labels.contains(m_symbols[start - 1])) {
            Reader(*this, function, result).readScope(described, 0);
            break;
        }
    }
    return result;
}

std::optional<ValueType> SourceScopes::typeOfShared(const ptx::SharedVariable& variable) const {
    if (!m_info)
        return std::nullopt;
    const DebugEntry* entry = m_info->find(DW_TAG_variable, DW_AT_MIPS_linkage_name, variable.symbol);
    entry = entry ? entry : m_info->find(DW_TAG_variable, DW_AT_name, variable.symbol);
    return entry ? std::optional(nvcc::declaredTypeOf(*m_info, *entry)) : std::nullopt;
}

} // namespace stridescope::gpu::debug
