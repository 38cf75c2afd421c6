#include "core/run/messages.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace stridescope::protocol {
namespace {

using Json = nlohmann::json;

constexpr uint32_t largestPart = 1U << 30;
constexpr std::array<std::string_view, std::variant_size_v<Message>> messageNames{
    "run",      "tile_request", "ops",        "warm_up", "device", "statement",     "step",  "call",
    "fallback", "step_end",     "change",     "finding", "output", "finished",      "tile",  "keep",
    "stop",     "ready",        "renumbered", "stale",   "trials", "trial_results", "kernel"};

/// Calls `field(name, member)` for each member, under its name on the wire. Writing and reading both walk this.
template <class T, class Visit>
void visitFields(T& v, const Visit& field) {
    const auto fields = [&](auto&&... entries) { (field(entries.first, entries.second), ...); };
    const auto f = [](const char* name, auto& member) {
        return std::pair<const char*, decltype(member)>(name, member);
    };
    using Type = std::remove_const_t<T>;
    if constexpr (std::is_base_of_v<TensorInfo, Type>)
        fields(f("name", v.name), f("dtype", v.dtype), f("layout", v.layout), f("storage", v.storage),
               f("storage_cells", v.storageCells), f("device", v.device), f("requires_grad", v.requiresGrad),
               f("stands_for", v.standsFor));
    if constexpr (std::is_base_of_v<TensorSnapshot, Type>)
        fields(f("is_leaf", v.isLeaf), f("values", v.values), f("cells", v.cells));
    if constexpr (std::is_same_v<Type, NamedTensor>)
        fields(f("statement", v.statement), f("grad", v.grad));
    if constexpr (std::is_same_v<Type, Input>)
        fields(f("statement", v.statement), f("is_overridden", v.isOverridden));
    if constexpr (std::is_same_v<Type, Change>)
        fields(f("statement", v.statement), f("is_gradient", v.isGradient));
    if constexpr (std::is_same_v<Type, HandedValues>)
        fields(f("name", v.name), f("line", v.line), f("values", v.values));
    if constexpr (std::is_same_v<Type, RoundingNoise>)
        fields(f("dtype", v.dtype), f("seed", v.seed));
    if constexpr (std::is_same_v<Type, Timing>)
        fields(f("best_seconds", v.bestSeconds), f("repeats", v.repeats), f("setup", v.setup));
    if constexpr (std::is_same_v<Type, FellBack>)
        fields(f("step", v.step), f("reason", v.reason));
    if constexpr (std::is_same_v<Type, Changed>)
        fields(f("change", v.change));
    if constexpr (std::is_same_v<Type, SourceSpan>)
        fields(f("line", v.line), f("column", v.column), f("end_line", v.endLine), f("begin", v.begin),
               f("end", v.end));
    if constexpr (std::is_same_v<Type, Layout>)
        fields(f("sizes", v.sizes), f("strides", v.strides), f("offset", v.offset));
    if constexpr (std::is_same_v<Type, NamedScalar>)
        fields(f("name", v.name), f("value", v.value));
    if constexpr (std::is_same_v<Type, BackendCall>)
        fields(f("kind", v.kind), f("arguments", v.arguments));
    if constexpr (std::is_same_v<Type, std::pair<std::string, BackendCall::Argument>>)
        fields(f("name", v.first), f("value", v.second));
    if constexpr (std::is_same_v<Type, Finding>)
        fields(f("kind", v.kind), f("severity", v.severity), f("message", v.message), f("line", v.line),
               f("step", v.step), f("file", v.file), f("file_line", v.fileLine));
    if constexpr (std::is_same_v<Type, KernelRan>)
        fields(f("step", v.step), f("name", v.trace.name), f("path", v.trace.path), f("source", v.trace.source),
               f("grid", v.trace.grid), f("block", v.trace.block), f("shared_bytes", v.trace.sharedBytes),
               f("arguments", v.trace.arguments), f("regions", v.trace.regions), f("sites", v.trace.sites),
               f("accesses", v.trace.accesses), f("access_count", v.trace.accessCount));
    if constexpr (std::is_same_v<Type, KernelArgument>)
        fields(f("region", v.region), f("layout", v.layout), f("literal", v.literal));
    if constexpr (std::is_same_v<Type, KernelRegion>)
        fields(f("name", v.name), f("storage", v.storage), f("dtype", v.dtype), f("bytes", v.bytes),
               f("before", v.before), f("after", v.after));
    if constexpr (std::is_same_v<Type, KernelSite>)
        fields(f("file", v.file), f("line", v.line));
    if constexpr (std::is_same_v<Type, SentGradient>)
        fields(f("node", v.node), f("layout", v.layout));
    if constexpr (std::is_same_v<Type, OpParameter>)
        fields(f("name", v.name), f("is_tensor", v.isTensor), f("is_list", v.isList), f("fallback", v.fallback),
               f("example", v.example), f("keyword_only", v.isKeywordOnly));
    if constexpr (std::is_same_v<Type, OpInfo>)
        fields(f("name", v.name), f("torch", v.isInTorch), f("functional", v.isInFunctional), f("linalg", v.isInLinalg),
               f("method", v.isMethod), f("property", v.isProperty), f("in_place", v.isInPlace),
               f("parameters", v.parameters));
    if constexpr (std::is_same_v<Type, OpList>)
        fields(f("ops", v.ops));
    if constexpr (std::is_same_v<Type, Step>)
        fields(f("op", v.op), f("parent", v.parent), f("phase", v.phase), f("span", v.span), f("node", v.node),
               f("forward_step", v.forwardStep), f("node_number", v.nodeNumber), f("options", v.options),
               f("inputs", v.inputs));
    if constexpr (std::is_same_v<Type, Failure>)
        fields(f("type", v.type), f("message", v.message), f("hint", v.hint), f("statement", v.statement),
               f("span", v.span), f("callers", v.callers), f("step", v.step), f("rejected", v.rejected),
               f("traceback", v.traceback));
    if constexpr (std::is_same_v<Type, Override>)
        fields(f("name", v.name), f("line", v.line), f("dtype", v.dtype), f("layout", v.layout),
               f("storage", v.storage), f("requires_grad", v.requiresGrad));
    if constexpr (std::is_same_v<Type, RunRequest>)
        fields(f("version", v.version), f("target", v.target), f("script", v.request.script), f("seed", v.request.seed),
               f("recording", v.request.recording), f("overrides", v.request.overrides),
               f("float64", v.request.isFloat64), f("rounding_noise", v.request.roundingNoise),
               f("fill_types", v.request.fillTypes), f("handed_values", v.request.handedValues),
               f("most_changed_values", v.request.mostChangedValues),
               f("times_last_statement", v.request.timesLastStatement), f("path", v.request.origin.path),
               f("allows_native", v.request.origin.allowsNative), f("python", v.python.source),
               f("implied_imports", v.python.impliedImports), f("device", v.python.device),
               f("dense", v.python.makesInputsDense), f("time_limit", v.python.timeLimit),
               f("is_shown", v.python.isShown));
    if constexpr (std::is_same_v<Type, TrialScript>)
        fields(f("prelude", v.prelude), f("body", v.body), f("operands", v.operands), f("devices", v.devices),
               f("results", v.results), f("path", v.origin.path), f("allows_native", v.origin.allowsNative));
    if constexpr (std::is_same_v<Type, TrialRequest>)
        fields(f("target", v.target), f("device", v.device), f("script", v.script), f("trials", v.trials),
               f("is_fresh", v.isFresh), f("announces_each", v.announcesEach));
    if constexpr (std::is_same_v<Type, TrialResults>)
        fields(f("results", v.results), f("statement", v.statement), f("is_last", v.isLast));
    if constexpr (std::is_same_v<Type, Ready>)
        fields(f("version", v.version));
    if constexpr (std::is_same_v<Type, Renumbered>)
        fields(f("old", v.from), f("new", v.to));
    if constexpr (std::is_same_v<Type, TileRequest>)
        fields(f("storage", v.storage), f("dtype", v.dtype), f("matrix", v.matrix), f("rows", v.rows),
               f("columns", v.columns));
    if constexpr (std::is_same_v<Type, Tile>)
        fields(f("rows", v.rows), f("columns", v.columns), f("values", v.values));
    if constexpr (std::is_same_v<Type, DeviceOpened>)
        fields(f("description", v.description));
    if constexpr (std::is_same_v<Type, StatementBegan>)
        fields(f("span", v.span));
    if constexpr (std::is_same_v<Type, StepBegan>)
        fields(f("step", v.step));
    if constexpr (std::is_same_v<Type, Called>)
        fields(f("step", v.step), f("call", v.call));
    if constexpr (std::is_same_v<Type, StepEnded>)
        fields(f("step", v.step), f("has_finished", v.hasFinished), f("outputs", v.outputs), f("saved", v.saved),
               f("sent", v.sent), f("norm", v.norm));
    if constexpr (std::is_same_v<Type, Found>)
        fields(f("finding", v.finding));
    if constexpr (std::is_same_v<Type, Printed>)
        fields(f("text", v.text));
    if constexpr (std::is_same_v<Type, Finished>)
        fields(f("status", v.run.status), f("failure", v.run.failure), f("tensors", v.run.tensors),
               f("inputs", v.run.inputs), f("scalars", v.run.scalars), f("random_lines", v.run.randomLines),
               f("fill_types", v.run.fillTypes), f("seconds", v.run.seconds), f("timing", v.run.timing),
               f("sees_inside_ops", v.run.seesInsideOps), f("is_worker_spent", v.isWorkerSpent));
}

template <class T, template <class...> class Template>
constexpr bool isA = false;
template <template <class...> class Template, class... Arguments>
constexpr bool isA<Template<Arguments...>, Template> = true;

template <class Enum>
constexpr int lastValueOf = std::is_same_v<Enum, Status>      ? 4
                            : std::is_same_v<Enum, Recording> ? 3
                            : std::is_same_v<Enum, Phase>     ? 1
                                                              : 2;

/// Values go into the frame's binary part, and the JSON says where.
template <class T>
Json write(const T& value, std::string& binary) {
    if constexpr (std::is_same_v<T, DType>) {
        return dtypeName(value);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::string> ||
                         std::is_same_v<T, Dims>) {
        return value;
    } else if constexpr (std::is_same_v<T, Scalar>) {
        if (value.isFloating())
            return std::isfinite(value.toDouble()) ? Json(value.toDouble()) : Json{{"float", value.text()}};
        return value.category() == DTypeCategory::Bool ? Json(value.toBool()) : Json(value.toInt());
    } else if constexpr (std::is_same_v<T, Values> || std::is_same_v<T, Packed>) {
        Json place{{"dtype", "uint8"}, {"at", binary.size()}, {"bytes", value.bytes.size()}};
        binary.append(reinterpret_cast<const char*>(value.bytes.data()), value.bytes.size());
        if constexpr (std::is_same_v<T, Values>)
            place["dtype"] = dtypeName(value.dtype);
        return place;
    } else if constexpr (std::is_same_v<T, std::vector<KernelAccess>>) {
        return write(Packed{{reinterpret_cast<const char*>(value.data()), value.size() * sizeof(KernelAccess)}},
                     binary);
    } else if constexpr (isA<T, std::optional>) {
        return value ? write(*value, binary) : Json();
    } else if constexpr (isA<T, std::variant>) {
        return std::visit([&](const auto& held) { return write(held, binary); }, value);
    } else if constexpr (isA<T, std::vector>) {
        Json list = Json::array();
        for (const auto& item : value)
            list.push_back(write(item, binary));
        return list;
    } else {
        Json object = Json::object();
        visitFields(value, [&](const char* name, const auto& member) {
            if (Json field = write(member, binary); !field.is_null())
                object[name] = std::move(field);
        });
        return object;
    }
}

void require(bool holds, const char* what) {
    if (!holds)
        throw ProtocolError(fmt::format("a message has {}", what));
}

/// Views index values and strides by the sizes, so a worker's word that they fit is not enough.
template <class T>
void checkConsistent(const T& value) {
    if constexpr (std::is_same_v<T, Layout>)
        require(value.sizes.size() == value.strides.size() &&
                    std::none_of(value.sizes.begin(), value.sizes.end(), [](int64_t size) { return size < 0; }),
                "a malformed layout");
    if constexpr (std::is_base_of_v<TensorSnapshot, T>)
        require((!value.values || value.values->size() == value.layout.numel()) &&
                    (!value.cells || value.cells->size() == value.storageCells),
                "the wrong number of values");
    if constexpr (std::is_same_v<T, KernelRan>)
        require(value.trace.isConsistent(), "a malformed trace of a kernel");
    if constexpr (std::is_same_v<T, Tile>)
        require(value.rows >= 0 && value.values.size() == value.rows * value.columns, "the wrong number of values");
}

template <class T>
void read(const Json& json, std::string_view binary, T& value) {
    if constexpr (std::is_same_v<T, DType>) {
        const std::optional<DType> dtype = dtypeNamed(json.get<std::string>());
        require(dtype.has_value(), "an unknown dtype");
        value = *dtype;
    } else if constexpr (std::is_enum_v<T>) {
        require(json.get<int>() >= 0 && json.get<int>() <= lastValueOf<T>, "an unknown choice");
        json.get_to(value);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, Dims>) {
        json.get_to(value);
    } else if constexpr (std::is_same_v<T, Scalar>) {
        value = json.is_object()         ? Scalar(std::strtod(json.at("float").get<std::string>().c_str(), nullptr))
                : json.is_boolean()      ? Scalar(json.get<bool>())
                : json.is_number_float() ? Scalar(json.get<double>())
                                         : Scalar(json.get<int64_t>());
    } else if constexpr (std::is_same_v<T, Values> || std::is_same_v<T, Packed>) {
        const auto at = json.at("at").get<size_t>();
        const auto bytes = json.at("bytes").get<size_t>();
        require(at <= binary.size() && bytes <= binary.size() - at, "values outside its frame");
        if constexpr (std::is_same_v<T, Values>)
            read(json.at("dtype"), binary, value.dtype);
        const auto* first = reinterpret_cast<const typename decltype(value.bytes)::value_type*>(binary.data() + at);
        value.bytes.assign(first, first + bytes);
    } else if constexpr (std::is_same_v<T, std::vector<KernelAccess>>) {
        Packed packed;
        read(json, binary, packed);
        value.resize(packed.bytes.size() / sizeof(KernelAccess));
        std::copy_n(packed.bytes.data(), value.size() * sizeof(KernelAccess), reinterpret_cast<char*>(value.data()));
    } else if constexpr (isA<T, std::optional>) {
        if (!json.is_null())
            read(json, binary, value.emplace());
    } else if constexpr (isA<T, std::variant>) {
        if constexpr (std::is_same_v<T, BackendCall::Argument>) {
            if (json.is_string())
                return read(json, binary, value.template emplace<std::string>());
        }
        json.is_array() ? read(json, binary, value.template emplace<Dims>())
                        : read(json, binary, value.template emplace<Scalar>());
    } else if constexpr (isA<T, std::vector>) {
        for (const Json& item : json)
            read(item, binary, value.emplace_back());
    } else {
        require(json.is_object(), "something else where an object belongs");
        // A field that is left out keeps its default, so that adding one needs no new version.
        visitFields(value, [&](const char* name, auto& member) {
            if (const auto field = json.find(name); field != json.end())
                read(*field, binary, member);
        });
        checkConsistent(value);
    }
}

template <size_t Index = 0>
Message readMessage(const Json& json, std::string_view binary) {
    if constexpr (Index == messageNames.size()) {
        throw ProtocolError("a message is of an unknown kind");
    } else {
        if (json.at("message").get_ref<const std::string&>() != messageNames[Index])
            return readMessage<Index + 1>(json, binary);
        std::variant_alternative_t<Index, Message> message;
        read(json, binary, message);
        return message;
    }
}

} // namespace

