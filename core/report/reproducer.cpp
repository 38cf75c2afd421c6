#include "core/report/reproducer.h"

#include "core/base/error.h"
#include "core/checks/shrink/cuts.h"
#include "core/report/bug_report.h"
#include "core/report/cpp_program.h"
#include "core/report/kernel_sources.h"
#include "core/report/numpy_script.h"
#include "core/report/pytorch_script.h"
#include "core/script/edit/python_text.h"

#include <fmt/core.h>

namespace stridescope::report {
namespace {

using namespace edit;
using namespace record;
using namespace shrink;
using namespace trials;

Verification verifyClean(const std::string& script, const Request& request, TrialRunner& runner) {
    const Run run = runner.runInNewProcess(
        {.script = script, .seed = request.seed, .recording = Recording::Outcome, .origin = request.origin});
    if (run.failure)
        return {false, fmt::format("on {} it ends with {}: {}", runner.target().text, run.failure->type,
                                   run.failure->message)};
    return {true, fmt::format("it runs in a new process on {}, where the script shows no fault", runner.description())};
}

Verification verifyScript(const std::string& script, const Reproduction& reproduction) {
    return reproduction.fault ? verify(script, *reproduction.fault, *reproduction.subject)
                              : verifyClean(script, reproduction.request, *reproduction.subject);
}

/// It tells which files hold the script's kernels. Empty if it can have none, or may not come to an end.
Run runWithLaunches(const Reproduction& reproduction) {
    const bool mayHaveKernels =
        reproduction.request.origin.allowsNative || reproduction.subject->target().engine == Target::Torch;
    const std::optional<Fault>& fault = reproduction.fault;
    if (!mayHaveKernels || !fault || !(fault->failure.finding || fault->failure.wrong))
        return {};
    Request traced = reproduction.request;
    traced.recording = Recording::Trace;
    return reproduction.subject->run(traced);
}

/// A script that raises, or has no fault, needs no check of ours, so it keeps the user's own text and comments.
Exported asPyTorch(const Reproduction& reproduction) {
    const bool keepsText = reproduction.isAsWritten && (!reproduction.fault || !reproduction.fault->failure.wrong);
    std::string text = keepsText ? exportPyTorch(reproduction.request, reproduction.subject->run(reproduction.request))
                                 : reproducerOf(*reproduction.fault).whole();
    text = withKernelSources(text, reproduction.request.origin, runWithLaunches(reproduction));
    const Verification verification = verifyScript(text, reproduction);
    return {std::move(text), verification};
}

/// The results that do not change with the seed.
std::vector<TrialOutput> steadyResults(const Case& one, TrialRunner& runner) {
    const std::vector<TrialResult> results =
        runner.tryAll(*one.program, {runner.pack(one.operands, 1), runner.pack(one.operands, 2)});
    std::vector<TrialOutput> outputs = outputsOf(results[0]);
    const std::vector<TrialOutput> others = outputsOf(results[1]);
    std::erase_if(outputs, [&](const TrialOutput& output) {
        const TrialOutput* other = findOutput(others, output.kind, output.name);
        return output.kind == TrialOutput::Storage || output.values.size() > maxInlineValues || !other ||
               other->values != output.values;
    });
    return outputs;
}

Exported asPytest(const Reproduction& reproduction) {
    const Case natural = withoutOurGradients(reproduction.example);
    const ScriptParts parts = reproduction.fault ? reproducerOf(*reproduction.fault)
                                                 : regressionOf(natural, steadyResults(natural, *reproduction.subject));
    const std::string name =
        FreshNames(reproduction.example.program->names)
            .take("test_" +
                  (reproduction.fault ? "no " + std::string(kindName(reproduction.fault->failure.kind)) : "results"));
    std::string body = parts.check;
    if (const size_t gap = body.find("\n\n\n"); body.starts_with("def ") && gap != std::string::npos)
        body.erase(gap, 1);
    std::string text = fmt::format("{}\n\ndef {}():\n{}", parts.prelude, name,
                                   indented(parts.header + (body.empty() ? "pass" : body)));
    text = withKernelSources(text, reproduction.request.origin, runWithLaunches(reproduction));
    const Verification verification = verifyScript(fmt::format("{}\n{}()\n", text, name), reproduction);
    return {std::move(text), verification, "test_reproducer.py"};
}

} // namespace

Exported exportAs(ExportForm form, const Reproduction& reproduction) {
    switch (form) {
    case ExportForm::NumPy: return exportNumPy(reproduction);
    case ExportForm::Pytest: return asPytest(reproduction);
    case ExportForm::Cpp: return exportCpp(reproduction);
    case ExportForm::Report: return exportBugReport(reproduction);
    default: return asPyTorch(reproduction);
    }
}

Exported exportScript(ExportForm form, const Request& request, TrialRunner& first, TrialRunner* second) {
    std::optional<Reproduction> reproduction;
    try {
        reproduction = reproductionOf(request, first, second);
    } catch (const Error& error) {
        if (form != ExportForm::PyTorch || error.kind == ErrorKind::Syntax)
            throw;
        return {withKernelSources(exportPyTorch(request, first.run(request)), request.origin),
                {false, "it could not be run: " + error.message}};
    }
    return exportAs(form, *reproduction);
}

std::string verificationSentence(const Verification& verification) {
    const std::string remark = verification.remark.substr(0, verification.remark.find('\n'));
    return fmt::format("{}: {}.", verification.isVerified ? "Verified" : "Not verified",
                       remark.substr(0, remark.find_last_not_of('.') + 1));
}

} // namespace stridescope::report
