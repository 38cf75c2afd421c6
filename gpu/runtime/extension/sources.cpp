#include "gpu/runtime/extension/sources.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "gpu/build/compile_error.h"
#include "gpu/nvcc/compilation.h"
#include "gpu/nvcc/debug_build.h"
#include "gpu/nvcc/diagnostics.h"
#include "gpu/nvcc/toolkit.h"
#include "gpu/runtime/program/linking.h"

#include <algorithm>
#include <map>

namespace stridescope::gpu::extension {
namespace {

namespace fs = std::filesystem;

constexpr const char* objectName = "source.o";

/// The headers that a CPU build of PyTorch lacks, and stand-ins for those that PyTorch's include and the toolkit lacks.
/// They are copied to the cache, so that a command does not depend on where this program is installed.
fs::path addedHeaders() {
    const fs::path installed = runtime::libraryFolder() / "pytorch" / "extension";
    std::map<std::string, std::string> files;
    for (const std::string_view part : {"include", "toolkit"}) {
        std::error_code ignored;
        for (const fs::directory_entry& file : fs::recursive_directory_iterator(installed / part, ignored)) {
            const std::string name = file.path().lexically_relative(installed / part);
            if (file.is_regular_file() && !nvcc::isToolkitHeader(name))
                files[name] = contentsOf(file);
        }
    }
    return cachedFiles("include", files);
}

Flags commandFor(const Source& source, const Toolchain& toolchain) {
    const nvcc::Toolkit& toolkit = nvcc::toolkit();
    Flags command = source.isCuda ? Flags{toolkit.nvcc.string()} : toolchain.hostCompiler;
    const Flags flags = source.isCuda ? nvccFlagsFor(source.flags) : hostFlagsFor(source.flags);
    command.insert(command.end(), flags.begin(), flags.end());
    // Some builds of PyTorch do not name the toolkit's headers. The system's own folder must keep its place.
    if (!source.isCuda && toolkit.root != "/usr")
        command.insert(command.end(), {"-isystem", (toolkit.root / "include").string()});
    command.insert(command.end(), {"-isystem", addedHeaders().string(), source.path.string()});
    return command;
}

/// A stand-in header declares next to nothing, so code that really uses its library cannot compile, and is not to
/// blame.
void refuseIfStandInFailed(const CompileError& error) {
    std::string cause = error.cause;
    std::transform(cause.begin(), cause.end(), cause.begin(), [](unsigned char each) { return std::tolower(each); });
    for (const std::string library : {"cublas", "cusolver", "cusparse"}) {
        const std::string header = library + (library == "cusolver" ? "Dn.h" : ".h");
        if (cause.find(library) != std::string::npos && !nvcc::isToolkitHeader(header))
            throw Unsupported("{}:{} needs {}, which the toolkit at {} lacks", error.finding.file,
                              error.finding.fileLine, header, nvcc::toolkit().root.string())
                .withHint(fmt::format("install it, with pip as 'cuda-toolkit[{}]'", library));
    }
}

Paths compileIn(const fs::path& folder, Flags command) {
    command.insert(command.end(), {"-c", "-o", objectName, "-MD", "-MF", "dependencies"});
    if (const runtime::ToolResult result = runtime::runTool(command, folder); !result.hasSucceeded) {
        try {
            nvcc::throwFirstError(result.printed, fs::path(command.front()).filename().string());
        } catch (const CompileError& error) {
            refuseIfStandInFailed(error);
            throw;
        }
    }
    Paths inputs = nvcc::dependenciesIn(contentsOf(folder / "dependencies"));
    fs::remove(folder / "dependencies");
    return inputs;
}

} // namespace

Toolchain toolchainOf(Flags hostCompiler, const std::string& pytorchIdentity) {
    Flags question = hostCompiler;
    question.emplace_back("--version");
    return {std::move(hostCompiler), runtime::runTool(question, {}).printed + pytorchIdentity};
}

fs::path compiledObject(const Source& source, const Toolchain& toolchain, const StartWatcher& onStart) {
    const Flags command = commandFor(source, toolchain);
    const std::string key = toolchain.identity + nvcc::toolkit().identity + join(command, "\n");
    const auto compile = [&](const fs::path& folder) {
        onStart();
        Paths inputs = compileIn(folder, command);
        if (source.isCuda)
            nvcc::rememberRecipe(contentsOf(folder / objectName), {command}, inputs);
        return inputs;
    };
    return cachedBuild(key, compile, onStart) / objectName;
}

fs::path keptSource(const std::string& name, const std::string& text) {
    return cachedFiles("inline", {{name, text}}) / name;
}

} // namespace stridescope::gpu::extension
