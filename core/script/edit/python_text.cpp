#include "core/script/edit/python_text.h"

#include "core/base/text.h"
#include "core/script/edit/rewrite.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::edit {

using namespace syntax;

std::string statementText(const Module& module, const Node& statement) {
    SourceSpan span = statement.span;
    const bool isDefinition = statement.kind == Kind::FunctionDef || statement.kind == Kind::ClassDef;
    if (isDefinition && statement.children.size() > 2)
        span.begin = std::min(span.begin, static_cast<int>(module.source.rfind('@', statement[2].span.begin)));
    return std::string(trimmed(module.textOf(span)));
}

std::string indented(std::string_view text) {
    std::string result;
    for (const std::string_view line : split(text.substr(0, text.find_last_not_of('\n') + 1), '\n'))
        result += fmt::format("{}{}\n", line.empty() ? "" : "    ", line);
    return result;
}

} // namespace stridescope::edit
