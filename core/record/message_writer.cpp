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

std::string frameOf(const std::string& text, const std::string& binary) {
    const std::array lengths{static_cast<uint32_t>(text.size()), static_cast<uint32_t>(binary.size())};
    return std::string(reinterpret_cast<const char*>(lengths.data()), sizeof lengths) + text + binary;
}

std::string encode(const Message& message) {
    std::string binary;
    std::string text;
    writeJson(message, text, binary);
    text.insert(1, fmt::format(R"("message":"{}"{})", messageNames[message.index()], text.size() > 2 ? "," : ""));
    return frameOf(text, binary);
}

} // namespace stridescope::record::protocol
