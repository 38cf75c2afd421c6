#include "gpu/nvcc/debug_info.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <dwarf.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace stridescope::gpu::nvcc {
namespace {

struct Abbreviation {
    int tag = 0;
    bool hasChildren = false;
    std::vector<std::pair<int, uint64_t>> forms; ///< By attribute.
};

std::map<uint64_t, Abbreviation> abbreviationsIn(std::string_view section) {
    std::map<uint64_t, Abbreviation> table;
    DwarfCursor cursor(section);
    while (const uint64_t code = cursor.variable()) {
        Abbreviation& abbreviation = table[code];
        abbreviation.tag = static_cast<int>(cursor.variable());
        abbreviation.hasChildren = cursor.fixed(1) != 0;
        while (const uint64_t attribute = cursor.variable())
            abbreviation.forms.emplace_back(static_cast<int>(attribute), cursor.variable());
        cursor.variable(); // the form of the closing pair
    }
    return table;
}

/// PTX has one unit, with 64-bit addresses, so a reference within the unit is also an offset in the section.
DebugEntry::Attribute readAttribute(DwarfCursor& cursor, int name, uint64_t form) {
    switch (form) {
    case DW_FORM_flag_present: return {name, 1};
    case DW_FORM_flag:
    case DW_FORM_data1:
    case DW_FORM_ref1: return {name, cursor.fixed(1)};
    case DW_FORM_data2:
    case DW_FORM_ref2: return {name, cursor.fixed(2)};
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_strp:
    case DW_FORM_sec_offset: return {name, cursor.fixed(4)};
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_addr:
    case DW_FORM_addr: return {name, cursor.fixed(8)};
    case DW_FORM_udata:
    case DW_FORM_ref_udata: return {name, cursor.variable()};
    case DW_FORM_sdata: return {name, cursor.variable(true)};
    case DW_FORM_string: return {name, 0, cursor.text()};
    case DW_FORM_block1: return {name, 0, cursor.take(cursor.fixed(1))};
    case DW_FORM_block2: return {name, 0, cursor.take(cursor.fixed(2))};
    case DW_FORM_block4: return {name, 0, cursor.take(cursor.fixed(4))};
    case DW_FORM_block:
    case DW_FORM_exprloc: return {name, 0, cursor.take(cursor.variable())};
    default: throw Unsupported("nvcc's debug information uses the DWARF form {:#x}, which we do not read", form);
    }
}

/// A number, a place in another section such as `.debug_loc+24`, or a symbol.
uint64_t valueOfItem(std::string_view item, DebugSymbols* symbols) {
    if (item.starts_with(".debug_"))
        item.remove_prefix(std::min(item.find('+'), item.size()));
    if (item.empty() || item[0] == '+' || item[0] == '-' || std::isdigit(static_cast<unsigned char>(item[0])))
        return std::strtoull(std::string(item).c_str(), nullptr, 0);
    if (!symbols)
        return 0;
    symbols->emplace_back(item);
    return symbols->size();
}

void appendDirective(std::string& bytes, std::string_view line, DebugSymbols* symbols) {
    const size_t space = line.find_first_of(" \t");
    size_t bits = 0;
    if (!line.starts_with(".b") || space == std::string_view::npos)
        return;
    std::from_chars(line.data() + 2, line.data() + space, bits);
    for (const std::string_view item : split(line.substr(space), ',')) {
        const uint64_t value = valueOfItem(trimmed(item), symbols);
        bytes.append(reinterpret_cast<const char*>(&value), std::min(bits / 8, sizeof value));
    }
}

} // namespace

std::string_view DwarfCursor::take(uint64_t count) {
    if (count > m_bytes.size() - m_position)
        throw Unsupported("nvcc's debug information ends too early");
    m_position += count;
    return m_bytes.substr(m_position - count, count);
}

uint64_t DwarfCursor::fixed(size_t size) {
    uint64_t value = 0;
    std::memcpy(&value, take(size).data(), size);
    return value;
}

