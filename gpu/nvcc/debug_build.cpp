#include "gpu/nvcc/debug_build.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "gpu/nvcc/compilation.h"
#include "gpu/ptx/module.h"

namespace stridescope::gpu::nvcc {
namespace {

std::string recipeKeyOf(const std::string& buildKey) {
    return "debug recipe 1 " + buildKey;
}

bool choosesOutput(std::string_view flag) {
    return flag.starts_with("-arch=") || flag.starts_with("-code=") || flag == "-lineinfo";
}

} // namespace

void rememberRecipe(std::string_view compiled, const DebugRecipe& recipe, const Paths& inputs) {
    cachedBuild(recipeKeyOf(ptx::buildKeyOf(compiled)), [&](const std::filesystem::path& folder) {
        writeFile(folder / "command", join(recipe.command, std::string_view("\0", 1)));
        for (const auto& [name, text] : recipe.files)
            writeFile(folder / "files" / name, text);
        return inputs;
    });
}

std::string debugPtxFor(const std::string& buildKey) {
    namespace fs = std::filesystem;
    const fs::path recipe = cachedBuild(recipeKeyOf(buildKey), [](const fs::path&) -> Paths {
        throw Unsupported("its source has changed since it was built, or it was built elsewhere");
    });
    const auto compile = [&](const fs::path& folder) {
        std::error_code ignored;
        fs::copy(recipe / "files", folder, ignored);
        const std::string command = contentsOf(recipe / "command");
        std::vector<std::string> arguments;
        for (const std::string_view word : split(command, '\0')) {
            if (!choosesOutput(word))
                arguments.emplace_back(word);
        }
        arguments.erase(arguments.begin());
        arguments.insert(arguments.end(), {"-arch=sm_80", "-G", "-ptx", "-o", "debug.ptx"});
        runNvcc(folder, arguments);
        return Paths();
    };
    return contentsOf(cachedBuild("debug build " + recipe.string(), compile) / "debug.ptx");
}

} // namespace stridescope::gpu::nvcc
