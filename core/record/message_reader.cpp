#include "core/record/codec_reader.h"

#include <cstring>

namespace stridescope::record::protocol {
namespace {

constexpr uint32_t largestPart = 1U << 30;

template <size_t Index = 0>
Message readMessage(std::string_view name, Element json, std::string_view binary) {
    if constexpr (Index == messageNames.size()) {
        throw ProtocolError("a message is of an unknown kind");
    } else {
        if (name != messageNames[Index])
            return readMessage<Index + 1>(name, json, binary);
        std::variant_alternative_t<Index, Message> message;
        readJson(json, binary, message);
        return message;
    }
}

} // namespace

bool takeFrame(std::string_view& bytes, const std::function<void(Element json, std::string_view binary)>& take) {
    std::array<uint32_t, 2> lengths{};
    if (bytes.size() < sizeof lengths)
        return false;
    std::memcpy(lengths.data(), bytes.data(), sizeof lengths);
    const auto [textLength, binaryLength] = lengths;
    if (textLength > largestPart || binaryLength > largestPart ||
        (bytes.size() > sizeof lengths && bytes[sizeof lengths] != '{'))
        throw ProtocolError("the bytes are not a frame");
    if (bytes.size() < sizeof lengths + textLength + binaryLength)
        return false;
    const std::string_view text = bytes.substr(sizeof lengths, textLength);
    const std::string_view binary = bytes.substr(sizeof lengths + textLength, binaryLength);
    bytes.remove_prefix(sizeof lengths + textLength + binaryLength);
    try {
        simdjson::dom::parser parser;
        take(parser.parse(text.data(), text.size()).value(), binary);
        return true;
    } catch (const simdjson::simdjson_error& error) {
        throw ProtocolError(error.what());
    }
}

std::optional<Message> decode(std::string_view& bytes) {
    std::optional<Message> message;
    takeFrame(bytes, [&](Element json, std::string_view binary) {
        message = readMessage(json["message"].get_string().value(), json, binary);
    });
    return message;
}

} // namespace stridescope::record::protocol
