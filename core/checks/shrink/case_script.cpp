#include "core/checks/shrink/case_script.h"

#include "core/base/text.h"
#include "core/script/edit/fallback_device.h"
#include "core/script/edit/python_text.h"
#include "core/script/edit/tensor_text.h"
#include "core/script/syntax/calls.h"
#include "core/script/syntax/parse.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace stridescope::shrink {
namespace {

using namespace edit;
using namespace record;
using namespace trials;

class CaseWriter {
public:
    explicit CaseWriter(const Case& one) : m_case(one), m_program(*one.program), m_fresh(m_program.names) {
        for (const std::string& module : m_program.facts.randomModules) {
            m_seeding += fmt::format("from {0} import seed as {1}\n{1}({2})\n", module,
                                     name("seed_" + module.substr(0, module.find('.'))),
                                     module == "random" ? m_program.seed : static_cast<uint32_t>(m_program.seed));
        }
        if (m_program.isRandom())
            m_seeding += fmt::format("torch.manual_seed({})\n", m_program.seed);
    }

    std::string name(std::string_view wanted) { return m_fresh.take(wanted); }

    std::string prelude() const {
        std::string text;
        bool followsDefinition = false;
        bool needsFolder = true;
        for (const Statement& statement : m_program.prelude) {
            const syntax::Module module = syntax::parse(statement.text + "\n");
            const syntax::Node& node = *module.statements()[0];
            if (!text.empty() && (followsDefinition || isDefinition(node)))
                text += "\n\n";
            if (needsFolder && importsNeighbour(node)) { // the reproducer may be saved anywhere
                text += fmt::format("import sys\nsys.path.insert(0, {})\n", stringLiteral(folder().string()));
                needsFolder = false;
            }
            text += statement.text + "\n";
            followsDefinition = isDefinition(node);
        }
        return text;
    }

    /// `wrap` gets the position of each operand and its expression, before that is made a leaf.
    template <class Wrap>
    std::string operands(const Wrap& wrap) const {
        std::string text = m_seeding;
        for (int i = 0; i < std::ssize(m_case.operands); ++i) {
            const TrialOperand& operand = m_case.operands[i];
            const std::string tensor = tensorText({.layout = operand.layout,
                                                   .cells = *operand.cells,
                                                   .device = deviceText(m_program.roles[i].device),
                                                   .hasOnlyElements = operand.isSparse,
                                                   .keepsSpareCells = m_program.roles[i].isPinned});
            text += fmt::format("{} = {}{}\n", m_program.roles[i].variable, operand.isAbsent ? "None" : wrap(i, tensor),
                                operand.requiresGrad ? ".requires_grad_()" : "");
        }
        return text;
    }

    std::string operands() const {
        return operands([](int, const std::string& tensor) { return tensor; });
    }

    const std::string& body() const { return m_program.script.body; }

private:
    std::filesystem::path folder() const { return std::filesystem::path(m_program.origin.path).parent_path(); }

    bool importsNeighbour(const syntax::Node& node) const {
        if (!isImport(node) || m_program.origin.path.empty())
            return false;
        return std::ranges::any_of(node.children, [&](const syntax::Node* alias) {
            const std::string& module = node.kind == syntax::Kind::ImportFrom ? node.text : alias->text;
            const std::string package = module.substr(0, module.find('.'));
            std::error_code absent;
            return std::filesystem::exists(folder() / (package + ".py"), absent) ||
                   std::filesystem::exists(folder() / package / "__init__.py", absent);
        });
    }

