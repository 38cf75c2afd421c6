#include "gpu/native/user_kernel.h"

#include "core/base/error.h"
#include "gpu/build/arguments.h"
#include "gpu/build/unsaved_files.h"
#include "gpu/nvcc/real_launch.h"
#include "gpu/nvcc/toolkit.h"

#include <algorithm>
#include <cstring>
#include <fstream>

namespace stridescope::gpu::native {
namespace {

namespace fs = std::filesystem;

void checkReadable(const std::string& path) {
    constexpr uintmax_t maxBytes = 16 << 20;
    std::error_code error;
    const uintmax_t bytes = fs::file_size(path, error);
    std::string cause;
    if (error)
        cause = error.message();
    else if (!std::ifstream(path))
        cause = std::strerror(errno);
    else if (bytes > maxBytes)
        cause = "it is larger than 16 MiB";
    if (!cause.empty())
        throw RuntimeError("cannot read {}: {}", path, cause)
            .raisedAs("FileNotFoundError")
            .withHint("a kernel's path is taken from the folder of the script");
}

void checkMacro(const std::string& macro) {
    const std::string name = macro.substr(0, macro.find_first_of("=("));
    const auto isWordCharacter = [](unsigned char each) { return std::isalnum(each) || each == '_'; };
    if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) ||
        !std::all_of(name.begin(), name.end(), isWordCharacter))
        throw ValueError("define= has '{}', which is not the name of a macro", name);
    if (macro.find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos)
        throw ValueError("define= gives {} a value of more than one line", name);
}

NativeSource readyToCompile(NativeSource source) {
    for (const std::string& folder : source.options.includes) {
        const std::string start = (fs::absolute(folder) / "").lexically_normal();
        const auto liesInside = [&](const auto& file) { return file.first.starts_with(start); };
        std::error_code ignored;
        if (!fs::is_directory(folder, ignored) && std::ranges::none_of(source.options.unsavedFiles, liesInside))
            throw RuntimeError("include= has {}, which is not a folder", folder)
                .raisedAs("FileNotFoundError")
                .withHint("its paths are taken from the folder of the script");
    }
    for (const std::string& macro : source.options.defines)
        checkMacro(macro);
    source.path = applyUnsavedFiles(source.path, source.options);
    checkReadable(source.path);
    return source;
}

PackedArguments packedForGpu(const nvcc::KernelBuild& build, const NativeCall& call, const std::string& name) {
    PackedArguments packed = packedArguments(build.signature, call, name);
    for (const PackedArguments::Pointer& pointer : packed.pointers)
        packed.addAddress(pointer, std::get<NativeTensor>(call.arguments[pointer.argument]).address);
    return packed;
}

} // namespace

UserKernel::UserKernel(const NativeSource& source) : m_source(source), m_builder(readyToCompile(source)) {}

NativeResult UserKernel::run(const NativeCall& call) {
    NativeResult result{.trace = {m_source.name, m_source.path, {}, call.grid, call.block, call.sharedBytes}};
    try {
        call.mode == NativeCall::OnGpu ? runOnGpu(call, result) : runSimulated(call, result);
    } catch (const CompileError& error) {
        result.failure = error.finding;
        return result;
    } catch (Unsupported& lack) {
        if (lack.hint.empty() && isCudaFile(m_source.path) && call.mode == NativeCall::Checked)
            lack.hint = nvcc::hasToolkit() ? "--on cuda runs it on a real GPU"
                                           : "nvcc compiles all of CUDA for the simulated GPU";
        throw;
    }
    if (call.mostTracedAccesses > 0) {
        if (m_reproducerSource.empty())
            m_reproducerSource = m_builder.reproducerSource();
        result.trace.source = m_reproducerSource;
    }
    for (Finding& remark : m_builder.takeRemarks())
        result.findings.push_back(std::move(remark));
    return result;
}

GpuLaunch UserKernel::prepareForGpu(const NativeCall& call, const std::string& architecture) {
    const nvcc::KernelBuild& build = gpuBuild(architecture);
    PackedArguments packed = packedForGpu(build, call, m_source.name);
    if (const std::optional<Finding> refusal = refusalOfShape(call, m_source.name))
        throw DeviceError("{}", refusal->message);
    return {build.cubin.string(), build.symbol, std::move(packed.parameters)};
}

void UserKernel::whileBuilding(const std::function<void()>& build) {
    if (!m_source.announceBuild)
        return build();
    m_source.announceBuild(fs::path(m_source.path).filename().string());
    try {
        build();
    } catch (...) {
        m_source.announceBuild({});
        throw;
    }
    m_source.announceBuild({});
}

const nvcc::KernelBuild& UserKernel::gpuBuild(const std::string& architecture) {
    const nvcc::Architecture target = nvcc::realArchitecture(architecture);
    if (!m_gpuBuilds.contains(target.name))
        whileBuilding([&] { m_gpuBuilds.emplace(target.name, m_builder.forGpu(target)); });
    return m_gpuBuilds.at(target.name);
}

void UserKernel::runOnGpu(const NativeCall& call, NativeResult& result) {
    const nvcc::KernelBuild& build = gpuBuild({});
    PackedArguments packed = packedForGpu(build, call, m_source.name);
    result.failure = refusalOfShape(call, m_source.name);
    if (result.failure)
        return;
    // Nothing tells which elements it writes, or which tensors through a table.
    const auto assumeWritten = [](const NativeTensor& tensor) {
        if (tensor.isWritten)
            tensor.isWritten->assign(tensor.isWritten->size(), true);
    };
    std::for_each(call.addressable.begin(), call.addressable.end(), assumeWritten);
    for (const PackedArguments::Pointer& pointer : packed.pointers) {
        if (pointer.isConst)
            continue;
        result.writtenArguments.push_back(pointer.argument);
        assumeWritten(std::get<NativeTensor>(call.arguments[pointer.argument]));
    }
    if (const std::optional<std::string> error = nvcc::launchOnGpu(build, call, packed.parameters))
        result.failure = Finding{FindingKind::Launch, Severity::Error,
                                 fmt::format("CUDA reports an error in {}: {}", m_source.name, *error)};
}

void UserKernel::runSimulated(const NativeCall& call, NativeResult& result) {
    Launcher& launcher = m_launchers[call.mode];
    if (!launcher)
        whileBuilding([&] { launcher = call.mode == NativeCall::Wide ? m_builder.widened() : m_builder.checked(); });
    launcher(call, result);
}

std::unique_ptr<NativeKernel> openKernel(const NativeSource& source) {
    return std::make_unique<UserKernel>(source);
}

} // namespace stridescope::gpu::native
