#include "core/report/kernel_sources.h"

#include "core/base/text.h"
#include "core/report/kernel_files.h"
#include "core/script/edit/fresh_names.h"
#include "core/script/edit/literals.h"
#include "core/script/edit/text_edit.h"
#include "core/script/syntax/calls.h"
#include "core/script/syntax/parse.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace stridescope::report {
namespace {

using syntax::Kind;
using syntax::Node;

/// Its first line stays the first, so that findings keep their line numbers.
std::string blockLiteral(const std::string& text) {
    std::string literal = "\"\"\"\\\n";
    for (size_t i = 0; i < text.size(); ++i) {
        const bool couldEndIt = text[i] == '"' && (i + 1 == text.size() || text[i + 1] == '"');
        if (text[i] == '\\' || couldEndIt)
            literal += '\\';
        literal += text[i];
    }
    return literal + "\"\"\"";
}

/// How the script spells `stridescope.kernel`, by its imports.
std::set<std::string> namesOfKernelFunction(const syntax::Module& module) {
    std::set<std::string> names{"stridescope.kernel"};
    walk(*module.body, [&](const Node& node) {
        const bool isFromUs = node.kind == Kind::ImportFrom && node.text == "stridescope";
        if (node.kind != Kind::Import && !isFromUs)
            return;
        for (const Node* alias : node.children) {
            const bool isRenamed = !alias->children.empty() && alias->children[0];
            const std::string& bound = isRenamed ? (*alias)[0].text : alias->text;
            if (alias->text == (isFromUs ? "kernel" : "stridescope"))
                names.insert(isFromUs ? bound : bound + ".kernel");
        }
    });
    return names;
}

/// The folders of an `include=` that is a string or a list of them; nothing if it is computed.
std::optional<std::vector<std::string>> literalFolders(const Node* include) {
    if (!include)
        return std::nullopt;
    if (include->kind == Kind::String)
        return std::vector{include->text};
    if (include->kind != Kind::List && include->kind != Kind::Tuple)
        return std::nullopt;
    std::vector<std::string> folders;
    for (const Node* item : include->children) {
        if (item->kind != Kind::String)
            return std::nullopt;
        folders.push_back(item->text);
    }
    return folders;
}

class SourceCarrier {
public:
    SourceCarrier(const syntax::Module& module, const record::Origin& origin) : m_origin(origin), m_fresh(module) {}

    /// `definitionsAt` is where in the script the texts go.
    void carryFilesOf(const Node& call, int definitionsAt) {
        const Node* file = argumentOf(call, 0, "file");
        if (!file || file->kind != Kind::String)
            return;
        const std::filesystem::path path = besideScript(file->text);
        if (argumentOf(call, 4, "source")) {
            m_carried.insert(path);
            return;
        }
        const std::optional<std::string> text = sourceText(path, m_origin);
        if (!text)
            return;
        m_definitionsAt = definitionsAt;
        const std::string source = variableFor(path, *text);
        const int end = call.children.back()->span.end;
        edits.push_back({end, end, ", source=" + source + headersArgument(call, path)});
    }

    /// A comment with each file that has a launched kernel, or a line of one, and that the script does not hold.
    std::string listingFor(const record::Run& run) {
        std::string listing;
        for (const record::Step& step : run.steps) {
            if (!step.kernel || step.kernel->path.empty() || !m_listedKernels.insert(step.kernel->path).second)
                continue;
            const std::filesystem::path path = std::filesystem::absolute(step.kernel->path).lexically_normal();
            if (m_carried.contains(path) || path == besideScript(std::filesystem::path(m_origin.path).filename()))
                continue;
            listing += listingOf(path, sourceText(path, m_origin).value_or(""));
            for (const auto& [header, text] : headersOf(path, {}, m_origin).value_or(Texts()))
                listing += listingOf(header, text);
        }
        return listing;
    }

    std::vector<edit::TextEdit> edits;

private:
    using Texts = std::map<std::filesystem::path, std::string>;

    std::filesystem::path besideScript(const std::filesystem::path& file) const {
        return std::filesystem::absolute(std::filesystem::path(m_origin.path).parent_path() / "." / file)
            .lexically_normal();
    }