    const Case& m_case;
    const Program& m_program;
    FreshNames m_fresh;
    std::string m_seeding;
};

std::string resultExpression(const TrialOutput& output) {
    const std::string tensor = tensorExpression(output.name);
    if (output.kind == TrialOutput::Number)
        return fmt::format("torch.tensor({}, dtype=torch.float64)", tensor);
    return output.kind == TrialOutput::Gradient ? tensor + ".grad" : tensor;
}

std::string toleranceText(double relative, double absolute) {
    // Rounded up, since one digit is all that is written.
    return fmt::format("rtol={:.1g}, atol={:.1g}", relative * 1.2, absolute * 1.5);
}

std::string assertClose(const std::string& actual, const std::string& expected, const std::string& tolerance) {
    return fmt::format("torch.testing.assert_close({}, {}, {}, equal_nan=True)\n", actual, expected, tolerance);
}

/// One `atol` serves all elements. Where that would be too wide for the worst one, only that one is compared.
std::string assertClose(const std::string& actual, const std::string& expected, const WrongResult& wrong) {
    const closeness::Mismatch& mismatch = wrong.mismatch;
    const double magnitude = mismatch.wrong == 0 ? 0 : std::abs(wrong.expected.values[mismatch.worst].toDouble());
    const bool isTooWide = mismatch.wrong > 0 && mismatch.distance <= 2 * (wrong.absolute + wrong.relative * magnitude);
    if ((!isTooWide && std::isfinite(wrong.absolute)) || wrong.expected.isSample())
        return assertClose(actual, expected, toleranceText(wrong.relative, std::min(wrong.absolute, 1e30)));
    const std::string element = fmt::format(".reshape(-1)[{}]", mismatch.worst);
    return assertClose(actual + element, expected + element, toleranceText(0, mismatch.allowance / 1.2));
}

std::string expectedValues(const TrialOutput& expected, const std::string& name) {
    return fmt::format("{} = {}\n", name, elementsText(expected.values, expected.sizes, ""));
}

/// Whether the operands or the target put the case on a GPU.
bool usesGpu(const Program& program, const Target& target) {
    const bool isOnGpu = target.engine == Target::Sim || target.engine == Target::Cuda ||
                         (!target.device.empty() && target.device != "cpu");
    return isOnGpu || std::ranges::any_of(program.roles, [](const OperandRole& role) { return role.device != "cpu"; });
}

/// Without this it would fail for want of a GPU, fault or not, or would never reach the GPU that its target gave it.
ScriptParts withFallbackDevice(ScriptParts parts, CaseWriter& writer, const Program& program, const Target& target) {
    const std::optional<syntax::Module> whole = syntax::tryParse(parts.prelude + parts.check);
    const std::string named = whole ? gpuKindIn(*whole->body) : "";
    if (!whole || (named.empty() && !usesGpu(program, target)))
        return parts;
    const std::string ofTarget = target.device.substr(0, target.device.find(':'));
    std::string gpu = named.empty() ? "cuda" : named;
    if (!ofTarget.empty() && ofTarget != "cpu")
        gpu = ofTarget;
    const std::string device = writer.name("device");
    std::string setUp = deviceStatement(device, gpu) + "\n";
    if (usesGpu({}, target))
        setUp += fmt::format("torch.set_default_device({})\n", device);

    parts.check = applyEdits(parts.check, deviceEdits(*syntax::parse(parts.check).body, device));
    const syntax::Module prelude = syntax::parse(parts.prelude);
    std::vector<TextEdit> edits = deviceEdits(*prelude.body, device);
    const auto importsTorch = std::ranges::find_if(prelude.statements(), [](const syntax::Node* statement) {
        return isImport(*statement) && boundNames(*statement).contains("torch");
    });
    const int end = static_cast<int>(parts.prelude.size());
    const int at = importsTorch == prelude.statements().end()
                       ? end
                       : static_cast<int>(parts.prelude.find('\n', (*importsTorch)->span.end - 1)) + 1;
    edits.push_back({at, at, setUp});
    parts.prelude = applyEdits(parts.prelude, std::move(edits));
    return parts;
}

std::string strayWriteCheck(CaseWriter& writer, const Fault& fault) {
    const Program& program = *fault.example.program;
    const int written = program.operandIn(fault.failure.wrong->actual.name);
    const TrialOperand& operand = fault.example.operands[written];
    const std::string storage = writer.name("storage");
    const std::string before = writer.name("before");
    const std::string cell = fmt::format("[{}]", fault.failure.wrong->mismatch.worst);
    return fmt::format("{0} = {1}\n{2} = {0}.clone()\n", storage,
                       storageText(*operand.cells, deviceText(program.roles[written].device)), before) +
           writer.operands([&](int i, const std::string& tensor) {
               return i == written ? storage + viewText(operand.layout) : tensor;
           }) +
           writer.body() + assertClose(storage + cell, before + cell, toleranceText(0, 0));
}

/// The body of a function that makes `operands`, and returns the result that is wrong.
std::string functionBody(const CaseWriter& writer, const Fault& fault, const std::string& operands) {
    // A function that binds or reads a global finds the top level's names only if they stay global.
    bool usesGlobals = false;
    const Program& program = *fault.example.program;
    walk(*syntax::parse(program.script.prelude + program.script.body).body,
         [&](const syntax::Node& node) { usesGlobals |= node.kind == syntax::Kind::Global; });
    std::vector<std::string> variables = program.script.operands;
    variables.insert(variables.end(), program.script.results.begin(), program.script.results.end());
    const std::string declaration = usesGlobals ? "global " + join(variables, ", ") + "\n" : "";
    return indented(declaration + operands + writer.body() + "return " +
                    resultExpression(fault.failure.wrong->expected));
}

std::string contiguousCopiesCheck(CaseWriter& writer, const Fault& fault) {
    const std::string run = writer.name("run");
    const std::string layOut = writer.name("lay_out");
    const std::string operands = writer.operands([&](int i, const std::string& tensor) {
        return std::ranges::count(fault.culprits, i) > 0 ? fmt::format("{}({})", layOut, tensor) : tensor;
    });
    const std::string actual = writer.name("actual");
    const std::string expected = writer.name("expected");
    const WrongResult& wrong = *fault.failure.wrong;
    return fmt::format("def {0}({1}):\n{2}\n\n{3} = {0}(lambda t: t)\n{4} = {0}(lambda t: "
                       "t.clone(memory_format=torch.contiguous_format))\n",
                       run, layOut, functionBody(writer, fault, operands), actual, expected) +
           assertClose(actual, expected, wrong);
}

/// Does what the worker's autotuning.py does, in plain Triton.
std::string configurationText(CaseWriter& writer, int configuration) {
    constexpr std::string_view text = R"(from triton.runtime.autotuner import Autotuner

def {0}(tuner, *args, run=Autotuner.run, **kwargs):
    configs = type(tuner).prune_configs
    tuner.prune_configs = lambda named: [(configs(tuner, named) * {2})[{1}]]
    tuner.cache.clear()
    return run(tuner, *args, **kwargs)

Autotuner.run = {0}
)";
    return fmt::format(text, writer.name("run_one_configuration"), configuration, configuration + 1);
}