std::string encode(const Message& message) {
    std::string binary;
    Json json = write(message, binary);
    json["message"] = messageNames[message.index()];
    const std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
    const std::array lengths{static_cast<uint32_t>(text.size()), static_cast<uint32_t>(binary.size())};
    return std::string(reinterpret_cast<const char*>(lengths.data()), sizeof lengths) + text + binary;
}

std::optional<Message> decode(std::string_view& bytes) {
    std::array<uint32_t, 2> lengths{};
    if (bytes.size() < sizeof lengths)
        return std::nullopt;
    std::memcpy(lengths.data(), bytes.data(), sizeof lengths);
    const auto [textLength, binaryLength] = lengths;
    if (textLength > largestPart || binaryLength > largestPart ||
        (bytes.size() > sizeof lengths && bytes[sizeof lengths] != '{'))
        throw ProtocolError("the bytes are not a frame");
    if (bytes.size() < sizeof lengths + textLength + binaryLength)
        return std::nullopt;
    const std::string_view text = bytes.substr(sizeof lengths, textLength);
    const std::string_view binary = bytes.substr(sizeof lengths + textLength, binaryLength);
    bytes.remove_prefix(sizeof lengths + textLength + binaryLength);
    try {
        return readMessage(Json::parse(text), binary);
    } catch (const Json::exception& error) {
        throw ProtocolError(error.what());
    }
}

} // namespace stridescope::protocol
