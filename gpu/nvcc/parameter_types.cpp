#include "gpu/nvcc/parameter_types.h"

#include "core/base/error.h"

#include <dwarf.h>

namespace stridescope::gpu::nvcc {
namespace {

/// Deeper types are left opaque.
constexpr int maxTypeDepth = 64;

ValueType numberType(std::optional<DType> dtype, int64_t bytes, bool isUnsigned = false) {
    return {.kind = dtype ? ValueType::Number : ValueType::Opaque,
            .bytes = bytes,
            .dtype = dtype,
            .isUnsigned = isUnsigned};
}

int64_t numberIn(const DebugEntry& entry, int attribute) {
    return static_cast<int64_t>(entry.number(attribute).value_or(0));
}

int64_t countOf(const DebugEntry& range) {
    return range.number(DW_AT_upper_bound) ? numberIn(range, DW_AT_upper_bound) + 1 : numberIn(range, DW_AT_count);
}

ValueType baseTypeOf(const DebugEntry& entry) {
    const int64_t bytes = numberIn(entry, DW_AT_byte_size);
    switch (numberIn(entry, DW_AT_encoding)) {
    case DW_ATE_boolean: return numberType(DType::Bool, bytes);
    case DW_ATE_float:
        for (const DType dtype : {DType::Float16, DType::Float32, DType::Float64}) {
            if (itemSize(dtype) == bytes)
                return numberType(dtype, bytes);
        }
        return numberType(std::nullopt, bytes);
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char: return numberType(integerDType(bytes, true), bytes, true);
    default: return numberType(integerDType(bytes, false), bytes);
    }
}

/// CUDA's and PyTorch's 16-bit floats are structs.
std::optional<DType> reducedFloatOf(const DebugEntry& entry) {
    const std::string_view name = entry.bytes(DW_AT_name);
    if (numberIn(entry, DW_AT_byte_size) != 2)
        return std::nullopt;
    if (name == "__half" || name == "Half" || name == "half_t")
        return DType::Float16;
    if (name == "__nv_bfloat16" || name == "BFloat16" || name == "bfloat16_t")
        return DType::BFloat16;
    return std::nullopt;
}

class TypeReader {
public:
    explicit TypeReader(const DebugInfo& info) : m_info(info) {}

    /// The type of a parameter or a member. What a pointer inside a pointee points to is of no interest.
    ValueType typeOf(const DebugEntry& owner, int depth = 0, bool isPointee = false) const {
        const DebugEntry* entry = m_info.follow(owner, DW_AT_type);
        if (!entry || depth > maxTypeDepth)
            return {};
        switch (entry->tag) {
        case DW_TAG_const_type: {
            ValueType type = typeOf(*entry, depth + 1, isPointee);
            type.isConst = type.isConst || isPointee;
            return type;
        }
        case DW_TAG_typedef:
        case DW_TAG_volatile_type:
        case DW_TAG_restrict_type: return typeOf(*entry, depth + 1, isPointee);
        case DW_TAG_base_type: return baseTypeOf(*entry);
        case DW_TAG_enumeration_type: {
            const int64_t bytes = numberIn(*entry, DW_AT_byte_size);
            return numberType(integerDType(bytes, false), bytes);
        }
        case DW_TAG_pointer_type:
        case DW_TAG_reference_type: return pointerTo(isPointee ? ValueType() : typeOf(*entry, depth + 1, true));
        case DW_TAG_array_type: return arrayOf(*entry, typeOf(*entry, depth + 1, isPointee));
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type: return structOf(*entry, depth, isPointee);
        default: return {};
        }
    }

private:
    static ValueType pointerTo(const ValueType& pointee) {
        const ValueType* element = &pointee;
        bool isConst = element->isConst;
        const auto isVector = [](const ValueType& type) {
            return type.fields.size() >= 2 && type.fields[0].name == "x" && type.fields[1].name == "y";
        };
        while (element->kind == ValueType::Array || isVector(*element)) {
            element = &element->fields.front().type;
            isConst = isConst || element->isConst;
        }
        return {.kind = ValueType::Pointer,
                .bytes = sizeof(uint64_t),
                .dtype = element->dtype,
                .isUnsigned = element->isUnsigned,
                .isConst = isConst};
    }