std::string configurationCheck(CaseWriter& writer, const Fault& fault) {
    const std::string choice = configurationText(writer, fault.example.program->configuration);
    if (!fault.failure.wrong)
        return choice + writer.operands() + writer.body();
    const std::string run = writer.name("run");
    const std::string expected = writer.name("expected");
    return fmt::format("def {0}():\n{1}\n\n{2} = {0}()\n\n", run, functionBody(writer, fault, writer.operands()),
                       expected) +
           choice + assertClose(run + "()", expected, *fault.failure.wrong);
}

std::string checkOf(CaseWriter& writer, const Fault& fault, bool mayBeOnGpu) {
    const std::optional<WrongResult>& wrong = fault.failure.wrong;
    if (fault.oracle == Oracle::OwnConfiguration)
        return configurationCheck(writer, fault);
    if (!wrong)
        return writer.operands() + writer.body();
    if (fault.failure.kind == FindingKind::StrayWrite)
        return strayWriteCheck(writer, fault);
    if (fault.oracle == Oracle::ContiguousCopies)
        return contiguousCopiesCheck(writer, fault);
    const std::string actual = resultExpression(wrong->actual);
    if (fault.oracle == Oracle::OwnCheck)
        return writer.operands() + writer.body() + assertClose(actual, resultExpression(wrong->expected), *wrong);
    const std::string expected = writer.name("expected");
    const std::string onCpu = mayBeOnGpu ? ".cpu()" : "";
    return writer.operands() + writer.body() + expectedValues(wrong->expected, expected) +
           assertClose(actual + onCpu, expected + onCpu, *wrong);
}

