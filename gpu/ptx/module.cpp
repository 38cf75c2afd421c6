#include "gpu/ptx/module.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "gpu/ptx/decode/program_builder.h"
#include "gpu/ptx/syntax/lexer.h"
#include "gpu/ptx/syntax/parser.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace stridescope::gpu::ptx {
namespace {

/// The address space on each side of a variable, in which an overrun is still told as one of that variable.
constexpr int64_t variableReach = 1 << 20;
constexpr int64_t variableAlignment = 1 << 16;

bool livesInModule(const Declaration& variable) {
    return !variable.isExtern && (variable.space == StateSpace::Global || variable.space == StateSpace::Constant);
}

int64_t spaceFor(const Declaration& variable) {
    return alignedUp(variable.bytes, variableAlignment) + 2 * variableReach;
}

} // namespace

struct Module::State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        if (mapping)
            munmap(mapping, mappedBytes);
    }

    void allocateVariables();
    void initialiseVariables();

    std::string text;
    ModuleSymbols symbols;
    std::map<std::string_view, Kernel> kernels;
    std::vector<Variable> variables;
    std::byte* mapping = nullptr;
    size_t mappedBytes = 0;
};

void Module::State::allocateVariables() {
    for (const Declaration& variable : symbols.outline.variables) {
        if (variable.space == StateSpace::Register || variable.space == StateSpace::Local ||
            variable.space == StateSpace::Parameter)
            throwBadPtx(variable.line, fmt::format("`{}` must be declared inside a function", variable.name));
        mappedBytes += livesInModule(variable) ? spaceFor(variable) : 0;
    }
    if (mappedBytes == 0)
        return;
    void* start =
        mmap(nullptr, mappedBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        throw Unsupported("there is not enough memory for the kernel's __device__ variables");
    mapping = static_cast<std::byte*>(start);
    madvise(mapping, mappedBytes, MADV_NOHUGEPAGE);

    std::byte* next = mapping + variableReach;
    for (const Declaration& variable : symbols.outline.variables) {
        if (!livesInModule(variable))
            continue;
        variables.push_back({std::string(variable.name), next, variable.bytes, variable.space == StateSpace::Constant});
        symbols.variableAddresses[variable.name] = variables.back().address();
        next += spaceFor(variable);
    }
}

void Module::State::initialiseVariables() {
    auto variable = variables.begin();
    for (const Declaration& declaration : symbols.outline.variables) {
        if (!livesInModule(declaration))
            continue;
        std::copy(declaration.initialBytes.begin(), declaration.initialBytes.end(), variable->data);
        for (const Relocation& relocation : declaration.relocations) {
            const std::optional<uint64_t> address = symbols.addressOf(relocation.symbol);
            if (!address)
                throwBadPtx(declaration.line, fmt::format("`{}` is not defined", relocation.symbol));
            const uint64_t value = (*address + relocation.addend) >> relocation.shift;
            std::memcpy(variable->data + relocation.offset, &value, relocation.bytes);
        }
        ++variable;
    }
}

Module::Module(std::string text, const std::function<bool(std::string_view path)>& isUsersFile)
    : m_state(std::make_unique<State>()) {
    m_state->text = std::move(text);
    m_state->symbols.outline = parseOutline(m_state->text);
    for (const auto& [number, path] : m_state->symbols.outline.files)
        m_state->symbols.isUsersFile[number] = isUsersFile(path);
    m_state->allocateVariables();
    m_state->initialiseVariables();
}

Module::~Module() = default;

void Module::keepWarpsInStep() {
    m_state->symbols.keepsWarpsInStep = true;
}

void Module::keepNames() {
    m_state->symbols.keepsNames = true;
}

const std::string& Module::text() const {
    return m_state->text;
}

std::vector<Module::File> Module::files() const {
    std::vector<File> files;
    files.reserve(m_state->symbols.outline.files.size());
    for (const auto& [number, path] : m_state->symbols.outline.files)
        files.push_back({number, path, m_state->symbols.isUsersFile.at(number)});
    return files;
}

std::string buildKeyOf(std::string_view ptx) {
    ptx.remove_prefix(std::min(ptx.find("\n.version "), ptx.size()));
    return stableHash(ptx.substr(0, ptx.find('\0')));
}

std::vector<std::string> Module::kernelNames() const {
    std::vector<std::string> names;
    for (const FunctionText& function : m_state->symbols.outline.functions) {
        if (function.isKernel && function.body)
            names.emplace_back(function.name);
    }
    return names;
}

const Kernel& Module::kernel(std::string_view name) {
    if (const auto known = m_state->kernels.find(name); known != m_state->kernels.end())
        return known->second;
    const Outline& outline = m_state->symbols.outline;
    const auto number = outline.functionNumbers.find(name);
    if (number == outline.functionNumbers.end() || !outline.functions[number->second].isKernel)
        throw Unsupported("the PTX has no kernel `{}`", sourceName(name));
    Kernel kernel = ProgramBuilder(m_state->symbols).build(outline.functions[number->second]);
    return m_state->kernels.emplace(number->first, std::move(kernel)).first->second;
}

const std::vector<Variable>& Module::variables() const {
    return m_state->variables;
}

void Module::resetVariables() {
    if (m_state->mapping)
        madvise(m_state->mapping, m_state->mappedBytes, MADV_DONTNEED);
    m_state->initialiseVariables();
}

void Module::addVariablesTo(checker::Memory& memory) const {
    for (const Variable& variable : m_state->variables) {
        if (!memory.allocations().contains(variable.address()))
            memory.add({.kind = checker::Allocation::Variable,
                        .name = sourceName(variable.name),
                        .address = variable.address(),
                        .bytes = variable.bytes,
                        .host = variable.data,
                        .reach = variableReach});
    }
}

void Module::removeVariablesFrom(checker::Memory& memory) const {
    for (const Variable& variable : m_state->variables)
        memory.remove(variable.address());
}

} // namespace stridescope::gpu::ptx
