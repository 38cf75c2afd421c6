#include "gpu/ptx/decode/decoder.h"
#include "gpu/ptx/instructions/lanewise.h"
#include "gpu/ptx/instructions/special_registers.h"
#include "gpu/ptx/instructions/table.h"

#include <algorithm>

namespace stridescope::gpu::ptx {
namespace moves {
namespace {

void runMove(Warp& warp, const Instruction& instruction) {
    warp.setRow(instruction.operands[0], warp.row<std::byte>(instruction.source(0)));
}

/// The details are the width of a part. The first part is the lowest.
void runPack(Warp& warp, const Instruction& instruction) {
    const int width = instruction.get<int>();
    forEachLane(warp.active(), [&](int lane) {
        uint64_t packed = 0;
        for (size_t i = 0; i < instruction.sources().size(); ++i)
            packed |= extended(warp.bits(instruction.source(i), lane), width, false) << width * i;
        warp.setBits(instruction.operands[0], lane, packed);
    });
}

void runUnpack(Warp& warp, const Instruction& instruction) {
    const int width = instruction.get<int>();
    forEachLane(warp.active(), [&](int lane) {
        const uint64_t packed = warp.bits(instruction.source(0), lane);
        for (size_t i = 0; i < instruction.destinationCount; ++i)
            warp.setBits(instruction.operands[i], lane, extended(packed >> width * i, width, false));
    });
}

void decodeVectorMove(Decoder& decoder, Type type, size_t length) {
    // The sources are copied first, since they may be among the destinations.
    std::vector<Operand> copies;
    for (const Term& source : decoder.items(decoder.term(1), length)) {
        copies.push_back(decoder.temporary(type));
        decoder.emit(runMove, {copies.back()}, {decoder.source(source, type)}).moving(Movement::Copies);
    }
    const std::vector<Term> destinations = decoder.items(decoder.term(0), length);
    for (size_t i = 0; i < length; ++i)
        decoder.emit(runMove, {decoder.destination(destinations[i], type)}, {copies[i]}).moving(Movement::Copies);
}

void decodePacking(Decoder& decoder, Type type, const std::vector<Term>& parts, bool packs) {
    const int width = bitsOf(type) / static_cast<int>(parts.size());
    if ((parts.size() != 2 && parts.size() != 4) || width < 8)
        decoder.refuse();
    std::vector<Operand> rows;
    rows.reserve(parts.size());
    for (const Term& part : parts)
        rows.push_back(packs ? decoder.source(part, Type::B32) : decoder.destination(part, Type::B32));
    if (packs)
        decoder.emit(runPack, {decoder.destination(0, type)}, rows).with(width).moving(Movement::Packs, width / 8);
    else
        decoder.emit(runUnpack, rows, {decoder.source(1, type)}).with(width).moving(Movement::Unpacks, width / 8);
}

void decodeMove(Decoder& decoder) {
    const std::optional<size_t> vector = decoder.takeOneOf({"v2", "v4", "v8"});
    const Type type =
        decoder.takeType(TypeSet{Type::Pred} | byteTypes | bitTypes | integerTypes | floatTypes | halfTypes);
    const Term& source = decoder.term(1);
    const std::vector<Term> destinations = decoder.items(decoder.term(0));
    const std::vector<Term> sources = decoder.items(source);
    const bool isPlainName = source.kind == Term::Name && source.value == 0 && !source.isNegated;
    if (vector)
        decodeVectorMove(decoder, type, 2 << *vector);
    else if (sources.size() > 1)
        decodePacking(decoder, type, sources, true);
    else if (destinations.size() > 1)
        decodePacking(decoder, type, destinations, false);
    else if (isPlainName && specialRegisterReader(source) && !decoder.function().find(source.name))
        decoder.emitOperation(specialRegisterReader(source), type, {});
    else
        decoder.emitOperation(runMove, type, {type}).moving(Movement::Copies);
}

uint64_t addWindow(uint64_t address, uint64_t window) {
    return address + window;
}

bool isInWindow(uint64_t address, uint64_t window) {
    return address >> 32 == window >> 32;
}

bool isGlobal(uint64_t address) {
    return !isInWindow(address, window::shared) && !isInWindow(address, window::local);
}

/// 0 for global and constant memory, whose addresses are generic as they are.
uint64_t windowOf(Decoder& decoder, StateSpace space) {
    switch (space) {
    case StateSpace::Shared: return window::shared;
    case StateSpace::Local: return window::local;
    case StateSpace::Parameter: return decoder.function().isKernel() ? window::parameter : window::local;
    case StateSpace::Generic: decoder.refuse();
    default: return 0;
    }
}

void decodeAddressConversion(Decoder& decoder) {
    const bool isToSpace = decoder.take("to");
    const uint64_t window = windowOf(decoder, decoder.takeSpace());
    const Type type = decoder.takeType({Type::U64});
    if (window == 0)
        decoder.emitOperation(runMove, type, {type});
    else
        decoder.emit(eachLane<addWindow>, {decoder.destination(0, type)},
                     {decoder.source(1, type), decoder.constant(isToSpace ? -window : window, type)});
}

void runConstantSpaceTest(Warp& warp, const Instruction& instruction) {
    forEachLane(warp.active(), [&](int lane) {
        const uint64_t address = warp.bits(instruction.source(0), lane);
        const auto& ranges = instruction.get<std::vector<std::pair<uint64_t, uint64_t>>>();
        const bool isConstant = std::any_of(ranges.begin(), ranges.end(),
                                            [&](const auto& range) { return address - range.first < range.second; });
        warp.setBits(instruction.operands[0], lane, isConstant);
    });
}

void decodeSpaceTest(Decoder& decoder) {
    const StateSpace space = decoder.takeSpace();
    const uint64_t window = windowOf(decoder, space);
    if (space == StateSpace::Global) {
        decoder.emitOperation(eachLane<isGlobal>, Type::Pred, {Type::U64});
    } else if (space == StateSpace::Constant) {
        const ModuleSymbols& module = decoder.function().program().module();
        std::vector<std::pair<uint64_t, uint64_t>> ranges;
        for (const Declaration& variable : module.outline.variables) {
            if (variable.space == StateSpace::Constant && !variable.isExtern)
                ranges.emplace_back(*module.addressOf(variable.name), variable.bytes);
        }
        decoder.emitOperation(runConstantSpaceTest, Type::Pred, {Type::U64}).with(std::move(ranges));
    } else {
        decoder.emit(eachLane<isInWindow>, {decoder.destination(0, Type::Pred)},
                     {decoder.source(1, Type::U64), decoder.constant(window, Type::U64)});
    }
}

constexpr Opcode opcodes[] = {{"mov", decodeMove}, {"cvta", decodeAddressConversion}, {"isspacep", decodeSpaceTest}};

} // namespace
} // namespace moves

std::span<const Opcode> moveOpcodes() {
    return moves::opcodes;
}

} // namespace stridescope::gpu::ptx