    std::string variableFor(const std::filesystem::path& path, const std::string& text) {
        std::string& variable = m_variables[path];
        if (variable.empty()) {
            variable = m_fresh.take(path.stem().string() + "_source");
            m_carried.insert(path);
            edits.push_back({m_definitionsAt, m_definitionsAt, fmt::format("{} = {}\n", variable, blockLiteral(text))});
        }
        return variable;
    }

    /// Folders with an absolute path hold installed libraries, which stay where they are.
    std::string headersArgument(const Node& call, const std::filesystem::path& file) {
        const Node* include = argumentOf(call, 2, "include");
        const std::vector<std::string> named = literalFolders(include).value_or(std::vector<std::string>());
        std::vector<std::filesystem::path> folders;
        for (const std::string& folder : named) {
            if (!folder.starts_with('/'))
                folders.push_back(besideScript(folder));
        }
        const std::optional<Texts> headers = headersOf(file, folders, m_origin);
        if (!headers) {
            edits.push_back({m_definitionsAt, m_definitionsAt,
                             edit::commentOf(fmt::format("The headers of {} are too large to be carried here.",
                                                         file.filename().string()))});
            return {};
        }
        std::vector<std::string> entries;
        for (const auto& [header, text] : *headers) {
            entries.push_back(fmt::format("{}: {}",
                                          edit::stringLiteral(header.lexically_relative(besideScript("")).string()),
                                          variableFor(header, text.empty() ? "\n" : text)));
        }
        if (include)
            dropUnusedFolders(*include, named, *headers);
        return entries.empty() ? "" : fmt::format(", headers={{{}}}", join(entries, ", "));
    }

    /// A folder that gives no header would be missing wherever the export runs.
    void dropUnusedFolders(const Node& include, const std::vector<std::string>& named, const Texts& headers) {
        std::vector<std::string> kept;
        for (const std::string& folder : named) {
            const std::string start = (besideScript(folder) / "").string();
            const auto liesInside = [&](const auto& header) { return header.first.string().starts_with(start); };
            if (folder.starts_with('/') || std::ranges::any_of(headers, liesInside))
                kept.push_back(edit::stringLiteral(folder));
        }
        if (kept.size() < named.size())
            edits.push_back({include.span.begin, include.span.end, fmt::format("[{}]", join(kept, ", "))});
    }

    std::string listingOf(const std::filesystem::path& path, const std::string& text) {
        if (text.empty() || !m_carried.insert(path).second)
            return {};
        const std::string name = path.lexically_relative(besideScript("")).string();
        std::string listing = "\n" + edit::commentOf(fmt::format("This script needs the file {}:", name)) + "#\n";
        for (const std::string_view line :
             split(std::string_view(text).substr(0, text.find_last_not_of('\n') + 1), '\n'))
            listing += line.empty() ? "#\n" : fmt::format("# {}\n", line);
        std::erase(listing, '\r');
        std::erase(listing, '\0');
        return listing;
    }

    const record::Origin& m_origin;
    edit::FreshNames m_fresh;
    std::map<std::filesystem::path, std::string> m_variables;
    std::set<std::filesystem::path> m_carried;
    std::set<std::string> m_listedKernels;
    int m_definitionsAt = 0;
};

} // namespace

std::string withKernelSources(const std::string& script, const record::Origin& origin, const record::Run& run) {
    const std::optional<syntax::Module> module = syntax::tryParse(script);
    if (!module)
        return script;
    const std::set<std::string> callees = namesOfKernelFunction(*module);
    SourceCarrier carrier(*module, origin);
    size_t definitionsAt = 0; // after the imports that come before the first kernel
    for (const Node* statement : module->statements()) {
        walk(*statement, [&](const Node& call) {
            if (call.kind == Kind::Call && callees.contains(dottedName(call[0])))
                carrier.carryFilesOf(call, static_cast<int>(definitionsAt));
        });
        if (isImport(*statement) && carrier.edits.empty())
            definitionsAt = script.find('\n', statement->span.end - 1) + 1;
    }
    return edit::applyEdits(script, carrier.edits) + carrier.listingFor(run);
}

} // namespace stridescope::report
