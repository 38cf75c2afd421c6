#include "gpu/nvcc/kernel_build.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "gpu/nvcc/compilation.h"
#include "gpu/nvcc/diagnostics.h"
#include "gpu/nvcc/own_headers.h"
#include "gpu/nvcc/parameter_types.h"

namespace stridescope::gpu::nvcc {
namespace {

namespace fs = std::filesystem;

/// Changes with anything here that changes what is stored.
constexpr std::string_view kernelCacheVersion = "kernel 2";
constexpr std::string_view impliedHeaders = "#include <stridescope/implied.h>\n";
/// PyTorch builds an extension with these, and some code that uses `at::Half` is ambiguous without them.
constexpr std::string_view extensionMacros =
    "#define __CUDA_NO_HALF_OPERATORS__\n#define __CUDA_NO_HALF_CONVERSIONS__\n"
    "#define __CUDA_NO_BFLOAT16_CONVERSIONS__\n#define __CUDA_NO_HALF2_OPERATORS__\n";

/// Removes the wrapper's variable from `ptx`, and returns the symbol that it points to.
std::string takeEntrySymbol(std::string& ptx) {
    const std::string_view variable = " stridescope_entry = ";
    const size_t start = ptx.find(variable);
    const size_t end = ptx.find(';', start);
    if (end == std::string::npos)
        throw Unsupported("nvcc's PTX does not name the kernel");
    std::string symbol = ptx.substr(start + variable.size(), end - start - variable.size());
    const size_t line = ptx.rfind('\n', start) + 1;
    ptx.erase(line, end + 1 - line);
    return symbol;
}

Paths compileKernel(const fs::path& folder, const std::string& wrapper, const BuildOptions& options,
                    const Architecture& architecture) {
    writeFile(folder / "wrapper.cu", wrapper);
    const std::string target = "-arch=" + architecture.name;
    Compilation optimised(folder, options, {target, "-ptx", "-lineinfo", "wrapper.cu", "-o", "kernel.ptx"});
    Compilation debug(folder, options, {target, "-ptx", "-G", "wrapper.cu", "-o", "debug.ptx"});
    Paths inputs = optimised.finish();
    debug.finish();

    std::string ptx = contentsOf(folder / "kernel.ptx");
    const std::string symbol = takeEntrySymbol(ptx);
    if (ptx.find(".entry " + symbol) == std::string::npos)
        throw CompileError({.message = "it is not __global__"});
    writeFile(folder / "symbol", symbol);
    writeFile(folder / "kernel.ptx", ptx);
    // In an unnamed namespace, a symbol differs from one run of nvcc to the next.
    std::string debugPtx = contentsOf(folder / "debug.ptx");
    writeFile(folder / "debug_symbol", takeEntrySymbol(debugPtx));
    writeFile(folder / "debug_info", debugSection(debugPtx, ".debug_info"));
    writeFile(folder / "debug_abbrev", debugSection(debugPtx, ".debug_abbrev"));
    fs::remove(folder / "debug.ptx");
    if (architecture.isReal)
        runNvcc(folder, {target, "-cubin", "-lineinfo", "kernel.ptx", "-o", "kernel.cubin"});
    else
        rememberRecipe(ptx, recipeFor(wrapper, options), inputs);
    return inputs;
}

/// Compiles the first of `texts` that compiles. If none does, it throws the first error, or that of the one with the
/// implied headers.
Paths compileFirst(const fs::path& folder, const std::vector<std::string>& texts, const BuildOptions& options,
                   const Architecture& architecture) {
    std::optional<CompileError> reported;
    for (const std::string& text : texts) {
        try {
            return compileKernel(folder, text, options, architecture);
        } catch (const CompileError& error) {
            if (!error.missingHeader.empty() || error.finding.file.empty())
                throw;
            if (!reported || text.starts_with(impliedHeaders))
                reported = error;
        }
    }
    throw CompileError(reported ? reported->finding : Finding());
}

KernelBuild buildFirst(std::vector<std::string> texts, const NativeSource& source, const Architecture& architecture) {
    for (std::string& text : texts)
        text +=
            fmt::format("\n#line 1 \"{}\"\n__device__ auto stridescope_entry = &{};\n", kernelNameFile, source.name);
    BuildOptions options = source.options;
    options.libraryIncludes.push_back(ownHeaderFolder());
    const std::string key = fmt::format("{} {} {}\n{}{}", kernelCacheVersion, architecture.name, architecture.isReal,
                                        cacheKeyOf(options), join(texts, "\n"));
    const fs::path entry =
        cachedBuild(key, [&](const fs::path& folder) { return compileFirst(folder, texts, options, architecture); });

    const DebugInfo info(contentsOf(entry / "debug_info"), contentsOf(entry / "debug_abbrev"));
    return {.symbol = contentsOf(entry / "symbol"),
            .signature = signatureOf(info, contentsOf(entry / "debug_symbol")),
            .ptx = contentsOf(entry / "kernel.ptx"),
            .cubin = architecture.isReal ? entry / "kernel.cubin" : fs::path()};
}

} // namespace

KernelBuild buildKernel(const NativeSource& source, const Architecture& architecture) {
    const std::string alone = includeLine(source.path);
    const std::string withImplied = std::string(impliedHeaders) + alone;
    // Each attempt takes time, so the file's text decides which are worth making, and in which order.
    const std::string file = contentsOf(source.path);
    const auto mentions = [&file](const char* text) { return file.find(text) != std::string::npos; };
    std::vector<std::string> texts{alone, withImplied};
    if (!source.options.libraryIncludes.empty() && (mentions("<torch/") || mentions("<ATen/") || mentions("<c10/")))
        texts.insert(texts.begin() + 1, std::string(extensionMacros) + alone);
    else if (mentions("__half") || mentions("__nv_bfloat16"))
        std::swap(texts[0], texts[1]);
    return buildFirst(std::move(texts), source, architecture);
}

KernelBuild buildKernelFrom(const std::string& text, const NativeSource& source, const Architecture& architecture) {
    return buildFirst({text}, {.path = source.path, .name = source.name}, architecture);
}

} // namespace stridescope::gpu::nvcc