bool failsAlike(const std::string& script, const Run& run, const CaseFailure& wanted) {
    if (wanted.wrong)
        return failsInLastComparison(script, *run.failure);
    if (wanted.kind == FindingKind::Crash || wanted.kind == FindingKind::Timeout)
        return run.status == (wanted.kind == FindingKind::Crash ? Status::Crash : Status::Timeout);
    CaseFailure seen = wanted;
    seen.error = run.failure;
    return wanted.error && run.failure->phase == wanted.error->phase && seen.signature() == wanted.signature();
}

} // namespace

std::string ScriptParts::whole() const {
    const bool hasBlock = check.starts_with("def ") || prelude.find("\n ") != std::string::npos;
    return header + prelude + (hasBlock ? "\n\n" : "\n") + check;
}

ScriptParts caseScript(const Case& one) {
    const CaseWriter writer(one);
    return {"", writer.prelude(), writer.operands() + writer.body()};
}

ScriptParts reproducerOf(const Fault& fault) {
    CaseWriter writer(fault.example);
    const Program& program = *fault.example.program;
    const Target target = Target::parse(fault.target);
    Fault unplaced = fault; // the lines of the user's script mean nothing here
    unplaced.failure.line = 0;
    ScriptParts parts{commentOf(unplaced.sentence() + "."), writer.prelude(),
                      checkOf(writer, fault, usesGpu(program, target))};
    return withFallbackDevice(std::move(parts), writer, program, target);
}

std::string toleranceArguments(const Values& expected) {
    closeness::Tolerance tolerance(expected.dtype, expected.dtype);
    return toleranceText(2 * tolerance.relative(), tolerance.fit(expected).absoluteFor(expected));
}

ScriptParts regressionOf(const Case& one, const std::vector<TrialOutput>& results) {
    CaseWriter writer(one);
    ScriptParts parts = caseScript(one);
    const std::string expected = writer.name("expected");
    const std::string onCpu = usesGpu(*one.program, {}) ? ".cpu()" : "";
    for (const TrialOutput& result : results)
        parts.check += expectedValues(result, expected) +
                       assertClose(resultExpression(result) + onCpu, expected, toleranceArguments(result.values));
    return withFallbackDevice(std::move(parts), writer, *one.program, {});
}

bool failsInLastComparison(const std::string& script, const Failure& failure) {
    SourceSpan last;
    walk(*syntax::parse(script).body, [&](const syntax::Node& node) {
        if (node.kind == syntax::Kind::Call && dottedName(node[0]) == "torch.testing.assert_close" &&
            node.span.begin > last.begin)
            last = node.span;
    });
    return failure.type == "AssertionError" && failure.span.line >= last.line && failure.span.line <= last.endLine;
}

Verification verify(const std::string& script, const Fault& fault, TrialRunner& runner) {
    const CaseFailure& wanted = fault.failure;
    const bool onlyHasFinding = !wanted.wrong && !wanted.error;
    const Run run = runner.runInNewProcess({.script = script,
                                            .seed = fault.example.program->seed,
                                            .recording = onlyHasFinding && wanted.kind == FindingKind::MutatedGradient
                                                             ? Recording::Values
                                                             : Recording::Outcome,
                                            .origin = fault.example.program->origin,
                                            .checksAccessesOnly = fault.example.program->script.checksAccessesOnly});
    const std::string where = "in a new process on " + runner.description();
    // An operand of a trial has spare cells after its end, and the same access leaves a reproducer's storage.
    const bool hasFinding = std::ranges::any_of(run.findings, [&](const Finding& each) {
        return each.kind == wanted.kind ||
               (wanted.kind == FindingKind::GapAccess && each.kind == FindingKind::OutOfBounds);
    });
    if (onlyHasFinding && hasFinding)
        return {true, "it gives that finding " + where};
    if (!run.failure)
        return {false, "it ends well " + where};
    if (failsAlike(script, run, wanted))
        return {true, "it fails " + where};
    return {false,
            fmt::format("{} it fails for another reason, with {}: {}", where, run.failure->type, run.failure->message)};
}

} // namespace stridescope::shrink
