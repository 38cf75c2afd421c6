#include "gpu/build/arguments.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "gpu/launch/launch.h"

#include <algorithm>
#include <cstring>

namespace stridescope::gpu::inline build {
namespace {

/// The most that any GPU allows, once a kernel has opted in.
constexpr int64_t maxSharedBytes = 227 << 10;

const Field* fieldNamed(const ValueType& type, const std::string& name) {
    const auto found =
        std::find_if(type.fields.begin(), type.fields.end(), [&name](const Field& each) { return each.name == name; });
    return found == type.fields.end() ? nullptr : &*found;
}

/// The fields of PyTorch's `PackedTensorAccessor`.
struct AccessorFields {
    const Field* data;
    const Field* sizes;
    const Field* strides;
};

std::optional<AccessorFields> accessorFieldsOf(const ValueType& type) {
    const AccessorFields found{fieldNamed(type, "data_"), fieldNamed(type, "sizes_"), fieldNamed(type, "strides_")};
    const auto isArray = [](const Field* field) { return field && field->type.kind == ValueType::Array; };
    const bool hasData = found.data && found.data->type.kind == ValueType::Pointer;
    return hasData && isArray(found.sizes) && isArray(found.strides) ? std::optional(found) : std::nullopt;
}

std::string numberTypeText(const ValueType& type) {
    const DType dtype = type.dtype.value_or(DType::UInt8);
    return fmt::format("{}{}", type.isUnsigned && itemSize(dtype) > 1 ? "u" : "", dtypeName(dtype));
}

std::string typeText(const Field& field) {
    const ValueType& type = field.type;
    if (field.bits > 0)
        return fmt::format("a field of {}", counted(field.bits, "bit"));
    if (type.kind == ValueType::Number)
        return "a number of type " + numberTypeText(type);
    if (type.kind == ValueType::Pointer)
        return type.dtype ? "a pointer to " + numberTypeText(type) : "a pointer";
    if (type.kind == ValueType::Array)
        return "an array of " + counted(type.count, "element");
    if (const std::optional<AccessorFields> accessor = accessorFieldsOf(type)) {
        const ValueType& data = accessor->data->type;
        return fmt::format("an accessor of a {}-D tensor{}", accessor->sizes->type.count,
                           data.dtype ? " of " + numberTypeText(data) : "");
    }
    std::vector<std::string> names;
    names.reserve(type.fields.size());
    for (const Field& each : type.fields)
        names.push_back(each.name);
    return fmt::format("the struct {} ({})", type.name, names.empty() ? "no fields" : join(names, ", "));
}

bool pointsTo(const ValueType& pointer, DType dtype) {
    if (!pointer.dtype || pointer.dtype == dtype)
        return true;
    return pointer.dtype != DType::Bool && itemSize(*pointer.dtype) == 1 && itemSize(dtype) == 1;
}

bool fitsInteger(int64_t value, int64_t bits, bool isUnsigned) {
    if (isUnsigned)
        return value >= 0 && (bits >= 63 || value >> bits == 0);
    return bits >= 64 || value >> (bits - 1) == 0 || value >> (bits - 1) == -1;
}

class Packer {
public:
    Packer(const NativeCall& call, const std::string& function) : m_call(call), m_function(function) {}

    void addParameter(const Field& parameter, const NativeValue& value) {
        m_packed.parameters.emplace_back(parameter.type.bytes);
        m_isInStruct = parameter.type.kind == ValueType::Struct;
        const std::string name =
            parameter.name.empty() ? fmt::format("parameter {}", m_packed.parameters.size()) : parameter.name;
        pack({parameter, name, 0}, value);
    }

    PackedArguments result() && { return std::move(m_packed); }

private:
    /// Where a value goes in the current parameter.
    struct Slot {
        const Field& field;
        std::string name;
        int64_t offset;

        Slot member(const Field& inner) const { return {inner, name + "." + inner.name, offset + inner.offset}; }
        Slot element(int64_t index) const {
            const Field& first = field.type.fields.front();
            return {first, fmt::format("{}[{}]", name, index), offset + index * first.type.bytes};
        }
    };

