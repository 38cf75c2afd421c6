#include "core/formats/safetensors.h"

#include "core/base/error.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <set>

namespace stridescope::formats {
namespace {

using Json = nlohmann::json;

constexpr int64_t mostHeaderBytes = 100'000'000; // as the format says
/// In the order of `allDTypes`.
constexpr std::array<std::string_view, allDTypes.size()> safetensorsCodes{"BOOL", "U8",  "I8",   "I16", "I32",
                                                                          "I64",  "F16", "BF16", "F32", "F64"};

struct Entry {
    std::string name;
    DType dtype;
    Layout layout;
    Dims offsets;
};

/// nlohmann's own hook for this takes quadratic time over an object's members.
class HeaderCheck final : public nlohmann::json_sax<Json> {
public:
    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool start_object(size_t /*count*/) override { return ++m_depth <= 3; }
    bool end_object() override { return --m_depth >= 0; }
    bool start_array(size_t count) override { return start_object(count); }
    bool end_array() override { return end_object(); }
    bool key(string_t& name) override {
        if (m_depth == 1 && !m_names.insert(name).second)
            throw ValueError("it is damaged: the header names {} twice", shown(name));
        return true;
    }
    bool parse_error(size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
        throw ValueError("it is damaged: the header is no JSON at its byte {}", position);
    }

private:
    int m_depth = 0;
    std::set<std::string> m_names;
};

Dims countsIn(const Json& fields, const char* key, const std::string& name) {
    const auto list = fields.find(key);
    if (list == fields.end() || !list->is_array() || !std::all_of(list->begin(), list->end(), [](const Json& item) {
            return item.is_number_unsigned() && item.get<int64_t>() >= 0;
        }))
        throw ValueError("it is damaged: {} has no list of counts as its {}", shown(name), key);
    return list->get<Dims>();
}

Entry entryOf(const std::string& name, const Json& fields) {
    const auto code = fields.find("dtype");
    if (code == fields.end() || !code->is_string())
        throw ValueError("it is damaged: {} has no dtype", shown(name));
    const auto* found = std::find(safetensorsCodes.begin(), safetensorsCodes.end(), code->get<std::string>());
    if (found == safetensorsCodes.end())
        throw Unsupported("{} has the dtype {}, which the engine lacks", shown(name), shown(code->get<std::string>()));
    Entry entry{name, allDTypes[found - safetensorsCodes.begin()], Layout::contiguous(countsIn(fields, "shape", name)),
                countsIn(fields, "data_offsets", name)};
    const int64_t bytes = checkedProduct(entry.layout.numel(), itemSize(entry.dtype));
    if (entry.offsets.size() != 2 || entry.offsets[1] - entry.offsets[0] != bytes)
        throw ValueError("it is damaged: the data_offsets of {} do not span its {} bytes", shown(name), bytes);
    return entry;
}

} // namespace

bool isSafetensors(std::string_view bytes) {
    return bytes.size() > 8 && bytes[8] == '{' && bytes.substr(4, 4) == std::string_view("\0\0\0\0", 4);
}

std::vector<std::pair<std::string, StoredTensor>> readSafetensors(const Bytes& file) {
    if (!isSafetensors(file.text()))
        throw ValueError("it does not start as a safetensors file does");
    Cursor cursor(file.text(), "the header");
    const std::string_view text = cursor.take(cursor.takeInteger(8));
    if (std::ssize(text) > mostHeaderBytes)
        throw ValueError("its header is longer than the format's limit of {} bytes", mostHeaderBytes);
    if (HeaderCheck check; !Json::sax_parse(text, &check))
        throw ValueError("it is damaged: the header is nested too deeply");
    const Json header = Json::parse(text);
    std::vector<Entry> entries;
    for (auto field = header.begin(); field != header.end(); ++field) {
        if (field.key() != "__metadata__")
            entries.push_back(entryOf(field.key(), field.value()));
    }
    std::stable_sort(entries.begin(), entries.end(),
                     [](const Entry& a, const Entry& b) { return a.offsets < b.offsets; });

    const Bytes data = file.part(cursor.position(), file.size - cursor.position(), "the data");
    std::vector<std::pair<std::string, StoredTensor>> tensors;
    int64_t end = 0;
    for (const auto& [name, dtype, layout, offsets] : entries) {
        if (offsets[0] != end)
            throw ValueError("it is damaged: {} does not start where the tensor before it ends", shown(name));
        end = offsets[1];
        tensors.emplace_back(
            name, StoredTensor{dtype, layout, storageOver(data.part(offsets[0], end - offsets[0], shown(name)))});
    }
    if (end != data.size)
        throw ValueError("it is damaged: its last {} bytes belong to no tensor", data.size - end);
    return tensors;
}

} // namespace stridescope::formats
