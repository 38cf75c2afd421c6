#include "gpu/nvcc/compilation.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "gpu/nvcc/diagnostics.h"
#include "gpu/nvcc/toolkit.h"
#include "gpu/ptx/module.h"

#include <algorithm>
#include <atomic>
#include <set>

namespace stridescope::gpu::nvcc {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> languageFlags() {
    return {toolkit().major >= 12 ? "-std=c++20" : "-std=c++17", "-w", "--expt-relaxed-constexpr", "--extended-lambda"};
}

/// The options as a response file of the host compiler, which preprocesses for nvcc. nvcc's own -I and -D would split
/// a value at its commas.
std::string preprocessorOptions(const BuildOptions& options) {
    std::string text;
    const auto add = [&text](const std::string& option) {
        for (const char each : option) {
            if (!std::isalnum(static_cast<unsigned char>(each)))
                text += '\\';
            text += each;
        }
        text += '\n';
    };
    for (const std::string& folder : options.includes)
        add("-I" + fs::absolute(folder).string());
    for (const std::string& folder : options.libraryIncludes)
        add("-idirafter" + fs::absolute(folder).string());
    for (const std::string& macro : options.defines)
        add("-D" + macro);
    return text;
}

bool liesIn(const fs::path& file, const fs::path& folder) {
    return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
}

bool isInstalledHeader(const fs::path& file) {
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(file, ignored);
    const fs::path& root = toolkit().root;
    const Paths folders{root / "include", root / "targets", "/usr/include", "/usr/lib", "/usr/local/include"};
    return std::any_of(folders.begin(), folders.end(), [&](const fs::path& folder) {
        return liesIn(real, folder) || liesIn(file.lexically_normal(), folder);
    });
}

} // namespace

Paths dependenciesIn(const std::string& rule) {
    std::set<fs::path> files;
    std::string name;
    const auto endName = [&] {
        std::error_code ignored;
        if (name.starts_with('/') && !ptx::isPyTorchHeader(name) && fs::is_regular_file(name, ignored) &&
            !isInstalledHeader(name))
            files.emplace(name);
        name.clear();
    };
    for (size_t i = 0; i < rule.size(); ++i) {
        const std::string_view pair = std::string_view(rule).substr(i, 2);
        if (pair == "\\ " || pair == "\\#" || pair == "$$")
            name += rule[++i];
        else if (pair == "\\\n" || std::isspace(static_cast<unsigned char>(rule[i])))
            endName();
        else
            name += rule[i];
    }
    endName();
    return {files.begin(), files.end()};
}

Compilation::Compilation(const fs::path& folder, const BuildOptions& options, const std::vector<std::string>& arguments)
    : m_folder(folder) {
    static std::atomic<int> count = 0;
    const int number = ++count;
    m_dependencies = fmt::format("dependencies{}", number);
    const std::string responseFile = fmt::format("options{}", number);
    writeFile(folder / responseFile, preprocessorOptions(options));

    // Its messages are read, so they must be in English.
    std::vector<std::string> command{"env", "LC_ALL=C", toolkit().nvcc.string()};
    const std::vector<std::string> flags = languageFlags();
    command.insert(command.end(), flags.begin(), flags.end());
    command.insert(command.end(), {"-Xcompiler", "@" + responseFile, "-MMD", "-MF", m_dependencies});
    command.insert(command.end(), arguments.begin(), arguments.end());
    m_process = std::make_unique<targets::ChildProcess>(command, targets::ChildProcess::OutputKept, folder.string());
}

Compilation::~Compilation() {
    m_process->wait(); // killed, it would leave its own children and temporary files behind
}

Paths Compilation::finish() {
    if (m_process->wait() != 0 || m_process->startError() != 0)
        throwFirstError(m_process->keptOutput());
    Paths inputs = dependenciesIn(contentsOf(m_folder / m_dependencies));
    std::erase_if(inputs, [this](const fs::path& input) { return liesIn(input, m_folder); });
    return inputs;
}

void runNvcc(const fs::path& folder, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), toolkit().nvcc.string());
    targets::ChildProcess process(arguments, targets::ChildProcess::OutputKept, folder.string());
    if (process.wait() != 0 || process.startError() != 0)
        throw Unsupported("nvcc failed: {}", trimmed(process.keptOutput()).substr(0, 500));
}

std::string includeLine(const fs::path& file) {
    const std::string path = fs::absolute(file).string();
    if (path.find_first_of("\"\\\n") != std::string::npos)
        throw Unsupported("nvcc cannot compile {}, since its path has a quote, a backslash or a line break", path);
    return fmt::format("#include \"{}\"\n", path);
}

std::string cacheKeyOf(const BuildOptions& options) {
    std::string key =
        fmt::format("{}\n{}\n{}\n", toolkit().identity, join(languageFlags(), " "), preprocessorOptions(options));
    // A library's headers are too many to read each time, and installing another version makes their folder anew.
    std::error_code ignored;
    for (const std::string& folder : options.libraryIncludes)
        key += fmt::format("{}\n", fs::last_write_time(folder, ignored).time_since_epoch().count());
    return key;
}

fs::path compiled(const std::string& wrapper, const BuildOptions& options, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "wrapper.cu");
    return cachedBuild(cacheKeyOf(options) + join(arguments, "\n") + "\n" + wrapper, [&](const fs::path& folder) {
        writeFile(folder / "wrapper.cu", wrapper);
        return Compilation(folder, options, arguments).finish();
    });
}

DebugRecipe recipeFor(const std::string& wrapper, const BuildOptions& options, const std::vector<std::string>& flags) {
    std::vector<std::string> command = languageFlags();
    command.insert(command.begin(), toolkit().nvcc.string());
    command.insert(command.end(), flags.begin(), flags.end());
    command.insert(command.end(), {"-Xcompiler", "@options", "wrapper.cu"});
    return {command, {{"wrapper.cu", wrapper}, {"options", preprocessorOptions(options)}}};
}

bool isUsersFile(const fs::path& file) {
    const std::string path = file.lexically_normal().string();
    const auto has = [&path](const char* part) { return path.find(part) != std::string::npos; };
    const bool isInCache = has("/stridescope/kernels/") || has("/stridescope-kernels-");
    const bool isOurs = (isInCache && !has("/unsaved/") && !has("/inline/")) || has("/tmpxft_");
    return file.is_absolute() && !isOurs && !ptx::isPyTorchHeader(path) && !isInstalledHeader(file);
}

} // namespace stridescope::gpu::nvcc
