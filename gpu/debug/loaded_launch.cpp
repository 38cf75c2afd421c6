#include "gpu/debug/loaded_launch.h"

#include "core/base/error.h"
#include "gpu/nvcc/compilation.h"
#include "gpu/ptx/program.h"

#include <algorithm>
#include <cstring>

namespace stridescope::gpu::debug {
namespace {

using capture::CapturedAllocation;
using capture::CapturedLaunch;

/// nvcc names an unnamed namespace anew each time, with numbers in a part of the symbol that has a length before it.
std::string withoutUnnamedNamespaces(std::string symbol) {
    for (const std::string_view mark : {"_GLOBAL__N_", "_INTERNAL_"}) {
        for (size_t at = symbol.find(mark); at != std::string::npos && at > 0; at = symbol.find(mark, at)) {
            const size_t digits = symbol.find_last_not_of("0123456789", at - 1) + 1;
            const size_t length = std::strtoul(symbol.c_str() + digits, nullptr, 10);
            symbol.erase(digits, at - digits + std::max(length, mark.size()));
            at = digits;
        }
    }
    return symbol;
}

const ptx::Kernel& kernelLike(ptx::Module& module, const CapturedLaunch& captured) {
    module.keepNames();
    if (captured.trace.hasPrograms)
        module.keepWarpsInStep();
    const std::string& symbol = captured.symbol;
    for (const std::string& name : module.kernelNames()) {
        if (withoutUnnamedNamespaces(name) == withoutUnnamedNamespaces(symbol))
            return module.kernel(name);
    }
    return module.kernel(symbol);
}

const ptx::Variable* variableFor(const ptx::Module& module, const CapturedAllocation& allocation) {
    for (const ptx::Variable& variable : module.variables()) {
        if (!allocation.symbol.empty() && variable.bytes == allocation.bytes &&
            withoutUnnamedNamespaces(variable.name) == withoutUnnamedNamespaces(allocation.symbol))
            return &variable;
    }
    return nullptr;
}

/// The module's variables are at new addresses, so each word that points into one must follow it.
void followVariables(std::span<std::byte> bytes, const CapturedLaunch& captured, const ptx::Module& module) {
    for (const CapturedAllocation& allocation : captured.memory) {
        const ptx::Variable* variable = variableFor(module, allocation);
        for (size_t at = 0; variable && at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
            uint64_t word = 0;
            std::memcpy(&word, &bytes[at], sizeof word);
            if (word - allocation.address > static_cast<uint64_t>(allocation.bytes))
                continue;
            word += variable->address() - allocation.address;
            std::memcpy(&bytes[at], &word, sizeof word);
        }
    }
}

/// A table of functions keeps its entries, since each build numbers its functions in its own way.
void restoreVariable(const ptx::Variable& variable, const std::vector<std::byte>& contents) {
    for (size_t at = 0; at < contents.size(); at += sizeof(uint64_t)) {
        const size_t count = std::min(sizeof(uint64_t), contents.size() - at);
        uint64_t word = 0;
        std::memcpy(&word, variable.data + at, count);
        if (word >> 32 != ptx::window::function >> 32)
            std::memcpy(variable.data + at, &contents[at], count);
    }
}

ptx::Launch launchFor(const CapturedLaunch& captured, const ptx::Module& module) {
    ptx::Launch launch = captured.launch;
    followVariables(launch.parameters, captured, module);
    return launch;
}

} // namespace

LoadedLaunch::LoadedLaunch(const CapturedLaunch& captured, const std::string& otherBuild)
    : module(otherBuild.empty() ? captured.ptx : ptx::withLinesMoved(otherBuild, captured.lineMoves),
             [&](std::string_view path) {
                 const std::vector<std::string>& files = captured.usersFiles;
                 const bool isKnown = std::find(files.begin(), files.end(), path) != files.end();
                 return isKnown || (!otherBuild.empty() && nvcc::isUsersFile(path));
             }),
      kernel(kernelLike(module, captured)), trace(captured.trace), checker(memory, trace, 0),
      machine(kernel, launchFor(captured, module), memory, checker, trace) {
    if (std::ssize(captured.launch.parameters) != kernel.parameterBytes)
        throw Unsupported("its parameters differ from those of the kernel that ran");
    for (const CapturedAllocation& allocation : captured.memory) {
        if (const ptx::Variable* variable = variableFor(module, allocation)) {
            restoreVariable(*variable, allocation.contents.bytes);
            followVariables({variable->data, allocation.contents.bytes.size()}, captured, module);
            continue;
        }
        checker::Allocation& added = memory.add({.kind = static_cast<checker::Allocation::Kind>(allocation.kind),
                                                 .name = allocation.name,
                                                 .address = allocation.address,
                                                 .bytes = allocation.bytes,
                                                 .host = m_contents.emplace_back(allocation.contents.bytes).data(),
                                                 .reach = allocation.reach,
                                                 .storage = allocation.storage,
                                                 .isFreed = allocation.isFreed,
                                                 .writtenCellBytes = allocation.writtenCellBytes});
        for (const capture::CapturedView& view : allocation.views)
            added.views.push_back({view.name, view.dtype, view.layout});
        if (!allocation.isWritten)
            continue;
        const std::vector<std::byte>& flags = allocation.isWritten->bytes;
        added.isWritten = &m_writtenCells.emplace_back(flags.size());
        std::transform(flags.begin(), flags.end(), added.isWritten->begin(),
                       [](std::byte flag) { return flag != std::byte{}; });
    }
    // Another process chose those addresses, so by rare chance this one's variables lie among them.
    const size_t before = memory.allocations().size();
    module.addVariablesTo(memory);
    if (memory.allocations().size() != before + module.variables().size())
        throw Unsupported("the kernel's __device__ variables got the address of a captured allocation; try again");
}

} // namespace stridescope::gpu::debug
