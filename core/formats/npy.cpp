#include "core/formats/npy.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace stridescope::formats {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
/// In the order of `allDTypes`.
constexpr std::array<std::string_view, allDTypes.size()> npyCodes{"b1", "u1", "i1", "i2", "i4",
                                                                  "i8", "f2", {},   "f4", "f8"};

/// What follows the key in the header, which is a Python dict.
std::string_view fieldOf(std::string_view header, std::string_view key) {
    for (const char quote : {'\'', '"'}) {
        const size_t colon = header.find(':', header.find(fmt::format("{0}{1}{0}", quote, key)));
        if (colon != std::string_view::npos && !trimmed(header.substr(colon + 1)).empty())
            return trimmed(header.substr(colon + 1));
    }
    throw ValueError("it is damaged: the header has no '{}'", key);
}

Dims shapeIn(std::string_view field) {
    const size_t close = field.find(')');
    if (field[0] != '(' || close == std::string_view::npos)
        throw ValueError("it is damaged: the header's shape is no tuple");
    Dims sizes;
    for (const std::string_view item : split(field.substr(1, close - 1), ',')) {
        std::string_view digits = trimmed(item);
        digits.remove_suffix(digits.ends_with('L') ? 1 : 0); // from Python 2
        if (digits.empty())
            continue;
        const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), sizes.emplace_back());
        if (error != std::errc() || stop != digits.end())
            throw ValueError("it is damaged: the header's shape holds {}, which is no 64-bit integer", shown(digits));
    }
    return sizes;
}

void readDescription(std::string_view field, NpyHeader& header) {
    if (field[0] == '[')
        throw Unsupported("it holds records with fields, which no tensor can");
    std::string_view code = field.substr(1, field.find(field[0], 1) - 1);
    header.isBigEndian = code.starts_with('>');
    code.remove_prefix(std::min(code.find_first_not_of("<>|="), code.size()));
    if (code.starts_with('O'))
        throw ValueError("it holds Python objects as a pickle, and no pickle code is ever run");
    const auto* found = std::find(npyCodes.begin(), npyCodes.end(), code);
    if (code.empty() || found == npyCodes.end())
        throw Unsupported("it holds NumPy's type '{}', which the engine lacks", shown(code));
    header.dtype = allDTypes[found - npyCodes.begin()];
}

} // namespace

bool isNpy(std::string_view bytes) {
    return bytes.starts_with(magic);
}

NpyHeader readNpyHeader(std::string_view bytes) {
    if (!isNpy(bytes))
        throw ValueError("it does not start as a .npy file does");
    Cursor cursor(bytes.substr(0, mostNpyHeaderBytes), "the header", magic.size());
    const int64_t version = cursor.takeInteger(1);
    cursor.take(1);
    if (version < 1 || version > 3)
        throw Unsupported("it has version {} of the .npy format", version);
    const std::string_view text = cursor.take(cursor.takeInteger(version == 1 ? 2 : 4));
    NpyHeader header{.dataOffset = cursor.position()};
    readDescription(fieldOf(text, "descr"), header);
    const std::string_view order = fieldOf(text, "fortran_order");
    if (!order.starts_with("True") && !order.starts_with("False"))
        throw ValueError("it is damaged: the header's fortran_order is neither True nor False");
    const Dims sizes = shapeIn(fieldOf(text, "shape"));
    header.layout = Layout::contiguous(sizes);
    if (order.starts_with("True")) {
        const Dims reversed = Layout::contiguous({sizes.rbegin(), sizes.rend()}).strides;
        header.layout.strides.assign(reversed.rbegin(), reversed.rend());
    }
    return header;
}

StoredTensor readNpy(const Bytes& file) {
    const NpyHeader header = readNpyHeader(file.text());
    const int64_t size = itemSize(header.dtype);
    const Bytes data = file.part(header.dataOffset, checkedProduct(header.layout.numel(), size), "the array");
    return {header.dtype, header.layout, storageOver(data, header.isBigEndian ? size : 0)};
}

std::string npyHeaderFor(DType dtype, const Dims& sizes) {
    constexpr size_t alignment = 64;
    constexpr size_t prefixBytes = magic.size() + 4;
    std::string text =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}", itemSize(dtype) == 1 ? '|' : '<',
                    npyCodes[static_cast<size_t>(dtype)], tupleText(sizes));
    text.append(alignment - 1 - (prefixBytes + text.size()) % alignment, ' ') += '\n';
    return std::string(magic) +
           std::string{1, 0, static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)} + text;
}

} // namespace stridescope::formats
