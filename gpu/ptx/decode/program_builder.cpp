#include "gpu/ptx/decode/program_builder.h"

#include "core/base/error.h"
#include "gpu/ptx/decode/function_builder.h"
#include "gpu/ptx/syntax/lexer.h"

#include <algorithm>

namespace stridescope::gpu::ptx {
namespace {

constexpr int64_t mostParameterBytes = 32764;
/// A trace numbers its sites with 16 bits. The numbers in between are kept for lines that have no site yet.
constexpr size_t mostOwnSites = 48000;
constexpr size_t mostSites = 65000;

const Declaration reservedSharedMemory{
    .name = "cooperative_groups::scratch", .space = StateSpace::Shared, .bytes = 288};

} // namespace

std::optional<uint64_t> ModuleSymbols::addressOf(std::string_view name) const {
    if (const auto variable = variableAddresses.find(name); variable != variableAddresses.end())
        return variable->second;
    if (const auto function = outline.functionNumbers.find(name); function != outline.functionNumbers.end())
        return window::function + 16 * (function->second + 1);
    return std::nullopt;
}

ProgramBuilder::ProgramBuilder(const ModuleSymbols& module) : m_module(module), m_program(std::make_shared<Program>()) {
    m_program->sites.emplace_back();
}

Kernel ProgramBuilder::build(const FunctionText& kernel) {
    m_kernel.name = kernel.name;
    m_kernel.requiredBlock = kernel.requiredBlock;
    if (const auto& block = kernel.maxBlock)
        m_kernel.maxThreads = int64_t{(*block)[0]} * (*block)[1] * (*block)[2];
    layOutParameters(kernel);

    m_program->kernel = &require(kernel);
    decodeRequired(false);
    const int64_t staticSharedBytes = m_kernel.staticSharedBytes;
    if (m_callsThroughPointer) {
        for (const FunctionText& function : m_module.outline.functions) {
            if (!function.isKernel)
                require(function);
        }
        decodeRequired(true);
    }

    m_kernel.staticSharedBytes = staticSharedBytes;
    m_kernel.localBytes = m_program->kernel->stackBytes;
    m_kernel.program = m_program;
    return m_kernel;
}

void ProgramBuilder::layOutParameters(const FunctionText& kernel) {
    for (const Declaration& parameter : kernel.parameters) {
        const int64_t offset = alignedUp(m_kernel.parameterBytes, parameter.alignment);
        m_kernel.parameters.push_back({offset, parameter.bytes, parameter.alignment});
        m_kernel.parameterBytes = offset + parameter.bytes;
        if (parameter.space != StateSpace::Parameter)
            throwBadPtx(parameter.line, "a kernel's parameters must be in `.param` space");
        if (m_kernel.parameterBytes > mostParameterBytes)
            throwBadPtx(parameter.line, fmt::format("the parameters take more than {} bytes", mostParameterBytes));
    }
}

void ProgramBuilder::decodeRequired(bool keepsRefusals) {
    for (; !m_required.empty(); m_required.pop_front()) {
        const auto [text, function] = m_required.front();
        try {
            FunctionBuilder(*this, *text, *function).build();
        } catch (const Error& error) {
            if (!keepsRefusals)
                throw;
            function->refusal = error.message;
        }
    }
}

const Function& ProgramBuilder::require(const FunctionText& function) {
    const auto [entry, isNew] = m_program->functions.try_emplace(m_module.addressOf(function.name).value_or(0));
    if (isNew) {
        entry->second.name = function.name;
        m_required.emplace_back(&function, &entry->second);
    }
    return entry->second;
}

Operand ProgramBuilder::newConstant(uint8_t laneBytes) {
    std::vector<Row>& rows = m_program->constants;
    const auto offset = static_cast<uint32_t>(rows.size() * sizeof(Row));
    rows.resize(rows.size() + (laneBytes == 8 ? 2 : 1));
    return {.offset = offset, .laneBytes = laneBytes, .isConstant = true};
}

Operand ProgramBuilder::constant(uint64_t value, uint8_t laneBytes) {
    const auto [entry, isNew] = m_constants.try_emplace({value, laneBytes});
    if (isNew) {
        entry->second = newConstant(laneBytes);
        fillConstant(m_program->constants, entry->second, value);
    }
    return entry->second;
}

Operand ProgramBuilder::sharedAddress(const Declaration& variable, uint8_t laneBytes) {
    const bool isDynamic = variable.isExtern && variable.bytes == 0;
    std::vector<SharedVariable>& variables = m_program->sharedVariables;
    const size_t number =
        m_sharedNumbers.try_emplace(isDynamic ? nullptr : variable.name.data(), variables.size()).first->second;
    if (number == variables.size()) {
        variables.push_back({sourceName(variable.name), variable.bytes, isDynamic, &variable == &reservedSharedMemory,
                             std::string(variable.name)});
        if (!isDynamic && !variables.back().isReserved)
            m_kernel.staticSharedBytes = alignedUp(m_kernel.staticSharedBytes, variable.alignment) + variable.bytes;
    }

    const auto [entry, isNew] = m_sharedAddresses.try_emplace({number, laneBytes});
    if (isNew) {
        entry->second = newConstant(laneBytes);
        m_program->sharedAddresses.push_back({entry->second, number});
    }
    return entry->second;
}

Operand ProgramBuilder::reservedSharedAddress(uint8_t laneBytes) {
    return sharedAddress(reservedSharedMemory, laneBytes);
}

uint16_t ProgramBuilder::site(const SourceLine& line, bool isOwn) {
    std::vector<KernelSite>& sites = m_program->sites;
    const auto known = m_lineSites.find({line.file, line.line});
    if (known != m_lineSites.end() && (!isOwn || sites.size() >= mostOwnSites))
        return known->second;
    if (sites.size() >= mostSites)
        return 0;

    const auto number = static_cast<uint16_t>(sites.size());
    const auto file = m_module.outline.files.find(line.file);
    if (line.line == 0 || file == m_module.outline.files.end()) {
        sites.emplace_back();
    } else {
        sites.push_back({file->second.substr(file->second.rfind('/') + 1), static_cast<int>(line.line)});
        std::vector<std::string>& files = m_program->files;
        if (std::find(files.begin(), files.end(), file->second) == files.end())
            files.push_back(file->second);
    }
    m_lineSites.try_emplace({line.file, line.line}, number);
    return number;
}

} // namespace stridescope::gpu::ptx
