#include "gpu/runtime/program/program_build.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "gpu/build/unsaved_files.h"
#include "gpu/nvcc/compilation.h"
#include "gpu/nvcc/toolkit.h"
#include "gpu/runtime/program/linking.h"

#include <algorithm>
#include <optional>
#include <set>

namespace stridescope::gpu::runtime {
namespace {

namespace fs = std::filesystem;

constexpr const char* objectName = "program.o";
constexpr const char* executableName = "program";

std::set<std::string> lackedFunctions(const fs::path& object) {
    const std::set<std::string> provided = runtimeSymbols();
    std::set<std::string> symbols = symbolsOf(object, {"--undefined-only"});
    std::erase_if(symbols,
                  [&](const std::string& symbol) { return !isToolkitFunction(symbol) || provided.contains(symbol); });
    return symbols;
}

[[noreturn]] void throwLinkError(std::string_view printed) {
    constexpr std::string_view lead = "undefined reference to `";
    std::vector<std::string> missing;
    for (const std::string_view line : split(printed, '\n')) {
        const size_t at = line.find(lead);
        if (at == std::string_view::npos)
            continue;
        const std::string_view rest = line.substr(at + lead.size());
        std::string name(rest.substr(0, rest.rfind('\'')));
        if (std::find(missing.begin(), missing.end(), name) == missing.end())
            missing.push_back(std::move(name));
    }
    if (missing.empty())
        throw Unsupported("the program cannot be linked: {}", trimmed(printed).substr(0, 500));
    throw Unsupported("the program needs {}, which its file does not define", briefList(missing))
        .withHint("only one file is compiled, so #include the program's other sources in it");
}

fs::path objectInStandard(const char* standard, const std::string& wrapper, const BuildOptions& options) {
    // -g1 gives the host code a line table, from which the runtime tells where it was called.
    const fs::path folder = nvcc::compiled(wrapper, options,
                                           {standard, "-arch=compute_80", "-code=compute_80", "-lineinfo", "-Xfatbin",
                                            "-compress=false", "-Xcompiler", "-g1", "-c", "-o", objectName});
    nvcc::rememberRecipe(contentsOf(folder / objectName), nvcc::recipeFor(wrapper, options, {standard}),
                         inputsOf(folder));
    return folder / objectName;
}

fs::path compiledObject(const record::Request& request) {
    const fs::path source = sourcePathOf(request);
    BuildOptions options{request.program->includes, request.program->defines};
    for (const record::SourceFile& file : request.origin.unsavedFiles)
        options.unsavedFiles.emplace(file.path, file.text);
    options.unsavedFiles[source.string()] = request.script;
    const std::string wrapper = nvcc::includeLine(applyUnsavedFiles(source.string(), options));
    // Neither standard takes all programs: std::lerp, for one, clashes with a program's own lerp. nvcc's default is
    // first.
    std::optional<CompileError> asCpp17;
    try {
        return objectInStandard("-std=c++17", wrapper, options);
    } catch (const CompileError& error) {
        if (!error.missingHeader.empty() || nvcc::toolkit().major < 12)
            throw;
        asCpp17 = error;
    }
    try {
        return objectInStandard("-std=c++20", wrapper, options);
    } catch (const CompileError& error) {
        // The standard that got further is the one that the program is written in.
        if (error.finding.file == asCpp17->finding.file && error.finding.fileLine < asCpp17->finding.fileLine)
            throw CompileError(*asCpp17);
        throw;
    }
}

void linkIn(const fs::path& folder, const fs::path& object, const fs::path& library, const std::string& stubs) {
    if (!symbolsOf(object, {"--defined-only"}).contains("main"))
        throw Unsupported("this file has no main function, so it is not a whole program")
            .withHint("launch its kernels from a script, with stridescope.kernel(FILE, NAME)");
    // The library must be loaded even if it is never called.
    std::vector<std::string> command{
        "g++", object.string(), "-Wl,--no-as-needed", library.string(), "-pthread", "-Wl,--allow-shlib-undefined",
        "-o",  executableName};
    command.insert(command.end(), {"-Xlinker", "-rpath", "-Xlinker", library.parent_path().string()});
    if (!stubs.empty()) {
        writeFile(folder / "stubs.c", stubs);
        command.insert(command.begin() + 2, {"-x", "c", "stubs.c", "-x", "none"});
    }
    if (const ToolResult linked = runTool(std::move(command), folder); !linked.hasSucceeded)
        throwLinkError(linked.printed);
}

} // namespace

fs::path sourcePathOf(const record::Request& request) {
    std::error_code ignored;
    return fs::absolute(request.origin.path.empty() ? "program.cu" : request.origin.path, ignored);
}

fs::path buildProgram(const record::Request& request) {
    const fs::path library = runtimeLibrary();
    const fs::path object = compiledObject(request);
    const std::string stubs = refusingStubs(lackedFunctions(object));
    const std::string key = join({"link", digestOf(contentsOf(object)), library.string(), stubs}, "\n");
    const auto link = [&](const fs::path& folder) {
        linkIn(folder, object, library, stubs);
        return Paths();
    };
    return cachedBuild(key, link) / executableName;
}

} // namespace stridescope::gpu::runtime
