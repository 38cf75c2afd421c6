#include "core/checks/inspect/verdict.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/script/syntax/paste.h"

#include <fmt/core.h>

#include <array>

namespace stridescope::inspect {
namespace {

using namespace record;
using syntax::Kind;

/// By the names that pytest and unittest collect, which exist only as text.
bool isTest(const syntax::Node& statement) {
    if (statement.kind == Kind::Async)
        return isTest(statement[0]);
    if (statement.kind == Kind::FunctionDef)
        return statement.text.starts_with("test");
    if (statement.kind != Kind::ClassDef)
        return false;
    const bool isCollected =
        statement.text.starts_with("Test") || std::ranges::any_of(statement[0].children, [](const syntax::Node* base) {
            return base->text.ends_with("TestCase");
        });
    return isCollected &&
           std::ranges::any_of(statement[1].children, [](const syntax::Node* member) { return isTest(*member); });
}

std::vector<std::string> uncalledTestsIn(const syntax::Module& module) {
    bool startsARunner = false;
    walk(*module.body, [&](const syntax::Node& node) {
        const std::string callee = node.kind == Kind::Call ? dottedName(node[0]) : "";
        startsARunner |= callee == "unittest.main" || callee == "pytest.main" || callee == "run_tests";
    });
    const std::set<std::string> mentioned = mentionedNames(*module.body);
    std::vector<std::string> names;
    for (const syntax::Node* statement : module.statements()) {
        const std::string& name = statement->kind == Kind::Async ? (*statement)[0].text : statement->text;
        if (!startsARunner && isTest(*statement) && !mentioned.contains(name))
            names.push_back(name);
    }
    return names;
}

} // namespace

std::string_view verdictName(Verdict verdict) {
    return std::array{"clean", "inconclusive", "unsupported", "fault"}[static_cast<size_t>(verdict)];
}

void Conclusion::addUnchecked(std::string clause) {
    raiseTo(Verdict::Inconclusive);
    if (std::ranges::find(unchecked, clause) == unchecked.end())
        unchecked.push_back(std::move(clause));
}

void Conclusion::merge(const Conclusion& other) {
    raiseTo(other.verdict);
    for (const std::string& clause : other.unchecked)
        addUnchecked(clause);
}

std::string Conclusion::sentence() const {
    if (unchecked.empty())
        return {};
    return fmt::format("{}: {}.", verdict == Verdict::Inconclusive ? "Inconclusive" : "Not checked",
                       join(unchecked, "; "));
}

Conclusion conclusionOf(const Run& run, const std::string& script) {
    if (run.status == Status::Unsupported)
        return {Verdict::Unsupported};
    Conclusion conclusion{run.isClean() ? Verdict::Clean : Verdict::Fault};
    for (const Finding& finding : run.findings) {
        // A limit on what is recorded is only a note.
        if (finding.kind == FindingKind::Limit && finding.severity == Severity::Warning)
            conclusion.addUnchecked(finding.message);
    }
    if (run.audit) {
        for (const std::string& clause : run.audit->unchecked)
            conclusion.addUnchecked(clause);
        if (run.audit->calls == 0 && !run.failure)
            conclusion.addUnchecked("the script makes no call that could be audited");
    }
    if (run.failure)
        return conclusion;
    if (!run.isWholeProgram)
        noteUncalledTests(conclusion, script);
    else if (run.steps.empty() && conclusion.verdict == Verdict::Clean)
        conclusion.addUnchecked("the program launched no kernel");
    return conclusion;
}

void noteUncalledTests(Conclusion& conclusion, const std::string& script) {
    if (script.find("def test") == std::string::npos) // which spares most scripts a second parse
        return;
    try {
        const std::vector<std::string> tests = uncalledTestsIn(syntax::readScript(script).module);
        if (!tests.empty())
            conclusion.addUnchecked(fmt::format("nothing calls {}, so {} not run", briefList(tests),
                                                tests.size() == 1 ? "that test was" : "those tests were"));
    } catch (const Error&) {
        // The run itself reports a syntax error.
    }
}

} // namespace stridescope::inspect