    void pack(const Slot& slot, const NativeValue& value) {
        const ValueType& type = slot.field.type;
        if (type.kind == ValueType::Opaque)
            throw Unsupported("argument {} of {}, {}, has a type that cannot be passed here",
                              m_packed.parameters.size(), m_function, slot.name)
                .withHint("a struct or a vector can be passed only to a CUDA kernel that nvcc compiles");
        if (value.argument < 0)
            return packGroup(slot, value.parts);
        const auto& argument = m_call.arguments[value.argument];
        if (const auto* number = std::get_if<Scalar>(&argument))
            return packNumber(slot, *number);
        if (std::holds_alternative<NativeTensor>(argument))
            return packTensor(slot, value.argument);
        if (type.kind != ValueType::Pointer)
            refuse(slot, "None");
        describe(slot).literal = "nullptr";
    }

    void packNumber(const Slot& slot, const Scalar& number) {
        const Field& field = slot.field;
        if (field.type.kind != ValueType::Number || !field.type.dtype)
            refuse(slot, number.text());
        const DType dtype = *field.type.dtype;
        const bool isInteger = !isFloating(dtype) && dtype != DType::Bool;
        const int64_t bits = field.bits > 0 ? field.bits : 8 * field.type.bytes;
        if ((number.isFloating() && !isFloating(dtype)) ||
            (isInteger && !fitsInteger(number.toInt(), bits, field.type.isUnsigned)))
            refuse(slot, number.text());

        uint64_t word = 0;
        number.store(dtype, reinterpret_cast<std::byte*>(&word));
        if (field.bits > 0) {
            word = (word & (~uint64_t{0} >> (64 - field.bits))) << field.firstBit;
            uint64_t neighbours = 0;
            std::memcpy(&neighbours, bytesOf(slot), field.type.bytes);
            word |= neighbours;
        }
        std::memcpy(bytesOf(slot), &word, field.type.bytes);
        KernelArgument& described = describe(slot);
        described.literal = field.bits > 0 ? std::to_string(word) : number.text();
        described.dtype = dtype;
    }

    void packTensor(const Slot& slot, size_t argument) {
        const auto& tensor = std::get<NativeTensor>(m_call.arguments[argument]);
        const std::optional<AccessorFields> accessor = accessorFieldsOf(slot.field.type);
        const int64_t rank = std::ssize(tensor.layout.sizes);
        const ValueType& pointer = accessor ? accessor->data->type : slot.field.type;
        if (pointer.kind != ValueType::Pointer || !pointsTo(pointer, tensor.dtype) ||
            (accessor && accessor->sizes->type.count != rank))
            refuse(slot, fmt::format("a {}tensor of {}", accessor ? fmt::format("{}-D ", rank) : "",
                                     dtypeName(tensor.dtype)));

        const Slot data{accessor ? *accessor->data : slot.field, slot.name,
                        slot.offset + (accessor ? accessor->data->offset : 0)};
        const int64_t firstByte = tensor.layout.offset * itemSize(tensor.dtype);
        std::memcpy(bytesOf(data), &firstByte, sizeof firstByte);
        m_packed.pointers.push_back({argument, m_packed.described.size(), pointer.isConst});
        describe(data).layout = tensor.layout;
        for (int64_t axis = 0; accessor && axis < rank; ++axis) {
            packNumber(slot.member(*accessor->sizes).element(axis), tensor.layout.sizes[axis]);
            packNumber(slot.member(*accessor->strides).element(axis), tensor.layout.strides[axis]);
        }
    }

    void packGroup(const Slot& slot, const std::vector<NativeValue>& parts) {
        const ValueType& type = slot.field.type;
        const bool isDict = !parts.empty() && !parts.front().key.empty();
        const std::string given = isDict ? "a dict" : counted(std::ssize(parts), "value");
        if (type.kind == ValueType::Array && !isDict && std::ssize(parts) <= type.count) {
            for (int64_t index = 0; index < std::ssize(parts); ++index) // as in C++, the rest are zero
                pack(slot.element(index), parts[index]);
            return;
        }
        if (type.kind != ValueType::Struct)
            refuse(slot, given);
        if (type.fields.empty())
            describe(slot);
        if (isDict)
            return packDict(slot, parts);

        std::vector<const Field*> fields;
        for (const Field& field : type.fields) {
            if (!field.isAlternative)
                fields.push_back(&field);
        }
        if (fields.size() != parts.size())
            refuse(slot, given);
        for (size_t i = 0; i < parts.size(); ++i)
            pack(slot.member(*fields[i]), parts[i]);
    }

