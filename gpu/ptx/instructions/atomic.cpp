#include "gpu/ptx/execute/undefined.h"
#include "gpu/ptx/instructions/float_formats.h"
#include "gpu/ptx/instructions/lanewise.h"
#include "gpu/ptx/instructions/memory_modifiers.h"
#include "gpu/ptx/instructions/table.h"

#include <cstring>

namespace stridescope::gpu::ptx {
namespace atomics {
namespace {

enum class Update { Add, Min, Max, And, Or, Xor, Increment, Decrement, Exchange, CompareAndSwap };

/// The sources are the address's base, the operand, and for `cas` the new value. A `red` has no destination.
struct Atomic {
    AccessMode mode;
    int64_t offset = 0;
    Update update = Update::Add;
    Type type = Type::U32;
};

uint64_t floatSum(Type type, uint64_t a, uint64_t b, bool isGlobal) {
    // Only the units for global memory flush subnormal floats.
    const auto flushed = [&](uint64_t bits) {
        return type == Type::F32 && isGlobal ? flushSingle(static_cast<uint32_t>(bits)) : bits;
    };
    const Type element = elementOf(type);
    return flushed(forEachElement(type, [&](int shift) {
        const double first = floatValue(element, flushed(a) >> shift);
        const double second = floatValue(element, flushed(b) >> shift);
        return floatBits(element, type == Type::F64 ? first + second : sumRoundedToOdd(first, second));
    }));
}

/// All three values have been extended to 64 bits.
uint64_t updated(const Atomic& atomic, uint64_t old, uint64_t operand, uint64_t replacement, bool isGlobal) {
    const bool isLess =
        isSigned(atomic.type) ? static_cast<int64_t>(operand) < static_cast<int64_t>(old) : operand < old;
    switch (atomic.update) {
    case Update::Add: return isFloat(atomic.type) ? floatSum(atomic.type, old, operand, isGlobal) : old + operand;
    case Update::Min: return isLess ? operand : old;
    case Update::Max: return isLess ? old : operand;
    case Update::And: return old & operand;
    case Update::Or: return old | operand;
    case Update::Xor: return old ^ operand;
    case Update::Increment: return old >= operand ? 0 : old + 1;
    case Update::Decrement: return old == 0 || old > operand ? operand : old - 1;
    case Update::Exchange: return operand;
    case Update::CompareAndSwap: return old == operand ? replacement : old;
    }
    return old;
}

template <class T>
void runAtomic(Warp& warp, const Instruction& instruction) {
    const auto& atomic = instruction.get<Atomic>();
    const auto widened = [&](uint64_t bits) { return extended(bits, 8 * sizeof(T), isSigned(atomic.type)); };
    Addresses addresses;
    computeAddresses(warp, instruction, instruction.source(0), atomic.offset, addresses);
    if (warp.hasUndefined) {
        for (const Operand& value : instruction.sources().subspan(1))
            judgeUse(warp, instruction, undefinedIn(warp.frame(), value, warp.active()), "stores");
        for (const Operand& result : instruction.destinations())
            setUndefined(warp, warp.frame(), result, warp.active(), {});
    }

    for (LaneAccess access(warp, instruction, atomic.mode, addresses, warp.active()); access.next();) {
        forEachLane(access.lanes(), [&](int lane) {
            T old;
            std::memcpy(&old, access.at(lane), sizeof(T));
            const auto value = static_cast<T>(
                updated(atomic, widened(old), widened(warp.bits(instruction.source(1), lane)),
                        warp.bits(instruction.operands.back(), lane), access.space() == StateSpace::Global));
            std::memcpy(access.at(lane), &value, sizeof(T));
            warp.grid().changes += value != old;
            if (instruction.destinationCount > 0)
                warp.setBits(instruction.operands[0], lane, old);
        });
    }
}

TypeSet typesFor(Update update) {
    constexpr TypeSet integers{Type::U32, Type::U64, Type::S32, Type::S64};
    switch (update) {
    case Update::Add: return integers | floatTypes | halfTypes;
    case Update::Min:
    case Update::Max: return integers;
    case Update::Increment:
    case Update::Decrement: return {Type::U32};
    case Update::CompareAndSwap: return bitTypes;
    default: return {Type::B32, Type::B64};
    }
}

template <bool hasResult>
void decodeAtomic(Decoder& decoder) {
    const auto update = static_cast<Update>(
        decoder.requireOneOf({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"}));
    const bool compares = update == Update::CompareAndSwap;
    AccessMode mode =
        takeAccessMode(decoder, compares ? checker::Operation::CompareAndSwap : checker::Operation::Atomic);
    if (update == Update::Exchange)
        mode.operation = checker::Operation::Exchange;
    takeCacheHints(decoder);
    const Type type = decoder.takeType(typesFor(update));
    if (halfTypes.has(type))
        decoder.require("noftz");
    if (decoder.has("v2") || decoder.has("v4") || decoder.has("v8"))
        decoder.refuse();

    const size_t first = hasResult ? 1 : 0;
    const Address address = decoder.address(first, mode.space);
    mode.space = address.space;
    mode.bytes = bytesOf(type);
    std::vector<Operand> sources{address.base, decoder.source(first + 1, type)};
    if (compares)
        sources.push_back(decoder.source(first + 2, type));
    std::vector<Operand> destinations;
    if (hasResult)
        destinations.push_back(decoder.destination(0, type));
    const Handler run =
        mode.bytes == 2 ? runAtomic<uint16_t> : forRowWidth(type, []<class T>(T) { return runAtomic<T>; });
    Instruction& atomic =
        decoder.emitAccess(run, destinations, sources).with(Atomic{mode, address.offset, update, type});
    atomic.reaching(mode.space, address.offset, mode.bytes).valueType = type;
    if (update == Update::Exchange)
        atomic.moving(Movement::Exchanges);
    else
        atomic.moving(update == Update::Add ? Movement::UpdatesByAdding : Movement::Updates);
}

void runFence(Warp& warp, const Instruction& instruction) {
    warp.grid().checker.fence(warp.checked(warp.active()), instruction.get<checker::Scope>());
}

void decodeFence(Decoder& decoder) {
    decoder.takeOneOf({"sc", "acq_rel"});
    const std::optional<checker::Scope> scope = decoder.take("gl") ? checker::Scope::Device : takeScope(decoder);
    if (!scope)
        decoder.refuse();
    decoder.emit(runFence, {}, {}).with(*scope);
}

constexpr Opcode opcodes[] = {
    {"atom", decodeAtomic<true>},
    {"red", decodeAtomic<false>},
    {"fence", decodeFence},
    {"membar", decodeFence},
};

} // namespace
} // namespace atomics

std::span<const Opcode> atomicOpcodes() {
    return atomics::opcodes;
}

} // namespace stridescope::gpu::ptx
