#include "gpu/ptx/instructions/float_formats.h"
#include "gpu/ptx/instructions/lanewise.h"
#include "gpu/ptx/instructions/table.h"

#include <algorithm>
#include <cmath>

namespace stridescope::gpu::ptx {
namespace conversion {
namespace {

struct Conversion {
    Type to;
    Type from;
    Rounding rounding = Rounding::Nearest;
    bool roundsToInteger = false;
    bool saturates = false; ///< `.sat` between integers, or `.satfinite` between floats.
};

uint64_t largestOf(Type type) {
    return UINT64_MAX >> (64 - bitsOf(type) + isSigned(type));
}

uint64_t smallestOf(Type type) {
    return isSigned(type) ? ~largestOf(type) : 0;
}

double roundedToInteger(double value, Rounding rounding) {
    switch (rounding) {
    case Rounding::TowardZero: return std::trunc(value);
    case Rounding::Down: return std::floor(value);
    case Rounding::Up: return std::ceil(value);
    default: return std::nearbyint(value);
    }
}

uint64_t integerToInteger(const Conversion& conversion, uint64_t bits) {
    const uint64_t value = extended(bits, bitsOf(conversion.from), isSigned(conversion.from));
    if (!conversion.saturates)
        return extended(value, bitsOf(conversion.to), isSigned(conversion.to));
    if (isSigned(conversion.from) && static_cast<int64_t>(value) < 0)
        return std::max(static_cast<int64_t>(value), static_cast<int64_t>(smallestOf(conversion.to)));
    return std::min(value, largestOf(conversion.to));
}

uint64_t floatToInteger(const Conversion& conversion, uint64_t bits) {
    const Type to = conversion.to;
    const double value = roundedToInteger(floatValue(conversion.from, bits), conversion.rounding);
    if (std::isnan(value))
        return conversion.from == Type::F64 || bitsOf(to) == 64
                   ? extended(uint64_t{1} << (bitsOf(to) - 1), bitsOf(to), isSigned(to))
                   : 0;
    if (value >= static_cast<double>(largestOf(to)))
        return largestOf(to);
    if (value <= static_cast<double>(static_cast<int64_t>(smallestOf(to))))
        return smallestOf(to);
    return isSigned(to) ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value);
}

/// To a format narrower than a double.
uint64_t integerToFloat(const Conversion& conversion, uint64_t bits) {
    const uint64_t value = extended(bits, bitsOf(conversion.from), isSigned(conversion.from));
    const uint64_t upper = value & ~uint64_t{UINT32_MAX};
    const double upperPart =
        isSigned(conversion.from) ? static_cast<double>(static_cast<int64_t>(upper)) : static_cast<double>(upper);
    return floatBits(conversion.to, sumRoundedToOdd(upperPart, static_cast<uint32_t>(value)), conversion.rounding);
}

uint64_t floatToFloat(const Conversion& conversion, uint64_t bits) {
    double value = floatValue(conversion.from, bits);
    if (conversion.roundsToInteger)
        value = roundedToInteger(value, conversion.rounding);
    const uint64_t result = floatBits(conversion.to, value, conversion.rounding);
    if (conversion.saturates && std::isinf(floatValue(conversion.to, result)))
        return floatBits(conversion.to, std::copysign(1e300, value), Rounding::TowardZero);
    return result;
}

template <uint64_t (*convert)(const Conversion&, uint64_t)>
void runConversion(Warp& warp, const Instruction& instruction) {
    const auto& conversion = instruction.get<Conversion>();
    forEachLane(warp.active(), [&](int lane) {
        warp.setBits(instruction.operands[0], lane, convert(conversion, warp.bits(instruction.source(0), lane)));
    });
}

template <class To, class From>
To cast(From value) {
    return static_cast<To>(value);
}

/// Through the host's arithmetic, whose rounding mode can be set. The sum rounds once, and is never -0.
template <class From>
double longToDouble(From value) {
    const double upper = static_cast<double>(static_cast<int64_t>(value >> 32)) * 0x1p32;
    return value == 0 ? 0.0 : upper + static_cast<double>(static_cast<int64_t>(value & UINT32_MAX));
}

uint32_t packHalves(uint32_t upper, uint32_t lower) {
    return upper << 16 | (lower & 0xFFFF);
}

/// The commonest conversions, which are exact or round to nearest, as loops that can be vectorised.
Handler fastHandler(const Conversion& conversion) {
    const auto is = [&](Type to, Type from) { return conversion.to == to && conversion.from == from; };
    if (conversion.saturates || conversion.roundsToInteger || conversion.rounding != Rounding::Nearest)
        return nullptr;
    if (is(Type::F32, Type::S32))
        return eachLane<cast<float, int32_t>>;
    if (is(Type::F32, Type::U32))
        return eachLane<cast<float, uint32_t>>;
    if (is(Type::F64, Type::F32))
        return eachLane<cast<double, float>>;
    if (!integerTypes.has(conversion.to) || !integerTypes.has(conversion.from))
        return nullptr;
    if (bitsOf(conversion.to) == 64)
        return forInteger(conversion.from, []<class T>(T) { return eachLane<cast<uint64_t, T>>; });
    if (bitsOf(conversion.to) == 32)
        return forInteger(conversion.from, []<class T>(T) { return eachLane<cast<uint32_t, T>>; });
    return nullptr;
}

void emitConversion(Decoder& decoder, const Conversion& conversion, const Operand& result, Operand source) {
    if (const Handler run = fastHandler(conversion)) {
        decoder.emit(run, {result}, {source});
    } else if (isFloat(conversion.from)) {
        decoder
            .emit(isFloat(conversion.to) ? runConversion<floatToFloat> : runConversion<floatToInteger>, {result},
                  {source})
            .with(conversion);
    } else if (conversion.to != Type::F64) {
        decoder
            .emit(isFloat(conversion.to) ? runConversion<integerToFloat> : runConversion<integerToInteger>, {result},
                  {source})
            .with(conversion);
    } else {
        const Operand wide = decoder.temporary(Type::U64);
        emitConversion(decoder, {Type::U64, conversion.from}, wide, source);
        const Handler run =
            isSigned(conversion.from) ? eachActiveLane<longToDouble<int64_t>> : eachActiveLane<longToDouble<uint64_t>>;
        setRounding(decoder.emit(run, {result}, {wide}), conversion.rounding);
    }
}

/// `cvt.pack`: two clamped integers below the lower bits of a third.
void runPack(Warp& warp, const Instruction& instruction) {
    const Conversion conversion{.to = instruction.get<Type>(), .from = Type::S32, .saturates = true};
    const int width = bitsOf(conversion.to);
    forEachLane(warp.active(), [&](int lane) {
        uint64_t packed = warp.bits(instruction.source(2), lane);
        for (const size_t i : {0, 1})
            packed = packed << width |
                     extended(integerToInteger(conversion, warp.bits(instruction.source(i), lane)), width, false);
        warp.setBits(instruction.operands[0], lane, packed);
    });
}

void decodePack(Decoder& decoder) {
    decoder.require("sat");
    const Type type = decoder.takeType({Type::U4, Type::S4, Type::U8, Type::S8, Type::U16, Type::S16});
    decoder.takeType({Type::S32});
    const Operand rest =
        bitsOf(type) == 16 ? decoder.constant(0, Type::B32) : decoder.source(3, decoder.takeType({Type::B32}));
    decoder
        .emit(runPack, {decoder.destination(0, Type::U32)},
              {decoder.source(1, Type::S32), decoder.source(2, Type::S32), rest})
        .with(type);
}

void decodeConversion(Decoder& decoder) {
    if (decoder.take("pack")) {
        decodePack(decoder);
        return;
    }
    constexpr TypeSet scalars = integerTypes | floatTypes | TypeSet{Type::U8, Type::S8, Type::F16, Type::BF16};
    const Type to = decoder.takeType(scalars | halfTypes | TypeSet{Type::TF32});
    Conversion conversion{elementOf(to), decoder.takeType(scalars)};
    const Type from = conversion.from;

    const std::optional<size_t> toInteger =
        isFloat(from) ? decoder.takeOneOf({"rni", "rzi", "rmi", "rpi"}) : std::nullopt;
    conversion.roundsToInteger = toInteger.has_value();
    if (toInteger)
        conversion.rounding = static_cast<Rounding>(*toInteger);
    else if (isFloat(to))
        conversion.rounding =
            decoder.take("rna") ? Rounding::NearestAway : takeRounding(decoder).value_or(Rounding::Nearest);
    else if (isFloat(from))
        decoder.refuse();
    if (conversion.rounding == Rounding::NearestAway && to != Type::TF32)
        decoder.refuse();
    conversion.saturates = isFloat(to) ? isFloat(from) && decoder.take("satfinite") : decoder.take("sat");

    // `.ftz` concerns only floats of 32 bits, on either side.
    const bool flushes = (to == Type::F32 || from == Type::F32) && decoder.take("ftz");
    const auto source = [&](size_t number) {
        return floatSource(decoder, decoder.term(number), from, flushes && from == Type::F32);
    };
    const Operand result = decoder.destination(0, to);
    if (isPair(to)) {
        const std::vector<Operand> halves{decoder.temporary(conversion.to), decoder.temporary(conversion.to)};
        emitConversion(decoder, conversion, halves[0], source(1));
        emitConversion(decoder, conversion, halves[1], source(2));
        decoder.emit(eachLane<packHalves>, {result}, halves).moving(Movement::PacksPair, 2);
    } else {
        emitConversion(decoder, conversion, result, source(1));
    }
    if (isFloat(to))
        finishFloatResult(decoder, result, to, flushes && to == Type::F32);
}

constexpr Opcode opcodes[] = {{"cvt", decodeConversion}};

} // namespace
} // namespace conversion

std::span<const Opcode> conversionOpcodes() {
    return conversion::opcodes;
}

} // namespace stridescope::gpu::ptx
