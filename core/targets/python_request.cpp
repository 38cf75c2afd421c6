#include "core/targets/python_request.h"

#include "core/base/error.h"
#include "core/script/syntax/implied_imports.h"
#include "core/script/syntax/paste.h"
#include "core/script/syntax/plain_python.h"

namespace stridescope::targets {

using namespace record;
using namespace syntax;

std::vector<Finding> addPythonPart(protocol::RunRequest& message, const Target& target, const RunOptions& options) {
    protocol::PythonPart& part = message.python;
    part = {message.request.script, {}, target.device, target.makesInputsDense, options.limit.count(), options.isShown};
    part.simulatedGpu = target.simulatedGpu;
    part.compiles = target.compiles;
    part.floatType = target.floatType;
    try {
        syntax::Script script = syntax::readScript(message.request.script);
        if (!script.notes.empty() || script.module.source != part.source)
            part.source = plainPython(script.module);
        part.echoedLines.assign(script.echoedLines.begin(), script.echoedLines.end());
        std::set<std::string> known = syntax::boundNames(*script.module.body);
        syntax::walk(*script.module.body, [&](const syntax::Node& node) {
            for (const syntax::ImpliedImport& implied : syntax::impliedImports) {
                if (!node.is(syntax::Kind::Name, implied.name) || !known.emplace(implied.name).second)
                    continue;
                part.impliedImports.emplace_back(implied.statement);
                script.notes.push_back({FindingKind::Paste, Severity::Note,
                                        fmt::format("assumed `{}`", implied.statement), node.span.line});
            }
        });
        return std::move(script.notes);
    } catch (const Unsupported& error) {
        part.refusal = error.message;
        return {};
    } catch (const Error&) {
        return {}; // that Python may know newer syntax, and has the last word
    }
}

} // namespace stridescope::targets
