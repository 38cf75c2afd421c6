#pragma once

#include "core/record/message_fields.h"

#include <fmt/core.h>

#include <cmath>

/// Writes a message, or any value made of the same parts, as a frame: JSON, and binary data that it points into.
namespace stridescope::record::protocol {

std::string quotedText(const std::string& text);
std::string numberText(double number);

struct FrameParts {
    std::string text;
    std::string binary;
    bool namesEnums = false; ///< For a file, which a later release must be able to read.
};

std::string frameOf(const FrameParts& frame);
/// As `encode`, but for a file.
std::string encodeForFile(const Message& message);

/// Appends JSON to the frame's text, since building a tree of it first costs more than most steps do. Values go into
/// the frame's binary part, and the JSON says where.
template <class T>
void writeJson(const T& value, FrameParts& frame) {
    std::string& text = frame.text;
    [[maybe_unused]] std::string& binary = frame.binary;
    const auto closeWith = [&text](char bracket) {
        text.back() == ',' ? void(text.back() = bracket) : void(text += bracket);
    };
    if constexpr (std::is_same_v<T, DType>) {
        writeJson(std::string(dtypeName(value)), frame);
    } else if constexpr (std::is_same_v<T, FindingKind>) {
        writeJson(std::string(kindName(value)), frame);
    } else if constexpr (std::is_same_v<T, ErrorCause>) {
        writeJson(std::string(causeName(value)), frame);
    } else if constexpr (std::is_same_v<T, std::string>) {
        text += quotedText(value);
    } else if constexpr (std::is_same_v<T, bool>) {
        text += value ? "true" : "false";
    } else if constexpr (!storedNames<T>.empty()) {
        const auto position = static_cast<size_t>(value);
        text += frame.namesEnums ? quotedText(std::string(storedNames<T>[position])) : std::to_string(position);
    } else if constexpr (std::is_enum_v<T>) {
        text += std::to_string(static_cast<int>(value));
    } else if constexpr (std::is_integral_v<T>) {
        text += std::to_string(value);
    } else if constexpr (std::is_floating_point_v<T>) {
        writeJson(Scalar(static_cast<double>(value)), frame);
    } else if constexpr (std::is_same_v<T, Scalar>) {
        if (!value.isFloating())
            value.category() == DTypeCategory::Bool ? writeJson(value.toBool(), frame)
                                                    : writeJson(value.toInt(), frame);
        else
            text += std::isfinite(value.toDouble()) ? numberText(value.toDouble())
                                                    : fmt::format(R"({{"float":"{}"}})", value.text());
    } else if constexpr (std::is_same_v<T, Values> || std::is_same_v<T, Packed>) {
        DType dtype = DType::UInt8;
        if constexpr (std::is_same_v<T, Values>)
            dtype = value.dtype;
        text +=
            fmt::format(R"({{"dtype":"{}","at":{},"bytes":{}}})", dtypeName(dtype), binary.size(), value.bytes.size());
        binary.append(reinterpret_cast<const char*>(value.bytes.data()), value.bytes.size());
    } else if constexpr (travelsAsBytes<T>) {
        writeJson(Packed{{reinterpret_cast<const char*>(value.data()), value.size() * sizeof(value[0])}}, frame);
    } else if constexpr (isA<T, std::optional>) {
        value ? writeJson(*value, frame) : void(text += "null");
    } else if constexpr (isA<T, std::variant>) {
        std::visit([&](const auto& held) { writeJson(held, frame); }, value);
    } else if constexpr (isList<T>) {
        text += '[';
        for (const auto& item : value) {
            writeJson(item, frame);
            text += ',';
        }
        closeWith(']');
    } else if constexpr (HasMembers<T>) {
        text += '[';
        std::apply([&](const auto&... member) { ((writeJson(member, frame), text += ','), ...); }, T::members(value));
        closeWith(']');
    } else {
        text += '{';
        visitFields(value, [&]<class Member>(const char* name, const Member& member) {
            if constexpr (isA<Member, std::optional>) {
                if (!member)
                    return;
            }
            ((text += '"') += name) += "\":";
            writeJson(member, frame);
            text += ',';
        });
        closeWith('}');
    }
}

/// A frame that `decodeValue` reads.
template <class T>
std::string encodeValue(const T& value) {
    FrameParts frame{.text = R"({"value":)", .namesEnums = true};
    writeJson(value, frame);
    frame.text += '}';
    return frameOf(frame);
}

} // namespace stridescope::record::protocol
