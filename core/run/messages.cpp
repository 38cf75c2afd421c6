#include "core/run/messages.h"

#include "core/layout/facts.h"
#include "core/run/message_fields.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace stridescope::protocol {
namespace {

using Json = nlohmann::json;

constexpr uint32_t largestPart = 1U << 30;

template <class T, template <class...> class Template>
constexpr bool isA = false;
template <template <class...> class Template, class... Arguments>
constexpr bool isA<Template<Arguments...>, Template> = true;

template <class Enum>
constexpr int lastValueOf = std::is_same_v<Enum, Status>      ? 4
                            : std::is_same_v<Enum, Recording> ? 3
                            : std::is_same_v<Enum, Phase>     ? 1
                                                              : 2;

/// Appends JSON to `text`, since building a tree of it first costs more than most steps do. Values go into the frame's
/// binary part, and the JSON says where.
template <class T>
void write(const T& value, std::string& text, std::string& binary) {
    const auto closeWith = [&text](char bracket) {
        text.back() == ',' ? void(text.back() = bracket) : void(text += bracket);
    };
    if constexpr (std::is_same_v<T, DType>) {
        write(std::string(dtypeName(value)), text, binary);
    } else if constexpr (std::is_same_v<T, std::string>) {
        const bool isPlain =
            std::all_of(value.begin(), value.end(), [](char c) { return c >= ' ' && c != '"' && c != '\\'; });
        text += isPlain ? '"' + value + '"' : Json(value).dump(-1, ' ', false, Json::error_handler_t::replace);
    } else if constexpr (std::is_same_v<T, bool>) {
        text += value ? "true" : "false";
    } else if constexpr (std::is_enum_v<T>) {
        text += std::to_string(static_cast<int>(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
        text += std::is_integral_v<T> ? std::to_string(value) : Json(value).dump();
    } else if constexpr (std::is_same_v<T, Scalar>) {
        if (!value.isFloating())
            value.category() == DTypeCategory::Bool ? write(value.toBool(), text, binary)
                                                    : write(value.toInt(), text, binary);
        else
            text += (std::isfinite(value.toDouble()) ? Json(value.toDouble()) : Json{{"float", value.text()}}).dump();
    } else if constexpr (std::is_same_v<T, Values> || std::is_same_v<T, Packed>) {
        DType dtype = DType::UInt8;
        if constexpr (std::is_same_v<T, Values>)
            dtype = value.dtype;
        text +=
            fmt::format(R"({{"dtype":"{}","at":{},"bytes":{}}})", dtypeName(dtype), binary.size(), value.bytes.size());
        binary.append(reinterpret_cast<const char*>(value.bytes.data()), value.bytes.size());
    } else if constexpr (std::is_same_v<T, std::vector<KernelAccess>>) {
        write(Packed{{reinterpret_cast<const char*>(value.data()), value.size() * sizeof(KernelAccess)}}, text, binary);
    } else if constexpr (isA<T, std::optional>) {
        value ? write(*value, text, binary) : void(text += "null");
    } else if constexpr (isA<T, std::variant>) {
        std::visit([&](const auto& held) { write(held, text, binary); }, value);
    } else if constexpr (isA<T, std::vector>) {
        text += '[';
        for (const auto& item : value) {
            write(item, text, binary);
            text += ',';
        }
        closeWith(']');
    } else {
        text += '{';
        visitFields(value, [&]<class Member>(const char* name, const Member& member) {
            if constexpr (isA<Member, std::optional>) {
                if (!member)
                    return;
            }
            ((text += '"') += name) += "\":";
            write(member, text, binary);
            text += ',';
        });
        closeWith('}');
    }
}

void require(bool holds, const char* what) {
    if (!holds)
        throw ProtocolError(fmt::format("a message has {}", what));
}

bool fills(const Values& values, const Dims& sizes) {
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
    if constexpr (std::is_same_v<T, Tile>)
        require(value.rows >= 0 && value.columns >= 0 && fills(value.values, {value.rows, value.columns}),
                "the wrong number of values");
}

template <class T>
void read(const Json& json, std::string_view binary, T& value) {
    if constexpr (std::is_same_v<T, DType>) {
        const std::optional<DType> dtype = dtypeNamed(json.get<std::string>());
        require(dtype.has_value(), "an unknown dtype");
        value = *dtype;
    } else if constexpr (std::is_enum_v<T>) {
        require(json.is_number_unsigned() && json.get<uint64_t>() <= lastValueOf<T>, "an unknown choice");
        json.get_to(value);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
        require(!std::is_integral_v<T> || !json.is_number_float(), "a float where an integer belongs");
        json.get_to(value);
    } else if constexpr (std::is_same_v<T, Scalar>) {
        value = json.is_object()         ? Scalar(std::strtod(json.at("float").get<std::string>().c_str(), nullptr))
                : json.is_boolean()      ? Scalar(json.get<bool>())
                : json.is_number_float() ? Scalar(json.get<double>())
                                         : Scalar(json.get<int64_t>());
    } else if constexpr (std::is_same_v<T, Values> || std::is_same_v<T, Packed>) {
        size_t at = 0;
        size_t bytes = 0;
        read(json.at("at"), binary, at);
        read(json.at("bytes"), binary, bytes);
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
        require(json.is_array() || json.is_null(), "something else where a list belongs");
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
    std::string text;
    write(message, text, binary);
    text.insert(1, fmt::format(R"("message":"{}"{})", messageNames[message.index()], text.size() > 2 ? "," : ""));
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
