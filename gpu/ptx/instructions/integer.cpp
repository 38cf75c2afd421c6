#include "gpu/ptx/decode/decoder.h"
#include "gpu/ptx/execute/undefined.h"
#include "gpu/ptx/instructions/lanewise.h"
#include "gpu/ptx/instructions/table.h"

#include <algorithm>

namespace stridescope::gpu::ptx {
namespace integer {
namespace {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

/// Twice as wide, and of the same sign.
template <class T>
using Wide = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, int32_t, std::conditional_t<sizeof(T) == 4, int64_t, Int128>>,
    std::conditional_t<sizeof(T) == 2, uint32_t, std::conditional_t<sizeof(T) == 4, uint64_t, UInt128>>>;

// clang-format off
template <class T> T add(T a, T b) { return a + b; }
template <class T> T subtract(T a, T b) { return a - b; }
template <class T> T negate(T a) { return -a; }
template <class T> T absolute(T a) { return a < 0 ? static_cast<T>(-a) : a; }
template <class T> T least(T a, T b) { return b < a ? b : a; }
template <class T> T greatest(T a, T b) { return a < b ? b : a; }
template <class T> T multiplyLow(T a, T b) { return a * b; }
template <class T> T multiplyAdd(T a, T b, T c) { return a * b + c; }
template <class T> Wide<T> multiplyWide(T a, T b) { return Wide<T>{a} * Wide<T>{b}; }
template <class T> T multiplyHigh(T a, T b) { return static_cast<T>(multiplyWide(a, b) >> 8 * sizeof(T)); }
template <class T> T addDifference(T a, T b, T c) { return static_cast<T>(c + (a < b ? b - a : a - b)); }
// clang-format on

int32_t saturated(int64_t value) {
    return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
}

int32_t addSaturated(int32_t a, int32_t b) {
    return saturated(int64_t{a} + b);
}

int32_t subtractSaturated(int32_t a, int32_t b) {
    return saturated(int64_t{a} - b);
}

template <bool isSigned, bool isHigh>
uint32_t multiply24(uint32_t a, uint32_t b) {
    return static_cast<uint32_t>(extended(a, 24, isSigned) * extended(b, 24, isSigned) >> (isHigh ? 16 : 0));
}

/// A division by zero gives all ones, as on a GPU.
template <class T>
T divide(T a, T b) {
    if (b == 0)
        return static_cast<T>(-1);
    return static_cast<T>(std::is_signed_v<T> && b == static_cast<T>(-1) ? -a : a / b);
}

template <class T>
T remainder(T a, T b) {
    if (b == 0)
        return static_cast<T>(-1);
    return static_cast<T>(std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : a % b);
}

template <class T, T (*operation)(T, T)>
void runDivision(Warp& warp, const Instruction& instruction) {
    const SourceRow<T> divisors(warp, instruction.source(1));
    uint32_t byZero = 0;
    for (int lane = 0; lane < laneCount; ++lane)
        byZero |= divisors[lane] == 0 ? laneBits[lane] : 0;
    byZero &= warp.active();
    if (byZero != 0) {
        const uint16_t origin =
            originOf(warp, FindingKind::Assert, warp.site(instruction), "an integer division by zero");
        setUndefined(warp, warp.frame(), instruction.operands[0], byZero, {byZero, origin});
    }
    eachActiveLane<operation>(warp, instruction);
}

/// The destinations are the result and the carry, and the third source is the carry before. As on a GPU, a subtraction
/// adds the complement, so its carry is the opposite of a borrow.
template <class T, bool subtracts>
void runWithCarry(Warp& warp, const Instruction& instruction) {
    const SourceRow<T> first(warp, instruction.source(0));
    const SourceRow<T> second(warp, instruction.source(1));
    const SourceRow<bool> carries(warp, instruction.source(2));
    forEachLane(warp.active(), [&](int lane) {
        const T term = subtracts ? ~second[lane] : second[lane];
        const UInt128 result = UInt128{first[lane]} + term + carries[lane];
        warp.setBits(instruction.operands[0], lane, static_cast<T>(result));
        warp.setBits(instruction.operands[1], lane, result >> 8 * sizeof(T) != 0);
    });
}

struct DotProduct {
    int terms;
    bool isFirstSigned;
    bool isSecondSigned;
    int firstByte; ///< Of the second source.
};

void runDotProduct(Warp& warp, const Instruction& instruction) {
    const auto& dot = instruction.get<DotProduct>();
    const int width = 32 / dot.terms;
    forEachLane(warp.active(), [&](int lane) {
        const uint64_t first = warp.bits(instruction.source(0), lane);
        const uint64_t second = warp.bits(instruction.source(1), lane) >> 8 * dot.firstByte;
        uint64_t sum = warp.bits(instruction.source(2), lane);
        for (int i = 0; i < dot.terms; ++i)
            sum += extended(first >> width * i, width, dot.isFirstSigned) *
                   extended(second >> 8 * i, 8, dot.isSecondSigned);
        warp.setBits(instruction.operands[0], lane, sum);
    });
}

/// `add` and `sub`, also as the last step of `mad`. `usesCarry` is for the opcodes that end in c.
template <bool subtracts>
void emitSum(Decoder& decoder, Type type, bool usesCarry, const Operand& first, const Operand& second) {
    const bool setsCarry = bitsOf(type) >= 32 && decoder.take("cc");
    const Operand result = decoder.destination(0, type);
    if (setsCarry || usesCarry) {
        const Operand carry = decoder.function().carry();
        decoder.emit(forRowWidth(type, []<class T>(T) { return runWithCarry<T, subtracts>; }),
                     {result, setsCarry ? carry : decoder.temporary(Type::Pred)},
                     {first, second, usesCarry ? carry : decoder.constant(subtracts ? 1 : 0, Type::Pred)});
    } else if (type == Type::S32 && decoder.take("sat")) {
        decoder.emit(eachLane<(subtracts ? subtractSaturated : addSaturated)>, {result}, {first, second});
    } else {
        decoder
            .emit(forRowWidth(type, []<class T>(T) { return eachLane<(subtracts ? subtract<T> : add<T>)>; }), {result},
                  {first, second})
            .moving(subtracts ? Movement::Computes : Movement::Adds);
    }
}

constexpr TypeSet carryTypes{Type::U32, Type::S32, Type::U64, Type::S64};
constexpr TypeSet wordTypes{Type::U32, Type::S32};

template <bool subtracts, bool usesCarry>
void decodeSum(Decoder& decoder) {
    const Type type = decoder.takeType(usesCarry ? carryTypes : integerTypes);
    const Operand first = decoder.source(1, type);
    emitSum<subtracts>(decoder, type, usesCarry, first, decoder.source(2, type));
}

struct Product {
    Handler run;
    Type type;
    Type resultType;
    bool isLow;
};

Product takeProduct(Decoder& decoder, TypeSet types) {
    const size_t part = decoder.requireOneOf({"lo", "hi", "wide"});
    const Type type = decoder.takeType(types);
    if (part == 0)
        return {forRowWidth(type, []<class T>(T) { return eachLane<multiplyLow<T>>; }), type, type, true};
    if (part == 1)
        return {forInteger(type, []<class T>(T) { return eachLane<multiplyHigh<T>>; }), type, type, false};
    switch (type) {
    case Type::S16: return {eachLane<multiplyWide<int16_t>>, type, Type::S32, false};
    case Type::U16: return {eachLane<multiplyWide<uint16_t>>, type, Type::U32, false};
    case Type::S32: return {eachLane<multiplyWide<int32_t>>, type, Type::S64, false};
    case Type::U32: return {eachLane<multiplyWide<uint32_t>>, type, Type::U64, false};
    default: decoder.refuse();
    }
}

Product takeProduct24(Decoder& decoder, TypeSet) {
    const bool isHigh = decoder.requireOneOf({"lo", "hi"}) == 1;
    const Type type = decoder.takeType(wordTypes);
    if (isSigned(type))
        return {isHigh ? eachLane<multiply24<true, true>> : eachLane<multiply24<true, false>>, type, type, false};
    return {isHigh ? eachLane<multiply24<false, true>> : eachLane<multiply24<false, false>>, type, type, false};
}

template <auto take>
void decodeProduct(Decoder& decoder) {
    const Product product = take(decoder, integerTypes);
    decoder.emitOperation(product.run, product.resultType, {product.type, product.type}).flow = Flow::ZeroAbsorbs;
}

template <auto take, bool usesCarry>
void decodeProductSum(Decoder& decoder) {
    const Product product = take(decoder, usesCarry ? carryTypes : integerTypes);
    const Type type = product.type;
    if (product.isLow && !usesCarry && !decoder.has("cc")) {
        decoder.emitOperation(forRowWidth(type, []<class T>(T) { return eachLane<multiplyAdd<T>>; }), type,
                              {type, type, type});
        return;
    }
    const Operand part = decoder.temporary(product.resultType);
    decoder.emit(product.run, {part}, {decoder.source(1, type), decoder.source(2, type)}).flow = Flow::ZeroAbsorbs;
    emitSum<false>(decoder, product.resultType, usesCarry, part, decoder.source(3, product.resultType));
}

template <bool isRemainder>
void decodeDivision(Decoder& decoder) {
    const Type type = decoder.takeType(integerTypes);
    decoder.emitOperation(
        forInteger(type, []<class T>(T) { return runDivision<T, (isRemainder ? remainder<T> : divide<T>)>; }), type,
        {type, type});
}

template <bool isGreatest>
void decodeExtreme(Decoder& decoder) {
    const Type type = decoder.takeType(integerTypes);
    decoder.emitOperation(forInteger(type, []<class T>(T) { return eachLane<(isGreatest ? greatest<T> : least<T>)>; }),
                          type, {type, type});
}

void decodeNegation(Decoder& decoder) {
    const Type type = decoder.takeType({Type::S16, Type::S32, Type::S64});
    decoder.emitOperation(forRowWidth(type, []<class T>(T) { return eachLane<negate<T>>; }), type, {type});
}

void decodeAbsolute(Decoder& decoder) {
    const Type type = decoder.takeType({Type::S16, Type::S32, Type::S64});
    decoder.emitOperation(forInteger(type, []<class T>(T) { return eachLane<absolute<std::make_signed_t<T>>>; }), type,
                          {type});
}

void decodeDifference(Decoder& decoder) {
    const Type type = decoder.takeType(integerTypes);
    decoder.emitOperation(forInteger(type, []<class T>(T) { return eachActiveLane<addDifference<T>>; }), type,
                          {type, type, type});
}

template <int terms>
void decodeDotProduct(Decoder& decoder) {
    const int firstByte = terms == 2 && decoder.requireOneOf({"lo", "hi"}) == 1 ? 2 : 0;
    const Type first = decoder.takeType(wordTypes);
    const Type second = decoder.takeType(wordTypes);
    decoder.emitOperation(runDotProduct, Type::U32, {first, second, Type::U32})
        .with(DotProduct{terms, isSigned(first), isSigned(second), firstByte});
}

constexpr Opcode opcodes[] = {
    {"add", decodeSum<false, false>},
    {"addc", decodeSum<false, true>},
    {"sub", decodeSum<true, false>},
    {"subc", decodeSum<true, true>},
    {"mul", decodeProduct<takeProduct>},
    {"mul24", decodeProduct<takeProduct24>},
    {"mad", decodeProductSum<takeProduct, false>},
    {"madc", decodeProductSum<takeProduct, true>},
    {"mad24", decodeProductSum<takeProduct24, false>},
    {"div", decodeDivision<false>},
    {"rem", decodeDivision<true>},
    {"min", decodeExtreme<false>},
    {"max", decodeExtreme<true>},
    {"neg", decodeNegation},
    {"abs", decodeAbsolute},
    {"sad", decodeDifference},
    {"dp2a", decodeDotProduct<2>},
    {"dp4a", decodeDotProduct<4>},
};

} // namespace
} // namespace integer

std::span<const Opcode> integerOpcodes() {
    return integer::opcodes;
}

} // namespace stridescope::gpu::ptx
