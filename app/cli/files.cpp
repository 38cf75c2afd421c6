#include "app/cli/files.h"

#include "core/base/error.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/plan/native.h"
#include "core/record/saved_run.h"
#include "core/report/starter_script.h"
#include "core/script/syntax/decode.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <memory>

namespace stridescope::cli {
namespace {

using namespace report;

struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

/// A compiler takes any bytes in a comment, so CUDA source that is neither UTF-8 nor UTF-16 is read as Latin-1.
std::string withLatin1Converted(std::string bytes) {
    if (isUtf8(bytes) || bytes.find('\0') != std::string::npos)
        return bytes;
    std::string text;
    for (const unsigned char byte : bytes)
        appendUtf8(text, byte);
    return text;
}

} // namespace

std::string readScriptFile(const std::string& path) {
    if (record::isSavedRun(path))
        return record::readSavedRun(path).script;
    const File opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rb"));
    std::FILE* file = path == "-" ? stdin : opened.get();
    if (file && isDataFile(path))
        return starterScriptFor(path);
    std::string bytes;

    std::array<char, 1 << 16> chunk;
    while (file && !std::feof(file) && !std::ferror(file) && bytes.size() <= syntax::maxScriptBytes)
        bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
    if (!file || std::ferror(file))
        throw UsageError("cannot read {}: {}", path == "-" ? "standard input" : path, std::strerror(errno));
    if (isCudaFile(path))
        bytes = withLatin1Converted(std::move(bytes));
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

void checkIsNotSource(const std::string& path, const std::string& source) {
    if (std::error_code absent; std::filesystem::equivalent(path, source, absent))
        throw UsageError("{} is the {} itself, which would be lost", path, isDataFile(source) ? "input" : "script");
}

void writeFile(const std::string& path, const std::string& text, const std::string& source) {
    checkIsNotSource(path, source);
    OutputFile file(path);
    file.write(text);
    file.commit();
}

void print(const std::string& text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw UsageError("cannot write to standard output: {}", std::strerror(errno));
}

void holdClosedStandardStreams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) // `open` takes the lowest free number, which is this one
            open("/dev/null", stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
    }
}

} // namespace stridescope::cli
