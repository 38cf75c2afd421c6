#include "core/report/json_documents.h"

#include "core/checks/compare/comparison_text.h"
#include "core/checks/compare/layer_errors.h"
#include "core/checks/inspect/spoiling_write.h"
#include "core/layout/numpy_layout.h"
#include "core/report/audit_report.h"
#include "core/report/command_report.h"
#include "core/report/json_text.h"

#include <fmt/core.h>

#include <cmath>

namespace stridescope::report {
namespace {

using namespace bench;
using namespace compare;
using namespace gradcheck;
using namespace inspect;
using namespace record;
using namespace targets;
using namespace trials;

/// JSON has no NaN or infinity, so those are the strings "nan", "inf" and "-inf".
Json toJson(const Scalar& number) {
    if (number.isFloating())
        return std::isfinite(number.toDouble()) ? Json(number.toDouble()) : Json(number.text());
    return number.category() == DTypeCategory::Bool ? Json(number.toBool()) : Json(number.toInt());
}

Json toJson(const Dims& dims) {
    return dims;
}

Json toJson(const std::string& text) {
    return text;
}

template <class... Kinds>
Json toJson(const std::variant<Kinds...>& value) {
    return std::visit([](const auto& held) { return toJson(held); }, value);
}

Json toJson(const TensorInfo& tensor) {
    Json json{{"dtype", dtypeName(tensor.dtype)}, {"sizes", tensor.layout.sizes},
              {"strides", tensor.layout.strides}, {"offset", tensor.layout.offset},
              {"storage", tensor.storage},        {"requires_grad", tensor.requiresGrad}};
    if (tensor.arrayFlags) {
        json["library"] = "numpy";
        json["byte_strides"] = tensor.byteStrides();
        json["flags"] = {{"c_contiguous", tensor.layout.isContiguous()},
                         {"f_contiguous", numpy::isFortranContiguous(tensor.layout)},
                         {"owndata", tensor.arrayFlags->ownsData},
                         {"writeable", tensor.arrayFlags->isWriteable}};
    }
    return json;
}

Json toJson(const TensorSnapshot& tensor) {
    Json json = toJson(static_cast<const TensorInfo&>(tensor));
    json["device"] = tensor.device;
    json["storage_size"] = tensor.storageCells;
    if (!tensor.standsFor.empty())
        json["stands_for"] = tensor.standsFor;
    Json& values = json["values"] = tensor.values ? Json::array() : Json();
    for (int64_t i = 0; tensor.values && i < tensor.values->size(); ++i)
        values.push_back(toJson((*tensor.values)[i]));
    return json;
}

Json toJson(const BackendCall& call) {
    Json json{{"kind", call.kind}};
    for (const auto& [name, value] : call.arguments)
        json[name] = toJson(value);
    return json;
}

Json toJson(const Finding& finding) {
    Json json{{"kind", kindName(finding.kind)},
              {"severity", severityName(finding.severity)},
              {"line", finding.line},
              {"message", finding.message}};
    if (!finding.id.empty())
        json.update({{"id", finding.id}, {"in_baseline", finding.isKnown}});
    if (!finding.file.empty())
        json.update({{"file", finding.file}, {"file_line", finding.fileLine}});
    if (!finding.op.empty())
        json.update({{"module", finding.module}, {"op", finding.op}});
    return json;
}

Json toJson(const LayerError& layer) {
    return {{"module", layer.module},
            {"op", layer.op},
            {"phase", phaseName(layer.isBackward ? Phase::Backward : Phase::Forward)},
            {"error", toJson(Scalar(layer.error))}};
}

Json toJson(const SourceSpan& span) {
    return {{"line", span.line}, {"column", span.column}};
}

template <class T>
Json listOf(const std::vector<T>& items) {
    Json list = Json::array();
    for (const T& item : items)
        list.push_back(toJson(item));
    return list;
}

Json stepNumber(int step) {
    return step < 0 ? Json() : Json(step);
}

template <class Info>
Json operandsJson(const std::vector<Info>& tensors) {
    Json list = Json::array();
    for (const TensorInfo& tensor : tensors) {
        Json& entry = list.emplace_back(toJson(tensor));
        if (!tensor.name.empty())
            entry["name"] = tensor.name;
    }
    return list;
}

Json stepJson(const Run& run, const Step& step) {
    Json json{{"line", step.span.line},
              {"op", step.op},
              {"module", step.module},
              {"phase", phaseName(step.phase)},
              {"parent", stepNumber(step.parent)},
              {"inputs", operandsJson(step.inputs)},
              {"outputs", operandsJson(step.outputs)},
              {"calls", listOf(step.calls)}};
    if (step.file > 0)
        json.update({{"file", run.files[step.file - 1].path}, {"file_line", step.fileLine}});
    if (!step.fallback.empty())
        json["fallback"] = step.fallback;
    if (!step.node.empty()) {
        json["node"] = step.node;
        json["forward_step"] = stepNumber(step.forwardStep);
    }
    return json;
}

Json outcomeOf(const Run& run) {
    Json error;
    if (const std::optional<Failure>& failure = run.failure) {
        std::vector<SourceSpan> frames(failure->callers.rbegin(), failure->callers.rend());
        frames.push_back(failure->span);
        error = {{"type", failure->type},
                 {"line", failure->outermost().line},
                 {"column", failure->outermost().column},
                 {"message", failure->message},
                 {"hint", inspect::hintOf(run)},
                 {"frames", listOf(frames)},
                 {"step", stepNumber(failure->step)}};
        if (failure->file > 0)
            error.update({{"file", run.files[failure->file - 1].path}, {"file_line", failure->fileLine}});
        if (!failure->traceback.empty())
            error["traceback"] = failure->traceback;
    }
    return {{"status", statusName(run.status)}, {"error", error}};
}

Json differenceJson(const Difference& difference, const Comparison& comparison, const Side& left, const Side& right) {
    const TraceRow row = difference.row < 0 ? TraceRow() : comparison.rows[difference.row];
    Finding finding = static_cast<const Finding&>(difference);
    if (finding.op.empty() && row.left >= 0)
        left.run.placeFinding(finding, row.left);
    else if (finding.op.empty() && row.right >= 0)
        right.run.placeFinding(finding, row.right);
    Json json = toJson(finding);
    json["name"] = difference.name.empty() ? Json() : Json(difference.name);
    json["targets"] = {left.target.text, right.target.text};
    json["steps"] = {stepNumber(row.left), stepNumber(row.right)};
    if (const std::optional<ValueDifference>& values = difference.values) {
        const auto number = [](std::optional<double> value) { return value ? toJson(Scalar(*value)) : Json(); };
        Json wrong = Json::array();
        for (const auto& [which, side] : {std::pair{WrongSide::Left, &left}, {WrongSide::Right, &right}}) {
            if (values->wrongSide == which || values->wrongSide == WrongSide::Both)
                wrong.push_back(side->target.text);
        }
        json.update({{"verdict", values->isRounding() ? "rounding" : "not rounding"},
                     {"wrong", wrong},
                     {"count", values->count},
                     {"beyond_rounding", values->beyondRounding},
                     {"worst",
                      {{"index", values->worst},
                       {"left", toJson(values->left)},
                       {"right", toJson(values->right)},
                       {"float64", number(values->reference)},
                       {"absolute", number(values->absolute)},
                       {"relative", number(values->relative)},
                       {"ulps", number(values->ulps)}}}});
    }
    return json;
}

/// Of several comparisons, the last in this order speaks for all.
enum class CompareResult { Agree, Rounding, Undecided, Differ };

CompareResult compareResultOf(const Comparison& comparison) {
    const Difference* first = comparison.decisive();
    if (first && first->severity == Severity::Error)
        return CompareResult::Differ;
    if (!comparison.unchecked.empty())
        return CompareResult::Undecided;
    return first && first->values ? CompareResult::Rounding : CompareResult::Agree;
}

Json runJson(const Run& run) {
    Json json = outcomeOf(run);
    // Appending skips the search for an equal key, which would make a long list of names quadratic.
    Json::object_t tensors;
    for (const NamedTensor* each : run.tensorsAndArrays()) {
        const NamedTensor& tensor = *each;
        Json entry = toJson(static_cast<const TensorSnapshot&>(tensor));
        entry["line"] = tensor.statement.line;
        entry["grad"] = tensor.grad ? toJson(*tensor.grad) : Json();
        if (tensor.arrayFlags) {
            const NamedTensor* base = run.baseOf(tensor);
            entry["base"] = base ? Json(base->name) : Json();
        }
        tensors.emplace_back(tensor.name, std::move(entry));
    }
    json["tensors"] = std::move(tensors);
    json["scalars"] = Json::object();
    for (const NamedScalar& scalar : run.scalars)
        json["scalars"][scalar.name] = toJson(scalar.value);
    json["output"] = run.output;
    json["devices"] = run.devices;
    Json& trace = json["trace"] = Json::array();
    for (const Step& step : run.steps)
        trace.push_back(stepJson(run, step));
    json["findings"] = listOf(run.findings);
    return json;
}

} // namespace

std::string runDocument(const Run& run, const Conclusion& conclusion) {
    return finished(runJson(run), conclusion);
}

std::string auditDocument(const AuditReport& report, const Conclusion& conclusion) {
    const Run& run = report.run;
    const Audit covered = run.audit.value_or(Audit());
    Json findings = listOf(run.findings);
    for (size_t i = 0; i < report.wrongCalls.size(); ++i) {
        const audit::WrongCall& wrong = report.wrongCalls[i];
        Json layouts = Json::object();
        for (const AuditedOperand& operand : wrong.call.operands)
            layouts[operand.name] = {{"dtype", dtypeName(operand.dtype)},
                                     {"sizes", operand.layout.sizes},
                                     {"strides", operand.layout.strides},
                                     {"offset", operand.layout.offset}};
        findings[i].update({{"operands", wrong.operands}, {"layouts", layouts}, {"reproducer", Json()}});
        if (const auto own = report.reproducers.find(i); own != report.reproducers.end())
            findings[i].update({{"reproducer", own->second.script}, {"cause", own->second.shrunk.fault.sentence()}});
    }
    Json json = outcomeOf(run);
    json.update({{"findings", findings},
                 {"calls", covered.calls},
                 {"repeated", covered.repeatedCalls},
                 {"layers", listOf(covered.layers)},
                 {"output", run.output},
                 {"devices", run.devices},
                 {"seconds", run.seconds}});
    return finished(json, conclusion);
}

std::string commandDocument(const CommandOutcome& outcome, const Conclusion& conclusion) {
    Json findings = listOf(outcome.findings);
    for (size_t i = 0; i < outcome.sightings.size(); ++i) {
        const CommandOutcome::Sighting& sighting = outcome.sightings[i];
        findings[i].update({{"script", sighting.script},
                            {"test", sighting.test.empty() ? Json() : Json(sighting.test)},
                            {"count", sighting.count}});
    }
    const bool hasExited = outcome.signal.empty();
    return finished({{"exit_status", hasExited ? Json(outcome.exitStatus) : Json()},
                     {"signal", hasExited ? Json() : Json(outcome.signal)},
                     {"devices", outcome.launches > 0 ? Json::array({"the simulated GPU"}) : Json::array()},
                     {"launches", outcome.launches},
                     {"findings", findings}},
                    conclusion);
}

std::string compareDocument(const TargetSurvey& survey) {
    const std::optional<Fault>& diagnosis = survey.diagnosis;
    const std::vector<Side>& sides = survey.sides;
    const std::vector<Comparison>& comparisons = survey.withFirst;
    const size_t worst = std::ranges::max_element(comparisons, {}, compareResultOf) - comparisons.begin();
    const CompareResult result = compareResultOf(comparisons[worst]);
    const Difference* first = comparisons[worst].decisive();
    const bool isError = result == CompareResult::Differ;
    Json json{{"result", std::array{"agree", "rounding", "undecided", "differ"}[static_cast<size_t>(result)]},
              {"message", summaryOf(comparisons[worst], sides[0], sides[worst + 1]).headline},
              {"first_difference", isError || (first && first->values)
                                       ? differenceJson(*first, comparisons[worst], sides[0], sides[worst + 1])
                                       : Json()},
              {"findings", Json::array()},
              {"runs", Json::array()}};
    for (size_t i = 0; i < comparisons.size(); ++i) {
        for (const Difference& difference : comparisons[i].differences)
            json["findings"].push_back(differenceJson(difference, comparisons[i], sides[0], sides[i + 1]));
    }
    json["layers"] = listOf(layerErrorsOf(comparisons[worst].rows, sides[0].run, sides[worst + 1].run));
    if (!survey.reproducer.empty())
        json["reproducer"] = survey.reproducer;
    if (diagnosis) {
        const Json cause = json["diagnosis"] = faultJson(*diagnosis);
        json["message"] = fmt::format("{} {}.", json["message"].get<std::string>(), diagnosis->sentence());
        for (const char* field : {"operands", "read_strides"}) {
            if (cause.contains(field) && isError)
                json["first_difference"][field] = cause[field];
        }
    }
    for (size_t i = 0; i < sides.size(); ++i) {
        const Behaviour& own = survey.behaviours[i];
        json["runs"]
            .emplace_back(Json{{"target", own.target}, {"group", own.group}, {"behaviour", own.summary}})
            .update(runJson(sides[i].run));
    }
    return finished(json, survey.conclusion());
}

std::string benchDocument(const Run& run, const std::vector<LayoutCost>& costs) {
    Json json = outcomeOf(run);
    json["seconds"] = run.timing ? Json(run.timing->bestSeconds) : Json();
    json["repeats"] = run.timing ? run.timing->repeats : 0;
    json["setup"] = run.timing ? run.timing->setup : "";
    for (const LayoutCost& cost : costs)
        json["layouts"].push_back({{"name", cost.name},
                                   {"strides", cost.layout.strides},
                                   {"offset", cost.layout.offset},
                                   {"seconds", cost.timing ? Json(cost.timing->bestSeconds) : Json()},
                                   {"error", cost.timing ? Json() : Json(cost.refusal)}});
    json["devices"] = run.devices;
    return finished(json);
}

std::string bandwidthDocument(const BandwidthReport& report) {
    Json kernels = Json::array();
    for (const Bandwidth& each : report.kernels)
        kernels.push_back({{"name", each.name},
                           {"seconds", each.seconds},
                           {"bytes_per_second", each.bytesPerSecond},
                           {"share_of_copy", each.shareOfCopy}});
    return finished({{"devices", report.devices}, {"side", report.side}, {"kernels", kernels}});
}

std::string targetsDocument(const std::vector<TargetStatus>& targets) {
    Json list = Json::array();
    for (const TargetStatus& target : targets)
        list.push_back({{"name", target.name},
                        {"available", target.isAvailable},
                        {"detail", target.detail},
                        {"hint", target.hint}});
    return finished({{"targets", list}});
}

std::string gradcheckDocument(const GradcheckReport& report) {
    Json json = outcomeOf(report.outcome);
    json["output"] = report.output;
    json["dtype"] = dtypeName(report.dtype);
    Json& checks = json["checks"] = Json::array();
    for (const GradientCheck& check : report.checks) {
        Json worst;
        if (const GradientCheck::Sample* sample = check.worst())
            worst = {{"index", sample->index},
                     {"analytic", toJson(Scalar(sample->analytic))},
                     {"numeric", toJson(Scalar(sample->numeric))}};
        checks.push_back({{"input", check.input},
                          {"order", check.order},
                          {"checked", check.cellsChecked},
                          {"wrong", check.cellsWrong},
                          {"skipped", check.cellsSkipped},
                          {"rounding", dtypeName(check.rounding)},
                          {"allowance", check.allowance},
                          {"worst", worst}});
    }
    json["findings"] = listOf(report.outcome.findings);
    return finished(json, report.conclusion());
}

std::string selftestDocument(const std::vector<std::string>& devices, int64_t ops, int64_t cases, double seconds,
                             const std::vector<std::pair<std::string, std::string>>& failures) {
    Json list = Json::array();
    for (const auto& [name, message] : failures)
        list.push_back({{"case", name}, {"message", message}});
    return finished({{"status", failures.empty() ? "ok" : "error"},
                     {"devices", devices},
                     {"ops", ops},
                     {"cases", cases},
                     {"seconds", seconds},
                     {"failures", list}});
}

std::string textDocument(const std::string& field, const std::string& text) {
    return finished({{field, text}});
}

} // namespace stridescope::report
