#include "core/export/json_documents.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace stridescope {
namespace {

using Json = nlohmann::ordered_json;

constexpr int documentFormat = 1;

std::string finished(const Json& fields) {
    Json document{{"format", documentFormat}};
    document.update(fields);
    return document.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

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
    return {{"dtype", dtypeName(tensor.dtype)}, {"sizes", tensor.layout.sizes}, {"strides", tensor.layout.strides},
            {"offset", tensor.layout.offset},   {"storage", tensor.storage},    {"requires_grad", tensor.requiresGrad}};
}

Json toJson(const TensorSnapshot& tensor) {
    Json json = toJson(static_cast<const TensorInfo&>(tensor));
    json["device"] = tensor.device;
    json["storage_size"] = tensor.storageCells;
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
    return {{"kind", finding.kind},
            {"severity", severityName(finding.severity)},
            {"line", finding.line},
            {"message", finding.message}};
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

Json stepJson(const Step& step) {
    Json json{{"line", step.span.line},         {"op", step.op},
              {"phase", phaseName(step.phase)}, {"parent", stepNumber(step.parent)},
              {"inputs", listOf(step.inputs)},  {"outputs", listOf(step.outputs)},
              {"calls", listOf(step.calls)}};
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
                 {"hint", failure->hint},
                 {"frames", listOf(frames)},
                 {"step", stepNumber(failure->step)}};
    }
    return {{"status", statusName(run.status)}, {"error", error}};
}

} // namespace

std::string runDocument(const Run& run) {
    Json json = outcomeOf(run);
    // Appending skips the search for an equal key, which would make a long list of names quadratic.
    Json::object_t tensors;
    for (const NamedTensor& tensor : run.tensors) {
        Json entry = toJson(static_cast<const TensorSnapshot&>(tensor));
        entry["line"] = tensor.statement.line;
        entry["grad"] = tensor.grad ? toJson(*tensor.grad) : Json();
        tensors.emplace_back(tensor.name, std::move(entry));
    }
    json["tensors"] = std::move(tensors);
    json["scalars"] = Json::object();
    for (const NamedScalar& scalar : run.scalars)
        json["scalars"][scalar.name] = toJson(scalar.value);
    json["output"] = run.output;
    Json& trace = json["trace"] = Json::array();
    for (const Step& step : run.steps)
        trace.push_back(stepJson(step));
    json["findings"] = listOf(run.findings);
    return finished(json);
}

std::string gradcheckDocument(const GradcheckReport& report) {
    Json json = outcomeOf(report.outcome);
    json["output"] = report.output;
    Json& checks = json["checks"] = Json::array();
    for (const GradientCheck& check : report.checks) {
        const Json worst{{"index", check.worstIndex},
                         {"analytic", toJson(Scalar(check.analytic))},
                         {"numeric", toJson(Scalar(check.numeric))}};
        checks.push_back({{"input", check.input},
                          {"order", check.order},
                          {"checked", check.cellsChecked},
                          {"wrong", check.cellsWrong},
                          {"skipped", check.cellsAtKinks},
                          {"worst", check.cellsChecked > 0 ? worst : Json()}});
    }
    json["findings"] = listOf(report.outcome.findings);
    return finished(json);
}

std::string selftestDocument(int64_t ops, int64_t cases, double seconds,
                             const std::vector<std::pair<std::string, std::string>>& failures) {
    Json list = Json::array();
    for (const auto& [name, message] : failures)
        list.push_back({{"case", name}, {"message", message}});
    return finished({{"status", failures.empty() ? "ok" : "error"},
                     {"ops", ops},
                     {"cases", cases},
                     {"seconds", seconds},
                     {"failures", list}});
}

std::string textDocument(const std::string& field, const std::string& text) {
    return finished({{field, text}});
}

} // namespace stridescope
