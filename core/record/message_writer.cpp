#include "core/record/codec_writer.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace stridescope::record::protocol {

std::string quotedText(const std::string& text) {
    const bool isPlain =
        std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c != '"' && c != '\\'; });
    return isPlain ? '"' + text + '"'
                   : nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string numberText(double number) {
    return nlohmann::json(number).dump();
}

std::string frameOf(const FrameParts& frame) {
    const std::array lengths{static_cast<uint32_t>(frame.text.size()), static_cast<uint32_t>(frame.binary.size())};
    std::string bytes;
    bytes.reserve(sizeof lengths + frame.text.size() + frame.binary.size());
    bytes.append(reinterpret_cast<const char*>(lengths.data()), sizeof lengths).append(frame.text).append(frame.binary);
    return bytes;
}

namespace {

std::string encodeInto(FrameParts frame, const Message& message) {
    writeJson(message, frame);
    frame.text.insert(
        1, fmt::format(R"("message":"{}"{})", messageNames[message.index()], frame.text.size() > 2 ? "," : ""));
    return frameOf(frame);
}

} // namespace

std::string encode(const Message& message) {
    return encodeInto({}, message);
}

std::string encodeForFile(const Message& message) {
    return encodeInto({.namesEnums = true}, message);
}

} // namespace stridescope::record::protocol