uint64_t DwarfCursor::variable(bool isSigned) {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        const uint64_t byte = fixed(1);
        value |= shift < 64 ? (byte & 0x7F) << shift : 0;
        if (byte >= 0x80)
            continue;
        const bool isNegative = isSigned && (byte & 0x40) != 0 && shift + 7 < 64;
        return isNegative ? value | ~uint64_t{0} << (shift + 7) : value;
    }
}

std::string_view DwarfCursor::text() {
    const std::string_view text = take(m_bytes.find('\0', m_position) - m_position);
    take(1);
    return text;
}

std::string debugSection(std::string_view ptx, std::string_view name, DebugSymbols* symbols) {
    std::string bytes;
    bool isInside = false;
    const size_t firstSection = std::min(ptx.find(".section"), ptx.size());
    for (const std::string_view whole : split(ptx.substr(firstSection), '\n')) {
        const std::string_view line = trimmed(whole.substr(0, whole.find("//")));
        if (line.starts_with(".section"))
            isInside = trimmed(line.substr(std::strlen(".section"))).starts_with(name);
        else if (isInside)
            appendDirective(bytes, line, symbols);
    }
    return bytes;
}

std::optional<uint64_t> DebugEntry::number(int attribute) const {
    for (const Attribute& each : attributes) {
        if (each.name == attribute)
            return each.number;
    }
    return std::nullopt;
}

std::string_view DebugEntry::bytes(int attribute) const {
    for (const Attribute& each : attributes) {
        if (each.name == attribute)
            return each.bytes;
    }
    return {};
}

DebugInfo::DebugInfo(std::string info, std::string_view abbreviations) : m_info(std::move(info)) {
    constexpr size_t headerBytes = 11;
    constexpr uint64_t lastVersion = 4;
    const std::map<uint64_t, Abbreviation> table = abbreviationsIn(abbreviations);
    DwarfCursor cursor(m_info);
    cursor.fixed(4);
    if (const uint64_t version = cursor.fixed(2); version > lastVersion)
        throw Unsupported("nvcc's debug information is DWARF {}, which we do not read", version);
    cursor.take(headerBytes - cursor.position());

    std::vector<DebugEntry*> parents;
    do {
        const size_t offset = cursor.position();
        const uint64_t code = cursor.variable();
        const auto abbreviation = table.find(code);
        if (code == 0 && !parents.empty()) {
            parents.pop_back();
            continue;
        }
        if (abbreviation == table.end())
            throw Unsupported("nvcc's debug information has an unknown entry at byte {}", offset);
        DebugEntry& entry = m_entries[offset];
        entry.tag = abbreviation->second.tag;
        for (const auto& [name, form] : abbreviation->second.forms)
            entry.attributes.push_back(readAttribute(cursor, name, form));
        if (!parents.empty())
            parents.back()->children.push_back(&entry);
        if (abbreviation->second.hasChildren)
            parents.push_back(&entry);
    } while (!parents.empty() && !cursor.isAtEnd());
}

const DebugEntry* DebugInfo::find(int tag, int attribute, std::string_view text) const {
    for (const auto& [offset, entry] : m_entries) {
        if (entry.tag == tag && entry.bytes(attribute) == text)
            return &entry;
    }
    return nullptr;
}

const DebugEntry* DebugInfo::follow(const DebugEntry& entry, int attribute) const {
    const std::optional<uint64_t> offset = entry.number(attribute);
    const auto found = offset ? m_entries.find(*offset) : m_entries.end();
    return found == m_entries.end() ? nullptr : &found->second;
}

int64_t memberOffsetOf(const DebugEntry& member) {
    const std::string_view expression = member.bytes(DW_AT_data_member_location);
    if (expression.empty())
        return static_cast<int64_t>(member.number(DW_AT_data_member_location).value_or(0));
    DwarfCursor cursor(expression);
    if (cursor.fixed(1) != DW_OP_plus_uconst)
        throw Unsupported("the offset of the member {} is not a constant", member.bytes(DW_AT_name));
    return static_cast<int64_t>(cursor.variable());
}

} // namespace stridescope::gpu::nvcc
