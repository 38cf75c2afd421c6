#include "gpu/ptx/decode/decoder.h"
#include "gpu/ptx/execute/block.h"
#include "gpu/ptx/execute/collective.h"
#include "gpu/ptx/instructions/table.h"

#include <fmt/core.h>

#include <functional>

namespace stridescope::gpu::ptx {
namespace synchronisation {
namespace {

enum class Shuffle { Up, Down, Butterfly, Index };

template <Shuffle mode>
void shuffle(Warp&, Exchange& exchange) {
    exchange.undefinedResults = 0;
    exchange.isShuffle = true;
    forEachLane(exchange.lanes, [&](int lane) {
        // The third source has the last lane of a segment (or for `up` the first), and the bits that number segments.
        const int operand = static_cast<int>(exchange.sources[1][lane] & 31);
        const int clamp = static_cast<int>(exchange.sources[2][lane] & 31);
        const int segmentBits = static_cast<int>(exchange.sources[2][lane] >> 8 & 31);
        const int limit = (lane & segmentBits) | (clamp & ~segmentBits);
        const std::array candidates{lane - operand, lane + operand, lane ^ operand,
                                    (lane & segmentBits) | (operand & ~segmentBits)};
        const int candidate = candidates[static_cast<size_t>(mode)];
        const bool isInRange = mode == Shuffle::Up ? candidate >= limit : candidate <= limit;
        const int source = isInRange ? candidate : lane;

        const bool isPresent = (exchange.lanes >> source & 1) != 0;
        exchange.results[lane] = isPresent ? static_cast<uint32_t>(exchange.sources[0][source]) : 0;
        exchange.sourceLanes[lane] = static_cast<uint8_t>(source);
        exchange.predicate |= uint32_t{isInRange} << lane;
        exchange.readAbsentLanes |= uint32_t{!isPresent} << lane;
        exchange.undefinedResults |= (exchange.undefinedValues >> source & 1) << lane;
    });
}

uint32_t lanesWith(const Exchange& exchange, uint64_t value) {
    uint32_t lanes = 0;
    forEachLane(exchange.lanes, [&](int lane) { lanes |= uint32_t{exchange.sources[0][lane] == value} << lane; });
    return lanes;
}

enum class Vote { All, Any, Uniform, Ballot };

template <Vote mode>
void vote(Warp&, Exchange& exchange) {
    const uint32_t ballot = lanesWith(exchange, 1);
    const bool areAll = ballot == exchange.lanes;
    const std::array outcomes{areAll, ballot != 0, areAll || ballot == 0, false};
    exchange.results.fill(ballot);
    exchange.predicate = outcomes[static_cast<size_t>(mode)] ? allLanes : 0;
}

void matchAny(Warp&, Exchange& exchange) {
    forEachLane(exchange.lanes,
                [&](int lane) { exchange.results[lane] = lanesWith(exchange, exchange.sources[0][lane]); });
}

void matchAll(Warp&, Exchange& exchange) {
    const bool areEqual = lanesWith(exchange, exchange.sources[0][std::countr_zero(exchange.lanes)]) == exchange.lanes;
    exchange.results.fill(areEqual ? exchange.lanes : 0);
    exchange.predicate = areEqual ? allLanes : 0;
}

template <class T, bool isGreatest>
struct Extreme {
    uint32_t operator()(uint32_t a, uint32_t b) const {
        return (static_cast<T>(a) < static_cast<T>(b)) == isGreatest ? b : a;
    }
};

template <class Operation>
void reduce(Warp&, Exchange& exchange) {
    auto result = static_cast<uint32_t>(exchange.sources[0][std::countr_zero(exchange.lanes)]);
    forEachLane(exchange.lanes & (exchange.lanes - 1),
                [&](int lane) { result = Operation()(result, static_cast<uint32_t>(exchange.sources[0][lane])); });
    exchange.results.fill(result);
}

void syncWarp(Warp& warp, Exchange& exchange) {
    warp.grid().checker.syncWarp(warp.checked(exchange.lanes));
}

void emitCollective(Decoder& decoder, const Collective& collective, const std::vector<Operand>& destinations,
                    std::initializer_list<Type> values) {
    std::vector<Operand> sources{decoder.source(values.size() + (destinations.empty() ? 0 : 1), Type::B32)};
    for (const Type type : values)
        sources.push_back(decoder.source(sources.size(), type));
    decoder.emit(runCollective, destinations, sources).with(collective).moving(Movement::Gathers).flow = Flow::Custom;
}

using Combine = decltype(Collective::combine);

void decodeShuffle(Decoder& decoder) {
    constexpr std::array<Combine, 4> modes{shuffle<Shuffle::Up>, shuffle<Shuffle::Down>, shuffle<Shuffle::Butterfly>,
                                           shuffle<Shuffle::Index>};
    decoder.require("sync");
    const Combine combine = modes[decoder.requireOneOf({"up", "down", "bfly", "idx"})];
    const Type type = decoder.takeType({Type::B32});
    emitCollective(decoder, {"shuffle", combine}, decoder.destinationAndPredicate(type), {type, type, type});
}

void decodeVote(Decoder& decoder) {
    constexpr std::array<Combine, 4> modes{vote<Vote::All>, vote<Vote::Any>, vote<Vote::Uniform>, vote<Vote::Ballot>};
    decoder.require("sync");
    const size_t mode = decoder.requireOneOf({"all", "any", "uni", "ballot"});
    const bool isBallot = static_cast<Vote>(mode) == Vote::Ballot;
    const Type type = decoder.takeType({isBallot ? Type::B32 : Type::Pred});
    std::vector<Operand> destinations{decoder.temporary(Type::B32), decoder.temporary(Type::Pred)};
    destinations[isBallot ? 0 : 1] = decoder.destination(0, type);
    emitCollective(decoder, {"vote", modes[mode]}, destinations, {Type::Pred});
}

void decodeMatch(Decoder& decoder) {
    decoder.require("sync");
    const Combine combine = decoder.requireOneOf({"any", "all"}) == 0 ? matchAny : matchAll;
    emitCollective(decoder, {"match", combine}, decoder.destinationAndPredicate(Type::B32),
                   {decoder.takeType({Type::B32, Type::B64})});
}

template <class T>
constexpr std::array<Combine, 6> reductions{reduce<std::plus<>>,    reduce<Extreme<T, false>>, reduce<Extreme<T, true>>,
                                            reduce<std::bit_and<>>, reduce<std::bit_or<>>,     reduce<std::bit_xor<>>};

void decodeReduction(Decoder& decoder) {
    decoder.require("sync");
    const size_t operation = decoder.requireOneOf({"add", "min", "max", "and", "or", "xor"});
    const Type type = decoder.takeType({Type::U32, Type::S32, Type::B32});
    const Combine combine = isSigned(type) ? reductions<int32_t>[operation] : reductions<uint32_t>[operation];
    emitCollective(decoder, {"warp reduction", combine}, decoder.destinationAndPredicate(type), {type});
}

void runActiveMask(Warp& warp, const Instruction& instruction) {
    warp.fill(instruction.operands[0], warp.active());
}

void decodeActiveMask(Decoder& decoder) {
    decoder.emitOperation(runActiveMask, decoder.takeType({Type::B32}), {});
}

/// The sources are the barrier's number, its thread count, and the predicate of a reduction.
void runBarrier(Warp& warp, const Instruction& instruction) {
    const int lane = std::countr_zero(warp.active());
    const uint32_t number = warp.row<uint32_t>(instruction.source(0))[lane];
    const uint32_t threads = warp.row<uint32_t>(instruction.source(1))[lane];
    if (number >= Block::barrierCount)
        warp.fail(FindingKind::Barrier, instruction, lane,
                  fmt::format("uses barrier {}, but a block has only {}", number, Block::barrierCount));
    else if (threads % laneCount != 0)
        warp.fail(FindingKind::Barrier, instruction, lane,
                  fmt::format("uses a barrier of {} threads, which is no multiple of 32", threads));
    else
        warp.block().arrive(warp, instruction, number, threads, warp.predicate(instruction.source(2)));
}

// clang-format off
uint32_t countTrue(uint32_t trueCount, uint32_t) { return trueCount; }
uint32_t areAllTrue(uint32_t, uint32_t falseCount) { return falseCount == 0; }
uint32_t isAnyTrue(uint32_t trueCount, uint32_t) { return trueCount > 0; }
// clang-format on

/// `bar` is `barrier.aligned`.
template <bool isAligned>
void decodeBarrier(Decoder& decoder) {
    if (decoder.take("warp")) {
        decoder.require("sync");
        emitCollective(decoder, {"__syncwarp", syncWarp}, {}, {});
        return;
    }
    if (decoder.has("cluster"))
        decoder.refuse();
    decoder.take("cta");
    const size_t kind = decoder.requireOneOf({"sync", "arrive", "red"});
    const bool reduces = kind == 2;
    BarrierUse use{.waits = kind != 1,
                   .hasThreadCount = decoder.operandCount() > (reduces ? 3 : 1),
                   .isAligned = decoder.take("aligned") || isAligned};

    std::vector<Operand> destinations;
    if (reduces) {
        use.reduce = std::array{countTrue, areAllTrue, isAnyTrue}[decoder.requireOneOf({"popc", "and", "or"})];
        destinations.push_back(
            decoder.destination(0, decoder.takeType({use.reduce == countTrue ? Type::U32 : Type::Pred})));
    }
    size_t position = destinations.size();
    const Operand number = decoder.source(position++, Type::U32);
    const Operand threads = use.hasThreadCount ? decoder.source(position++, Type::U32) : decoder.constant(0, Type::U32);
    const Operand predicate = reduces ? decoder.source(position, Type::Pred) : decoder.constant(0, Type::Pred);
    Instruction& barrier = decoder.emit(runBarrier, destinations, {number, threads, predicate}).with(use);
    barrier.flow = Flow::Uses;
    if (use.waits && !use.hasThreadCount)
        barrier.control = Instruction::WaitsForBlock;
}

constexpr Opcode opcodes[] = {
    {"shfl", decodeShuffle},
    {"vote", decodeVote},
    {"match", decodeMatch},
    {"redux", decodeReduction},
    {"activemask", decodeActiveMask},
    {"bar", decodeBarrier<true>},
    {"barrier", decodeBarrier<false>},
};

} // namespace
} // namespace synchronisation

std::span<const Opcode> synchronisationOpcodes() {
    return synchronisation::opcodes;
}

} // namespace stridescope::gpu::ptx