    void packDict(const Slot& slot, const std::vector<NativeValue>& parts) {
        for (const NativeValue& part : parts) {
            if (!fieldNamed(slot.field.type, part.key))
                refuse(slot, fmt::format("a dict with the key '{}'", part.key));
        }
        for (const Field& field : slot.field.type.fields) {
            const auto part = std::find_if(parts.begin(), parts.end(),
                                           [&field](const NativeValue& each) { return each.key == field.name; });
            if (part != parts.end())
                pack(slot.member(field), *part);
            else if (!field.isInUnion)
                refuse(slot, fmt::format("a dict without '{}'", field.name));
        }
    }

    std::byte* bytesOf(const Slot& slot) {
        std::vector<std::byte>& bytes = m_packed.parameters.back();
        if (slot.offset < 0 || slot.offset + slot.field.type.bytes > std::ssize(bytes))
            throw Unsupported("the compiler places {} outside its parameter", slot.name);
        return bytes.data() + slot.offset;
    }

    KernelArgument& describe(const Slot& slot) {
        return m_packed.described.emplace_back(
            KernelArgument{.name = slot.name,
                           .parameter = static_cast<int>(m_packed.parameters.size()) - 1,
                           .fieldOffset = m_isInStruct ? slot.offset : -1});
    }

    [[noreturn]] void refuse(const Slot& slot, const std::string& given) const {
        throw TypeError("argument {} of {}, {}, is {}, but is given {}", m_packed.parameters.size(), m_function,
                        slot.name, typeText(slot.field), given);
    }

    const NativeCall& m_call;
    const std::string& m_function;
    PackedArguments m_packed;
    bool m_isInStruct = false;
};

} // namespace

std::optional<DType> integerDType(int64_t bytes, bool isUnsigned) {
    for (const DType dtype : {isUnsigned ? DType::UInt8 : DType::Int8, DType::Int16, DType::Int32, DType::Int64}) {
        if (itemSize(dtype) == bytes)
            return dtype;
    }
    return std::nullopt;
}

void PackedArguments::addAddress(const Pointer& pointer, uint64_t storageAddress) {
    const KernelArgument& place = described[pointer.described];
    std::byte* bytes = parameters[place.parameter].data() + std::max<int64_t>(place.fieldOffset, 0);
    uint64_t address = 0;
    std::memcpy(&address, bytes, sizeof address);
    address += storageAddress;
    std::memcpy(bytes, &address, sizeof address);
}

PackedArguments packedArguments(const Signature& signature, const NativeCall& call, const std::string& function) {
    const size_t count = call.values.empty() ? call.arguments.size() : call.values.size();
    if (count != signature.size()) {
        std::vector<std::string> names;
        for (const Field& parameter : signature)
            names.push_back(parameter.name.empty() ? "unnamed" : parameter.name);
        throw TypeError("{} takes {} ({}), but is given {}", function, counted(std::ssize(signature), "argument"),
                        join(names, ", "), count);
    }
    Packer packer(call, function);
    for (size_t i = 0; i < count; ++i)
        packer.addParameter(signature[i], call.values.empty() ? NativeValue{static_cast<int>(i)} : call.values[i]);
    return std::move(packer).result();
}

std::optional<Finding> refusalOfShape(const NativeCall& call, const std::string& function) {
    try {
        if (!call.grid.empty())
            validate(Launch{
                function, {call.grid[0], call.grid[1], call.grid[2]}, {call.block[0], call.block[1], call.block[2]}});
        if (call.sharedBytes < 0 || call.sharedBytes > maxSharedBytes)
            throw DeviceError("cannot launch {}: it asks for {} bytes of shared memory, but CUDA allows 0 to {}",
                              function, call.sharedBytes, maxSharedBytes);
        return std::nullopt;
    } catch (const DeviceError& refusal) {
        return Finding{FindingKind::Launch, Severity::Error, refusal.message};
    }
}

} // namespace stridescope::gpu::inline build