    static ValueType arrayOf(const DebugEntry& entry, ValueType element) {
        for (size_t axis = entry.children.size(); axis-- > 0;) {
            const int64_t count = countOf(*entry.children[axis]);
            ValueType array{.kind = ValueType::Array, .bytes = count * element.bytes, .count = count};
            array.fields.push_back({.type = std::move(element)});
            element = std::move(array);
        }
        return element;
    }

    ValueType structOf(const DebugEntry& entry, int depth, bool isPointee) const {
        const int64_t bytes = numberIn(entry, DW_AT_byte_size);
        if (const std::optional<DType> dtype = reducedFloatOf(entry))
            return numberType(dtype, bytes);
        ValueType type{.kind = ValueType::Struct, .name = std::string(entry.bytes(DW_AT_name)), .bytes = bytes};
        const bool isUnion = entry.tag == DW_TAG_union_type;
        for (const DebugEntry* member : entry.children) {
            const bool isStatic = member->number(DW_AT_declaration).has_value();
            if ((member->tag != DW_TAG_member && member->tag != DW_TAG_inheritance) || isStatic)
                continue;
            const bool isAlternative = isUnion && !type.fields.empty();
            for (Field& field : fieldsFor(*member, depth, isPointee)) {
                field.isInUnion = field.isInUnion || isUnion;
                field.isAlternative = field.isAlternative || isAlternative;
                type.fields.push_back(std::move(field));
            }
        }
        return type;
    }

    /// nvcc writes a base class as a member called `__b_...`. Its fields, and an unnamed member's, count as the
    /// struct's own.
    std::vector<Field> fieldsFor(const DebugEntry& member, int depth, bool isPointee) const {
        Field field{.name = std::string(member.bytes(DW_AT_name)),
                    .type = typeOf(member, depth + 1, isPointee),
                    .offset = memberOffsetOf(member),
                    .bits = static_cast<int>(numberIn(member, DW_AT_bit_size))};
        if (field.bits > 0) // DWARF counts from the highest bit
            field.firstBit = static_cast<int>(8 * field.type.bytes - numberIn(member, DW_AT_bit_offset) - field.bits);
        if (!field.name.empty() && !field.name.starts_with("__b_"))
            return {field};
        for (Field& inner : field.type.fields)
            inner.offset += field.offset;
        return field.type.fields;
    }

    const DebugInfo& m_info;
};

std::string typeNameAt(const DebugInfo& info, const DebugEntry& owner, int depth) {
    const DebugEntry* entry = info.follow(owner, DW_AT_type);
    if (!entry || depth > maxTypeDepth)
        return "void";
    const auto inner = [&] { return typeNameAt(info, *entry, depth + 1); };
    switch (entry->tag) {
    case DW_TAG_const_type: return inner().ends_with('*') ? inner() + " const" : "const " + inner();
    case DW_TAG_volatile_type: return "volatile " + inner();
    case DW_TAG_restrict_type: return inner();
    case DW_TAG_pointer_type: return inner() + "*";
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: return inner() + "&";
    case DW_TAG_array_type: {
        std::string name = inner();
        for (const DebugEntry* range : entry->children)
            name += countOf(*range) > 0 ? fmt::format("[{}]", countOf(*range)) : "[]";
        return name;
    }
    default: return std::string(entry->bytes(DW_AT_name));
    }
}

} // namespace

ValueType declaredTypeOf(const DebugInfo& info, const DebugEntry& owner) {
    return TypeReader(info).typeOf(owner);
}

std::string declaredTypeName(const DebugInfo& info, const DebugEntry& owner) {
    return typeNameAt(info, owner, 0);
}

Signature signatureOf(const DebugInfo& info, std::string_view symbol) {
    const DebugEntry* function = info.find(DW_TAG_subprogram, DW_AT_MIPS_linkage_name, symbol);
    function = function ? function : info.find(DW_TAG_subprogram, DW_AT_linkage_name, symbol);
    if (!function)
        throw Unsupported("nvcc's debug information does not describe {}", symbol);
    Signature signature;
    for (const DebugEntry* child : function->children) {
        if (child->tag == DW_TAG_formal_parameter)
            signature.push_back({std::string(child->bytes(DW_AT_name)), TypeReader(info).typeOf(*child)});
    }
    return signature;
}

} // namespace stridescope::gpu::nvcc
