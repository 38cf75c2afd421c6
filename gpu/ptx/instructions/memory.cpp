#include "gpu/ptx/execute/undefined.h"
#include "gpu/ptx/instructions/lanewise.h"
#include "gpu/ptx/instructions/memory_barrier.h"
#include "gpu/ptx/instructions/memory_modifiers.h"
#include "gpu/ptx/instructions/table.h"

#include <cstring>

namespace stridescope::gpu::ptx {
namespace transfers {
namespace {

using checker::Operation;

/// The first source is the address's base. A store's values follow it.
struct Transfer {
    AccessMode mode;
    int64_t offset = 0;
};

template <class T>
T readValue(const std::byte* place) {
    T value;
    std::memcpy(&value, place, sizeof(T));
    return value;
}

/// An undefined value keeps its mark in local memory, where the compiler may put any variable.
void followLoad(Warp& warp, const Instruction& instruction, const LaneAccess& access, uint32_t bytes) {
    for (uint32_t i = 0; i < instruction.destinationCount; ++i) {
        UndefinedLanes undefined;
        forEachLane(access.isLocal() ? access.lanes() : 0, [&](int lane) {
            undefined = merged(undefined, undefinedOnStack(warp, lane, access.stackOffset(lane) + i * bytes, bytes));
        });
        setUndefined(warp, warp.frame(), instruction.operands[i], access.lanes(), undefined);
    }
}

void followStore(Warp& warp, const Instruction& instruction, const LaneAccess& access, uint32_t bytes) {
    for (uint32_t i = 0; i + 1 < instruction.sources().size(); ++i) {
        const UndefinedLanes undefined = undefinedIn(warp.frame(), instruction.source(i + 1), access.lanes());
        if (access.isLocal())
            forEachLane(access.lanes(), [&](int lane) {
                setUndefinedOnStack(warp, lane, access.stackOffset(lane) + i * bytes, bytes, undefined);
            });
        else
            judgeUse(warp, instruction, undefined, "stores");
    }
}

template <class T>
void runLoad(Warp& warp, const Instruction& instruction) {
    const auto& load = instruction.get<Transfer>();
    Addresses addresses;
    computeAddresses(warp, instruction, instruction.source(0), load.offset, addresses);
    for (LaneAccess access(warp, instruction, load.mode, addresses, warp.active()); access.next();) {
        std::byte* const* places = access.places();
        for (size_t i = 0; i < instruction.destinationCount; ++i) {
            auto* row = warp.row<Stored<T>>(instruction.operands[i]);
            // NOLINTNEXTLINE(bugprone-signed-char-misuse): a signed byte is extended with its sign
            const auto loadLane = [=](int lane) { row[lane] = readValue<T>(places[lane] + i * sizeof(T)); };
            if (access.lanes() != allLanes) {
                forEachLane(access.lanes(), loadLane);
                continue;
            }
#pragma GCC unroll 8
            for (int lane = 0; lane < laneCount; ++lane)
                loadLane(lane);
        }
        if (warp.hasUndefined)
            followLoad(warp, instruction, access, sizeof(T));
    }
}

/// From a place among the kernel's parameters that was checked when it was decoded.
template <class T>
void runParameterLoad(Warp& warp, const Instruction& instruction) {
    const std::byte* place = warp.grid().launch.parameters.data() + instruction.get<int64_t>();
    for (size_t i = 0; i < instruction.destinationCount; ++i)
        warp.fill(instruction.operands[i], readValue<T>(place + i * sizeof(T)));
}

template <class T>
void runStore(Warp& warp, const Instruction& instruction) {
    const auto& store = instruction.get<Transfer>();
    const size_t length = instruction.sources().size() - 1;
    std::array<T, laneCount * LaneAccess::mostBytes / sizeof(T)> gathered;
    const T* values = warp.row<T>(instruction.source(1));
    if (length > 1 || sizeof(T) < 4) {
        values = gathered.data();
        for (size_t i = 0; i < length; ++i) {
            const SourceRow<T> row(warp, instruction.source(i + 1));
            for (int lane = 0; lane < laneCount; ++lane)
                gathered[lane * length + i] = row[lane];
        }
    }

    Addresses addresses;
    computeAddresses(warp, instruction, instruction.source(0), store.offset, addresses);
    Grid& grid = warp.grid();
    for (LaneAccess access(warp, instruction, store.mode, addresses, warp.active(),
                           reinterpret_cast<const std::byte*>(values));
         access.next();) {
        std::byte* const* places = access.places();
        bool isChange = !grid.comparesStores;
        forEachLane(grid.comparesStores ? access.lanes() : 0, [&](int lane) {
            isChange |= std::memcmp(places[lane], values + lane * length, length * sizeof(T)) != 0;
        });
        grid.changes += isChange && !access.isLocal();
        // Each element is written for all lanes in turn. Their order is the same each time, so one lane wins whole.
        for (size_t i = 0; i < length; ++i)
            forEachLane(access.lanes(), [=](int lane) {
                std::memcpy(places[lane] + i * sizeof(T), values + lane * length + i, sizeof(T));
            });
        if (warp.hasUndefined)
            followStore(warp, instruction, access, sizeof(T));
    }
}

template <class Pick>
Handler forUnsignedElement(Type type, Pick pick) {
    switch (bytesOf(type)) {
    case 1: return pick(uint8_t{});
    case 2: return pick(uint16_t{});
    case 4: return pick(uint32_t{});
    default: return pick(uint64_t{});
    }
}

template <class Pick>
Handler forLoadedElement(Type type, Pick pick) {
    if (type == Type::S8)
        return pick(int8_t{});
    return type == Type::S16 ? pick(int16_t{}) : forUnsignedElement(type, pick);
}

struct Elements {
    Type type;
    size_t count;
};

Elements takeElements(Decoder& decoder) {
    const std::optional<size_t> vector = decoder.takeOneOf({"v2", "v4", "v8"});
    return {decoder.takeType(byteTypes | bitTypes | integerTypes | floatTypes | halfTypes),
            vector ? size_t{2} << *vector : 1};
}

/// The place among the kernel's parameters, if the address is a constant one inside them.
std::optional<int64_t> parameterOffset(Decoder& decoder, const Term& address, int64_t bytes) {
    const std::optional<Symbol> symbol = decoder.function().find(address.name);
    if (!symbol || !symbol->isKernelParameter || address.value < 0 ||
        address.value > symbol->declaration->bytes - bytes)
        return std::nullopt;
    return symbol->offset + address.value;
}

void decodeLoad(Decoder& decoder) {
    AccessMode mode = takeAccessMode(decoder, Operation::Read);
    takeCacheHints(decoder);
    const Elements elements = takeElements(decoder);
    mode.bytes = bytesOf(elements.type) * static_cast<int>(elements.count);
    const Address address = decoder.address(1, mode.space);
    mode.space = address.space;
    std::vector<Operand> destinations;
    for (const Term& destination : decoder.items(decoder.term(0), elements.count))
        destinations.push_back(decoder.destination(destination, elements.type));

    if (const std::optional<int64_t> offset = parameterOffset(decoder, decoder.term(1), mode.bytes)) {
        decoder.emit(forLoadedElement(elements.type, []<class T>(T) { return runParameterLoad<T>; }), destinations, {})
            .with(*offset);
        return;
    }
    decoder
        .emitAccess(forLoadedElement(elements.type, []<class T>(T) { return runLoad<T>; }), destinations,
                    {address.base})
        .with(Transfer{mode, address.offset})
        .moving(Movement::Loads, bytesOf(elements.type))
        .reaching(mode.space, address.offset, mode.bytes);
}

void decodeStore(Decoder& decoder) {
    AccessMode mode = takeAccessMode(decoder, Operation::Write);
    takeCacheHints(decoder);
    const Elements elements = takeElements(decoder);
    mode.bytes = bytesOf(elements.type) * static_cast<int>(elements.count);
    const Address address = decoder.address(0, mode.space);
    mode.space = address.space;
    std::vector<Operand> sources{address.base};
    for (const Term& value : decoder.items(decoder.term(1), elements.count))
        sources.push_back(decoder.source(value, elements.type));
    decoder.emitAccess(forUnsignedElement(elements.type, []<class T>(T) { return runStore<T>; }), {}, sources)
        .with(Transfer{mode, address.offset})
        .moving(Movement::Stores, bytesOf(elements.type))
        .reaching(mode.space, address.offset, mode.bytes)
        .valueType = elements.type;
}

/// The sources are the bases of the two addresses, and how many bytes to read. The rest are filled with zeros.
struct AsyncCopy {
    int bytes = 0;
    int64_t toOffset = 0;
    int64_t fromOffset = 0;
};

void runAsyncCopy(Warp& warp, const Instruction& instruction) {
    const auto& copy = instruction.get<AsyncCopy>();
    const uint32_t* sizes = warp.row<uint32_t>(instruction.source(2));
    std::array<std::byte, laneCount * 16> values{};
    Addresses addresses;
    computeAddresses(warp, instruction, instruction.source(1), copy.fromOffset, addresses);
    for (uint32_t left = warp.active(); left != 0;) {
        const uint32_t size = sizes[std::countr_zero(left)];
        uint32_t lanes = 0;
        forEachLane(left, [&](int lane) { lanes |= sizes[lane] == size ? 1U << lane : 0; });
        left &= ~lanes;
        if (size > static_cast<uint32_t>(copy.bytes))
            warp.report(FindingKind::OutOfBounds, instruction, std::countr_zero(lanes),
                        "asks cp.async to read " + std::to_string(size) + " bytes, which is more than it copies");
        const AccessMode read{.space = StateSpace::Global,
                              .bytes = static_cast<int>(std::min<uint32_t>(size, copy.bytes)),
                              .alignment = copy.bytes};
        for (LaneAccess access(warp, instruction, read, addresses, size > 0 ? lanes : 0); access.next();)
            forEachLane(access.lanes(),
                        [&](int lane) { std::memcpy(&values[lane * copy.bytes], access.at(lane), read.bytes); });
    }

    computeAddresses(warp, instruction, instruction.source(0), copy.toOffset, addresses);
    const AccessMode write{.space = StateSpace::Shared, .operation = Operation::AsyncWrite, .bytes = copy.bytes};
    for (LaneAccess access(warp, instruction, write, addresses, warp.active(), values.data()); access.next();)
        forEachLane(access.lanes(),
                    [&](int lane) { std::memcpy(access.at(lane), &values[lane * copy.bytes], copy.bytes); });
    ++warp.grid().changes;
}

void runCommit(Warp& warp, const Instruction&) {
    warp.grid().checker.commitCopies(warp.checked(warp.active()));
}

void runWait(Warp& warp, const Instruction& instruction) {
    warp.grid().checker.waitForCopies(warp.checked(warp.active()), instruction.get<int>());
}

uint32_t sizeUnlessIgnored(bool isIgnored, uint32_t size) {
    return isIgnored ? 0 : size;
}

/// The operand after the size: a smaller size, or a predicate that says to read nothing.
Operand sizeToRead(Decoder& decoder, const Operand& size) {
    const std::optional<Symbol> symbol = decoder.function().find(decoder.term(3).name);
    if (!symbol || symbol->declaration->type != Type::Pred)
        return decoder.source(3, Type::U32);
    const Operand smaller = decoder.temporary(Type::U32);
    decoder.emit(eachLane<sizeUnlessIgnored>, {smaller}, {decoder.source(3, Type::Pred), size});
    return smaller;
}

void emitWaitForAllCopies(Decoder& decoder) {
    decoder.emit(runCommit, {}, {});
    decoder.emit(runWait, {}, {}).with(0);
}

void decodeAsyncCopy(Decoder& decoder) {
    decoder.require("async");
    if (decoder.has("bulk"))
        decoder.refuse();
    if (decoder.take("mbarrier")) {
        emitWaitForAllCopies(decoder);
        emitArrivalOfCopies(decoder);
        return;
    }
    if (decoder.take("commit_group")) {
        decoder.emit(runCommit, {}, {});
        return;
    }
    if (decoder.take("wait_all")) {
        emitWaitForAllCopies(decoder);
        return;
    }
    if (decoder.take("wait_group")) {
        decoder.emit(runWait, {}, {}).with(static_cast<int>(decoder.integer(0) & INT32_MAX));
        return;
    }

    const bool hasSmallerSize = countOperandsBeforePolicy(decoder) > 3;
    takeCacheHints(decoder);
    const StateSpace toSpace = decoder.takeSpace();
    const int64_t bytes = decoder.integer(2);
    if (toSpace != StateSpace::Shared || decoder.takeSpace() != StateSpace::Global ||
        (bytes != 4 && bytes != 8 && bytes != 16))
        decoder.refuse();
    const Address to = decoder.address(0, StateSpace::Shared);
    const Address from = decoder.address(1, StateSpace::Global);
    const Operand size = decoder.constant(bytes, Type::U32);
    decoder.emitAccess(runAsyncCopy, {}, {to.base, from.base, hasSmallerSize ? sizeToRead(decoder, size) : size})
        .with(AsyncCopy{static_cast<int>(bytes), to.offset, from.offset})
        .moving(Movement::CopiesAsync)
        .reaching(StateSpace::Global, from.offset, bytes);
}

/// A prefetch never faults, and there is no cache for it to fill.
void decodePrefetch(Decoder& decoder) {
    decoder.requireOneOf({"L1", "L2", "L2::evict_last", "L2::evict_normal"});
    decoder.address(0, decoder.takeSpace());
}

void runPolicy(Warp& warp, const Instruction& instruction) {
    warp.fill(instruction.operands[0], 0);
}

/// A cache policy is opaque, and steers only the caches.
void decodePolicy(Decoder& decoder) {
    decoder.takeOneOf({"fractional", "range", "cvt"});
    decoder.take("L2");
    decoder.takeSpace();
    takeCacheHints(decoder);
    decoder.term(decoder.operandCount() - 1);
    decoder.emitOperation(runPolicy, decoder.takeType({Type::B64}), {});
}

constexpr Opcode opcodes[] = {
    {"ld", decodeLoad},
    {"ldu", decodeLoad},
    {"st", decodeStore},
    {"cp", decodeAsyncCopy},
    {"prefetch", decodePrefetch},
    {"prefetchu", decodePrefetch},
    {"createpolicy", decodePolicy},
};

} // namespace
} // namespace transfers

std::span<const Opcode> memoryOpcodes() {
    return transfers::opcodes;
}

} // namespace stridescope::gpu::ptx
