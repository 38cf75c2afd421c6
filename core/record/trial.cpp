#include "core/record/trial.h"

#include "core/base/error.h"
#include "core/record/messages.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace stridescope::record {
namespace {

constexpr int64_t wordBytes = 8;
enum OperandFlag : int64_t { RequiresGrad = 1, IsSparse = 2, IsAbsent = 4 };

size_t padded(size_t bytes) {
    return bytes + -bytes % wordBytes;
}

template <class Items>
size_t packedSize(const Items& items) {
    return wordBytes + padded(std::as_bytes(std::span(items)).size());
}

/// Writes at the end of a string, which it lengthens once by all that is to come.
class Packer {
public:
    Packer(std::string& packed, size_t bytes) {
        packed.append(bytes, '\0');
        m_next = reinterpret_cast<std::byte*>(packed.data() + packed.size() - bytes);
    }

    void putWord(int64_t word) {
        std::memcpy(m_next, &word, wordBytes);
        m_next += wordBytes;
    }

    /// Their length in bytes, and then the items, padded to a whole word.
    template <class Items>
    void putItems(const Items& items) {
        const std::span bytes = std::as_bytes(std::span(items));
        std::copy(bytes.begin(), bytes.end(), putRoom(bytes.size()));
    }

    std::byte* putRoom(size_t bytes) {
        putWord(static_cast<int64_t>(bytes));
        return std::exchange(m_next, m_next + padded(bytes));
    }

private:
    std::byte* m_next;
};

int64_t takeWord(std::string_view& packed, int64_t least = INT64_MIN, int64_t most = INT64_MAX) {
    int64_t word = 0;
    if (packed.size() < wordBytes)
        throw protocol::ProtocolError("a trial is cut short");
    std::memcpy(&word, packed.data(), wordBytes);
    packed.remove_prefix(wordBytes);
    if (word < least || word > most)
        throw protocol::ProtocolError("a trial has a number out of range");
    return word;
}

std::string_view takeBytes(std::string_view& packed) {
    const int64_t count = takeWord(packed, 0, std::ssize(packed) / wordBytes * wordBytes - wordBytes);
    const std::string_view bytes = packed.substr(0, count);
    packed.remove_prefix(padded(count));
    return bytes;
}

Dims takeDims(std::string_view& packed) {
    const std::string_view bytes = takeBytes(packed);
    Dims dims(bytes.size() / wordBytes);
    for (size_t i = 0; i < dims.size(); ++i)
        std::memcpy(&dims[i], &bytes[i * wordBytes], wordBytes);
    return dims;
}

DType takeDType(std::string_view& packed) {
    return allDTypes[takeWord(packed, 0, std::ssize(allDTypes) - 1)];
}

Values takeValues(std::string_view& packed) {
    Values values;
    values.dtype = takeDType(packed);
    const std::span bytes = std::as_bytes(std::span<const char>(takeBytes(packed)));
    values.bytes.assign(bytes.begin(), bytes.end());
    return values;
}

} // namespace

std::string packTrial(uint64_t seed, const std::vector<TrialOperand>& operands) {
    size_t size = wordBytes;
    for (const TrialOperand& operand : operands)
        size += operand.isAbsent ? wordBytes
                                 : 3 * wordBytes + packedSize(operand.layout.sizes) +
                                       packedSize(operand.layout.strides) + packedSize(operand.cells->bytes);
    std::string packed;
    Packer packer(packed, size);
    packer.putWord(static_cast<int64_t>(seed));
    for (const TrialOperand& operand : operands) {
        if (operand.isAbsent) {
            packer.putWord(IsAbsent);
            continue;
        }
        packer.putWord(operand.requiresGrad * RequiresGrad + operand.isSparse * IsSparse);
        packer.putWord(operand.layout.offset);
        packer.putItems(operand.layout.sizes);
        packer.putItems(operand.layout.strides);
        packer.putWord(static_cast<int64_t>(operand.dtype()));
        packer.putItems(operand.cells->bytes);
    }
    return packed;
}

uint64_t takeTrial(std::string_view& packed, std::span<PackedOperand> operands) {
    const auto seed = static_cast<uint64_t>(takeWord(packed));
    for (PackedOperand& operand : operands) {
        const int64_t flags = takeWord(packed);
        operand.requiresGrad = (flags & RequiresGrad) != 0;
        operand.isSparse = (flags & IsSparse) != 0;
        operand.isAbsent = (flags & IsAbsent) != 0;
        if (operand.isAbsent)
            continue;
        operand.layout.offset = takeWord(packed);
        operand.layout.sizes = takeDims(packed);
        operand.layout.strides = takeDims(packed);
        operand.dtype = takeDType(packed);
        operand.cells = std::as_bytes(std::span<const char>(takeBytes(packed)));
    }
    return seed;
}

std::byte* packOutput(std::string& packed, TrialOutput::Kind kind, std::string_view name, const Dims& sizes,
                      DType dtype, int64_t count) {
    const size_t bytes = count * itemSize(dtype);
    Packer packer(packed, 3 * wordBytes + packedSize(name) + packedSize(sizes) + padded(bytes));
    packer.putWord(kind);
    packer.putItems(name);
    packer.putItems(sizes);
    packer.putWord(static_cast<int64_t>(dtype));
    return packer.putRoom(bytes);
}

std::vector<TrialOutput> outputsOf(const TrialResult& result) {
    std::vector<TrialOutput> outputs;
    try {
        for (std::string_view rest = result.outputs; !rest.empty();) {
            TrialOutput output{static_cast<TrialOutput::Kind>(takeWord(rest, 0, TrialOutput::Number)),
                               std::string(takeBytes(rest)), takeDims(rest), takeValues(rest)};
            if (output.values.size() > checkedNumel(output.sizes))
                break;
            outputs.push_back(std::move(output));
        }
    } catch (const std::exception&) {
        // A kernel under test can scribble on anything in its process. What is missing counts as a difference.
    }
    return outputs;
}

const TrialOutput* findOutput(const std::vector<TrialOutput>& outputs, TrialOutput::Kind kind, std::string_view name) {
    const auto found = std::ranges::find_if(
        outputs, [&](const TrialOutput& output) { return output.kind == kind && output.name == name; });
    return found == outputs.end() ? nullptr : &*found;
}

void packResult(std::string& packed, const TrialResult& result) {
    const bool hasNothingToSay = result.isOk() && result.findings.empty();
    const std::string ending = hasNothingToSay ? "" : protocol::encode(static_cast<const TrialEnding&>(result));
    Packer packer(packed, packedSize(result.outputs) + packedSize(ending));
    packer.putItems(result.outputs);
    packer.putItems(ending);
}

TrialResult takeResult(std::string_view& packed) {
    TrialResult result;
    result.outputs = takeBytes(packed);
    std::string_view frame = takeBytes(packed);
    if (frame.empty())
        return result;
    std::optional<protocol::Message> message = protocol::decode(frame);
    auto* ending = message ? std::get_if<TrialEnding>(&*message) : nullptr;
    if (!ending || ending->failure.has_value() == (ending->status == Status::Ok))
        throw protocol::ProtocolError("a trial has a malformed ending");
    static_cast<TrialEnding&>(result) = std::move(*ending);
    return result;
}

} // namespace stridescope::record
