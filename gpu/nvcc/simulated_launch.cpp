#include "gpu/nvcc/simulated_launch.h"

#include "core/base/error.h"
#include "gpu/build/arguments.h"
#include "gpu/capture/captured_launch.h"
#include "gpu/checker/call_memory.h"
#include "gpu/nvcc/compilation.h"
#include "gpu/nvcc/pointer_tables.h"
#include "gpu/ptx/machine.h"

#include <algorithm>
#include <set>

namespace stridescope::gpu::nvcc {
namespace {

ptx::Dim3 dim3Of(const Dims& sizes) {
    return {static_cast<uint32_t>(sizes[0]), static_cast<uint32_t>(sizes[1]), static_cast<uint32_t>(sizes[2])};
}

std::vector<std::byte> parameterBytes(const ptx::Kernel& kernel, const PackedArguments& packed) {
    std::vector<std::byte> bytes(kernel.parameterBytes);
    for (size_t i = 0; i < packed.parameters.size(); ++i)
        std::copy(packed.parameters[i].begin(), packed.parameters[i].end(),
                  bytes.begin() + kernel.parameters[i].offset);
    return bytes;
}

/// Gives each tensor its place in memory, and puts those addresses into the parameters.
void placeTensors(const NativeCall& call, PackedArguments& packed, checker::CallMemory& memory) {
    const std::vector<size_t> reached = reachedByAddress(call);
    // The addresses in a table are the script's own, so the storages behind them must stay at those.
    std::set<int64_t> keptInPlace;
    for (const size_t index : reached)
        keptInPlace.insert(call.addressable[index].storage);

    for (const PackedArguments::Pointer& pointer : packed.pointers) {
        const auto& tensor = std::get<NativeTensor>(call.arguments[pointer.argument]);
        KernelArgument& described = packed.described[pointer.described];
        const auto placement =
            memory.add(tensor, described.name, pointer.argument, pointer.isConst, keptInPlace.contains(tensor.storage));
        described.region = placement.region;
        packed.addAddress(pointer, placement.storageAddress);
    }
    for (const size_t index : reached) {
        const NativeTensor& tensor = call.addressable[index];
        const std::string name = fmt::format("the tensor at {:#x}", firstAddressOf(tensor));
        // Nothing says that it is an output, so it is not expected to be written.
        const auto placement = memory.add(tensor, name, call.arguments.size() + index, true, true);
        packed.described.push_back(
            {.region = placement.region, .layout = tensor.layout, .name = name, .isBehindAddress = true});
    }
}

} // namespace

SimulatedKernel::SimulatedKernel(KernelBuild build)
    : m_signature(std::move(build.signature)),
      m_module(std::move(build.ptx), [](std::string_view path) { return isUsersFile(path); }),
      m_kernel(m_module.kernel(build.symbol)) {
    const auto hasSameSize = [](const Field& declared, const ptx::Parameter& compiled) {
        return declared.type.bytes <= compiled.bytes;
    };
    if (!std::equal(m_signature.begin(), m_signature.end(), m_kernel.parameters.begin(), m_kernel.parameters.end(),
                    hasSameSize))
        throw Unsupported("nvcc's debug information does not match the parameters of {}",
                          ptx::sourceName(build.symbol));
}

void SimulatedKernel::launch(const NativeCall& call, NativeResult& result) {
    KernelTrace& trace = result.trace;
    const std::optional<record::CaptureTurn> captureTurn = record::countLaunch(trace.name);
    PackedArguments packed = packedArguments(m_signature, call, trace.name);
    result.failure = refusalOfShape(call, trace.name);
    if (result.failure)
        return;
    // As on a real GPU, we opt in to as much shared memory as the launch asks for.
    ptx::Launch launch{.grid = dim3Of(call.grid),
                       .block = dim3Of(call.block),
                       .dynamicSharedBytes = call.sharedBytes,
                       .maxDynamicSharedBytes = call.sharedBytes,
                       .parameters = parameterBytes(m_kernel, packed)};
    if (const std::optional<ptx::Refusal> refusal = ptx::refusalOf(m_kernel, launch)) {
        result.failure = Finding{FindingKind::Launch, Severity::Error,
                                 fmt::format("cannot launch {}: {}", trace.name, refusal->reason)};
        return;
    }

    checker::Memory memory;
    checker::CallMemory tensors(memory, trace, call.mostTracedAccesses > 0);
    placeTensors(call, packed, tensors);
    launch.parameters = parameterBytes(m_kernel, packed);
    trace.arguments = std::move(packed.described);
    m_module.addVariablesTo(memory);

    if (captureTurn)
        capture::captureLaunch(*captureTurn, {m_module, m_kernel, launch, memory, trace, m_module.text()});
    checker::Checker checker(memory, trace, call.mostTracedAccesses);
    ptx::Machine machine(m_kernel, std::move(launch), memory, checker, trace);
    machine.run();
    tensors.finish(checker, result);
    result.output = machine.output();
    result.failure = machine.failure();
}

} // namespace stridescope::gpu::nvcc
