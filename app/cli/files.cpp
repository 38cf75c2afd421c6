#include "app/cli/files.h"

#include "core/base/error.h"
#include "core/syntax/decode.h"

#include <array>
#include <cstring>
#include <filesystem>
#include <memory>

namespace stridescope::cli {
namespace {

struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

void write(std::FILE* file, const std::string& text, std::string_view name) {
    if (!file || std::fwrite(text.data(), 1, text.size(), file) != text.size() || std::fflush(file) != 0)
        throw UsageError("cannot write {}: {}", name, std::strerror(errno));
}

} // namespace

std::string readScriptFile(const std::string& path) {
    const File opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rb"));
    std::FILE* file = path == "-" ? stdin : opened.get();
    std::string bytes;
    std::array<char, 1 << 16> chunk;
    while (file && !std::feof(file) && !std::ferror(file) && bytes.size() <= syntax::maxScriptBytes)
        bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
    if (!file || std::ferror(file))
        throw UsageError("cannot read {}: {}", path, std::strerror(errno));
    try {
        return syntax::decodeScript(std::move(bytes));
    } catch (Error& error) {
        error.message = fmt::format("cannot read {}: {}", path, error.message);
        throw;
    }
}

std::string absolutePathOf(const std::string& path) {
    std::error_code ignored;
    return path.empty() || path == "-" ? "" : std::filesystem::absolute(path, ignored).string();
}

void writeFile(const std::string& path, const std::string& text, const std::string& source) {
    if (std::error_code absent; std::filesystem::equivalent(path, source, absent))
        throw UsageError("{} is the script itself, which would be lost", path);
    write(File(std::fopen(path.c_str(), "wb")).get(), text, path);
}

void print(const std::string& text) {
    write(stdout, text, "to standard output");
}

} // namespace stridescope::cli
