#pragma once

#include "core/layout/facts.h"
#include "core/record/message_fields.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

/// Reads what codec_writer.h writes, and throws `ProtocolError` for anything else. It uses simdjson, since the reader
/// shares its cores with the worker, and a long trace is nearly all JSON.
namespace stridescope::record::protocol {

using Element = simdjson::dom::element;

/// Takes the first frame off `bytes` and gives its two parts to `take`. False if it is not all there yet.
bool takeFrame(std::string_view& bytes, const std::function<void(Element json, std::string_view binary)>& take);

/// An enum that has no `storedNames` and is not listed here has an overload of this beside it.
constexpr Recording lastOf(Recording) {
    return Recording::History;
}
constexpr Quantity lastOf(Quantity) {
    return Quantity::Gradients;
}
constexpr GradientGuard lastOf(GradientGuard) {
    return GradientGuard::Protect;
}
constexpr Target::SimulatedGpu lastOf(Target::SimulatedGpu) {
    return Target::SimulatedGpu::Never;
}
constexpr KernelAccess::Kind lastOf(KernelAccess::Kind) {
    return KernelAccess::Atomic;
}
constexpr KernelAccess::Verdict lastOf(KernelAccess::Verdict) {
    return KernelAccess::Race;
}

inline void require(bool holds, const char* what) {
    if (!holds)
        throw ProtocolError(fmt::format("a message has {}", what));
}

inline bool fills(const Values& values, const Dims& sizes) {
    const Layout layout{sizes, Dims(sizes.size())};
    return (layout.isEmpty() || isAddressable(layout)) && values.size() == layout.numel();
}

/// Views index values and strides by the sizes, so a worker's word that they fit is not enough.
template <class T>
void checkConsistent(const T& value) {
    if constexpr (std::is_same_v<T, Layout>)
        require(value.sizes.size() == value.strides.size() &&
                    std::none_of(value.sizes.begin(), value.sizes.end(), [](int64_t size) { return size < 0; }),
                "a malformed layout");
    if constexpr (std::is_base_of_v<TensorSnapshot, T>)
        require((!value.values || fills(*value.values, value.layout.sizes)) &&
                    (!value.cells || value.cells->size() == value.storageCells),
                "the wrong number of values");
    if constexpr (std::is_same_v<T, KernelRan>)
        require(value.trace.isConsistent(), "a malformed trace of a kernel");
    if constexpr (std::is_same_v<T, RepeatedCall>)
        require(value.isConsistent(), "a malformed call of an audit");
    if constexpr (std::is_same_v<T, Tile>)
        require(value.rows >= 0 && value.columns >= 0 && fills(value.values, {value.rows, value.columns}),
                "the wrong number of values");
}

template <class T>
void readJson(Element json, std::string_view binary, T& value) {
    if constexpr (std::is_same_v<T, DType>) {
        const std::optional<DType> dtype = dtypeNamed(std::string_view(json));
        require(dtype.has_value(), "an unknown dtype");
        value = *dtype;
    } else if constexpr (std::is_same_v<T, FindingKind>) {
        const std::optional<FindingKind> kind = findingKindNamed(std::string_view(json));
        require(kind.has_value(), "an unknown kind of finding");
        value = *kind;
    } else if constexpr (std::is_same_v<T, ErrorCause>) {
        const std::optional<ErrorCause> cause = errorCauseNamed(std::string_view(json));
        require(cause.has_value(), "an unknown cause of an error");
        value = *cause;
    } else if constexpr (!storedNames<T>.empty()) {
        const auto& names = storedNames<T>;
        const size_t position =
            json.is_string() ? std::ranges::find(names, std::string_view(json)) - names.begin() : uint64_t(json);
        require(position < names.size(), "an unknown choice");
        value = static_cast<T>(position);
    } else if constexpr (std::is_enum_v<T>) {
        require(json.is_uint64() && uint64_t(json) <= static_cast<uint64_t>(lastOf(T())), "an unknown choice");
        value = static_cast<T>(uint64_t(json));
    } else if constexpr (std::is_same_v<T, std::string>) {
        value = std::string_view(json);
    } else if constexpr (std::is_same_v<T, bool>) {
        value = bool(json);
    } else if constexpr (std::is_floating_point_v<T>) {
        value = json.is_object() ? std::strtod(json["float"].get_c_str().value(), nullptr) : double(json);
    } else if constexpr (std::is_integral_v<T>) {
        value = json.is_int64() ? static_cast<T>(int64_t(json)) : static_cast<T>(uint64_t(json));
    } else if constexpr (std::is_same_v<T, Scalar>) {
        if (json.is_object())
            value = Scalar(std::strtod(json["float"].get_c_str().value(), nullptr));
        else if (json.is_bool())
            value = Scalar(bool(json));
        else
            value = json.is_int64() ? Scalar(int64_t(json)) : Scalar(double(json));
    } else if constexpr (std::is_same_v<T, Values> || std::is_same_v<T, Packed>) {
        const uint64_t at = json["at"];
        const uint64_t bytes = json["bytes"];
        require(at <= binary.size() && bytes <= binary.size() - at, "values outside its frame");
        if constexpr (std::is_same_v<T, Values>)
            readJson(json["dtype"].value(), binary, value.dtype);
        const auto* first = reinterpret_cast<const typename decltype(value.bytes)::value_type*>(binary.data() + at);
        value.bytes.assign(first, first + bytes);
    } else if constexpr (travelsAsBytes<T>) {
        Packed packed;
        readJson(json, binary, packed);
        value.resize(packed.bytes.size() / sizeof(value[0]));
        std::copy_n(packed.bytes.data(), value.size() * sizeof(value[0]), reinterpret_cast<char*>(value.data()));
    } else if constexpr (isA<T, std::optional>) {
        if (!json.is_null())
            readJson(json, binary, value.emplace());
    } else if constexpr (isA<T, std::variant>) {
        if constexpr (std::is_same_v<T, BackendCall::Argument>) {
            if (json.is_string())
                return readJson(json, binary, value.template emplace<std::string>());
        }
        json.is_array() ? readJson(json, binary, value.template emplace<Dims>())
                        : readJson(json, binary, value.template emplace<Scalar>());
    } else if constexpr (isList<T>) {
        if (json.is_null())
            return;
        require(json.is_array(), "something else where a list belongs");
        for (const Element item : simdjson::dom::array(json))
            readJson(item, binary, value.emplace_back());
    } else if constexpr (HasMembers<T>) {
        const simdjson::dom::array items(json);
        require(items.size() == std::tuple_size_v<decltype(T::members(value))>, "a record of the wrong length");
        [[maybe_unused]] auto item = items.begin();
        std::apply([&](auto&... member) { ((readJson(*item, binary, member), ++item), ...); }, T::members(value));
    } else {
        require(json.is_object(), "something else where an object belongs");
        // A field that is left out keeps its default, so that adding one needs no new version.
        visitFields(value, [&](const char* name, auto& member) {
            if (Element field; json[name].get(field) == simdjson::SUCCESS)
                readJson(field, binary, member);
        });
        checkConsistent(value);
    }
}

/// Takes a frame of `encodeValue` off `bytes`.
template <class T>
T takeValue(std::string_view& bytes) {
    T value;
    const auto take = [&](Element json, std::string_view binary) { readJson(json["value"].value(), binary, value); };
    require(takeFrame(bytes, take), "lost its end");
    return value;
}

template <class T>
T decodeValue(std::string_view bytes) {
    return takeValue<T>(bytes);
}

} // namespace stridescope::record::protocol
