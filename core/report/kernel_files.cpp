#include "core/report/kernel_files.h"

#include "core/base/text.h"

#include <fstream>
#include <iterator>

namespace stridescope::report {
namespace {

constexpr size_t mostHeaderBytes = 1 << 20;

struct IncludeLine {
    std::string name;
    bool isQuoted = false;
};

std::optional<IncludeLine> includeIn(std::string_view line) {
    for (const std::string_view word : {"#", "include"}) {
        line = trimmed(line);
        if (!line.starts_with(word))
            return std::nullopt;
        line.remove_prefix(word.size());
    }
    line = trimmed(line);
    const bool isQuoted = line.starts_with('"');
    const size_t end = line.find(isQuoted ? '"' : '>', 1);
    if ((!isQuoted && !line.starts_with('<')) || end == std::string_view::npos)
        return std::nullopt;
    return IncludeLine{std::string(line.substr(1, end - 1)), isQuoted};
}

} // namespace

std::optional<std::string> sourceText(const std::filesystem::path& file, const record::Origin& origin) {
    const std::filesystem::path path = std::filesystem::absolute(file).lexically_normal();
    for (const record::SourceFile& unsaved : origin.unsavedFiles) {
        if (unsaved.path == path)
            return unsaved.text;
    }
    std::error_code absent;
    std::ifstream stream(std::filesystem::is_regular_file(path, absent) ? path : "");
    std::string text{std::istreambuf_iterator<char>(stream), {}};
    if (text.starts_with("\xEF\xBB\xBF"))
        text.erase(0, 3);
    std::erase(text, '\r');
    return stream && isUtf8(text) ? std::optional(text) : std::nullopt;
}

std::optional<std::map<std::filesystem::path, std::string>> headersOf(const std::filesystem::path& file,
                                                                      const std::vector<std::filesystem::path>& folders,
                                                                      const record::Origin& origin) {
    std::map<std::filesystem::path, std::string> texts{{file, sourceText(file, origin).value_or("")}};
    std::vector<std::filesystem::path> unread{file};
    size_t bytes = 0;
    while (!unread.empty() && bytes <= mostHeaderBytes) {
        const std::filesystem::path including = std::move(unread.back());
        unread.pop_back();
        for (const std::string_view line : split(texts[including], '\n')) {
            const std::optional<IncludeLine> include = includeIn(line);
            if (!include || std::filesystem::path(include->name).is_absolute())
                continue;
            std::vector<std::filesystem::path> searched = folders;
            if (include->isQuoted)
                searched.insert(searched.begin(), including.parent_path());
            for (const std::filesystem::path& folder : searched) {
                const std::filesystem::path header = (folder / include->name).lexically_normal();
                const std::optional<std::string> text = sourceText(header, origin);
                if (text && texts.emplace(header, *text).second) {
                    unread.push_back(header);
                    bytes += text->size();
                }
                if (text)
                    break;
            }
        }
    }
    texts.erase(file);
    return bytes <= mostHeaderBytes ? std::optional(texts) : std::nullopt;
}

} // namespace stridescope::report
