#include "gpu/ptx/instructions/float_formats.h"
#include "gpu/ptx/instructions/lanewise.h"
#include "gpu/ptx/instructions/table.h"

#include <cmath>

// Floats and doubles use the host's arithmetic, which is IEEE's too. Halves are computed as doubles and rounded once.
// An `.approx` instruction gives the nearest result, which is within the error that PTX allows it.
namespace stridescope::gpu::ptx {
namespace floating {
namespace {

/// A GPU has one NaN for float results, and it is positive.
float canonical(float value) {
    return value == value ? value : std::bit_cast<float>(0x7FFFFFFFU); // NOLINT(misc-redundant-expression)
}

double canonical(double value) {
    return value;
}

// clang-format off
template <class T> T add(T a, T b) { return canonical(a + b); }
template <class T> T subtract(T a, T b) { return canonical(a - b); }
template <class T> T multiply(T a, T b) { return canonical(a * b); }
template <class T> T multiplyAdd(T a, T b, T c) { return canonical(std::fma(a, b, c)); }
template <class T> T divide(T a, T b) { return canonical(a / b); }
template <class T> T reciprocal(T a) { return canonical(1 / a); }
template <class T> T squareRoot(T a) { return canonical(std::sqrt(a)); }
template <class T> T negate(T a) { return -a; }
template <class T> T absolute(T a) { return std::fabs(a); }
template <class T> T withSign(T sign, T a) { return std::copysign(a, sign); }

double halfAdd(double a, double b, double) { return sumRoundedToOdd(a, b); }
double halfSubtract(double a, double b, double) { return sumRoundedToOdd(a, -b); }
double halfMultiply(double a, double b, double) { return a * b; }
double halfMultiplyAdd(double a, double b, double c) { return sumRoundedToOdd(a * b, c); }

double reciprocalRoot(double a) { return 1 / std::sqrt(a); }
double sine(double a) { return std::sin(a); }
double cosine(double a) { return std::cos(a); }
double logarithm(double a) { return std::log2(a); }
double exponential(double a) { return std::exp2(a); }
double hyperbolicTangent(double a) { return std::tanh(a); }
// clang-format on

template <double (*function)(double)>
float inSingle(float a) {
    return canonical(static_cast<float>(function(a)));
}

template <double (*function)(double)>
double inHalf(double a, double, double) {
    return function(a);
}

/// The approximations of doubles read and write only the upper 32 bits.
template <double (*function)(double)>
uint64_t inUpperWord(uint64_t bits) {
    constexpr uint64_t upperWord = ~uint64_t{UINT32_MAX};
    const double result = function(std::bit_cast<double>(bits & upperWord));
    if (std::isnan(result) || std::isnan(std::bit_cast<double>(bits)))
        return uint64_t{0x7FFFFFFF} << 32;
    return (std::bit_cast<uint64_t>(result) + 0x80000000) & upperWord;
}

/// It multiplies by the reciprocal, which is flushed to zero for a divisor this large.
float divideApproximately(float a, float b) {
    return canonical(std::fabs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
}

template <class T, bool isGreatest>
T extreme(T a, T b) {
    // -0 is less than +0, and a NaN loses to any number.
    const bool isFirstLess = a < b || (a == b && std::signbit(a));
    const bool picksFirst = std::isnan(b) || (!std::isnan(a) && isFirstLess != isGreatest);
    return canonical(picksFirst ? a : b);
}

template <bool isGreatest, bool keepsNan, bool xorsSigns>
double extremeWith(double a, double b, double) {
    if (keepsNan && (std::isnan(a) || std::isnan(b)))
        return NAN;
    if (!xorsSigns)
        return extreme<double, isGreatest>(a, b);
    const double magnitude = extreme<double, isGreatest>(std::fabs(a), std::fabs(b));
    return std::signbit(a) == std::signbit(b) ? magnitude : -magnitude;
}

using OnDoubles = double (*)(double, double, double);

struct ThroughDoubles {
    OnDoubles compute;
    Type type;
};

void runThroughDoubles(Warp& warp, const Instruction& instruction) {
    const auto& operation = instruction.get<ThroughDoubles>();
    const std::span<const Operand> sources = instruction.sources();
    const Type element = elementOf(operation.type);
    forEachLane(warp.active(), [&](int lane) {
        const auto compute = [&](int shift) {
            std::array<double, 3> values{};
            for (size_t i = 0; i < sources.size(); ++i)
                values[i] = floatValue(element, warp.bits(sources[i], lane) >> shift);
            return floatBits(element, operation.compute(values[0], values[1], values[2]));
        };
        warp.setBits(instruction.operands[0], lane, forEachElement(operation.type, compute));
    });
}

#if defined(__x86_64__)
/// Without the instruction, each lane is a call into the C library.
template <class T>
[[gnu::target("avx2,fma"), gnu::flatten]] void runFusedInHardware(Warp& warp, const Instruction& instruction) {
    eachLane<multiplyAdd<T>>(warp, instruction);
}
#endif

template <class T>
Handler fusedHandler() {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return runFusedInHardware<T>;
#endif
    return eachActiveLane<multiplyAdd<T>>;
}

/// How an operation runs on each type. One that is null refuses that type.
struct Forms {
    size_t sourceCount = 1;
    Handler onSingles = nullptr;
    Handler onDoubles = nullptr;
    OnDoubles onHalves = nullptr;
};

enum class Rounds { Never, ByChoice, AsStated };

void emitFloatOperation(Decoder& decoder, const Forms& forms, Rounds rounds) {
    const Type type = decoder.takeType(floatTypes | halfTypes);
    const std::optional<Rounding> rounding = rounds == Rounds::Never ? std::nullopt : takeRounding(decoder);
    Handler run = type == Type::F32 ? forms.onSingles : forms.onDoubles;
    if (halfTypes.has(type))
        run = forms.onHalves ? runThroughDoubles : nullptr;
    const bool isDirected = rounding.value_or(Rounding::Nearest) != Rounding::Nearest;
    if (!run || (rounds == Rounds::AsStated && !rounding) || (isDirected && halfTypes.has(type)))
        decoder.refuse();

    const bool flushes = decoder.take("ftz");
    std::vector<Operand> sources;
    for (size_t i = 1; i <= forms.sourceCount; ++i)
        sources.push_back(floatSource(decoder, decoder.term(i), type, flushes));
    const Operand result = decoder.destination(0, type);
    Instruction& instruction = decoder.emit(run, {result}, sources);
    if (isPair(type))
        instruction.moving(Movement::ComputesHalves);
    else if (forms.onHalves == halfAdd)
        instruction.moving(Movement::Adds);
    if (run == runThroughDoubles)
        instruction.with(ThroughDoubles{forms.onHalves, type});
    else
        setRounding(instruction, rounding.value_or(Rounding::Nearest));
    finishFloatResult(decoder, result, type, flushes);
}

template <auto onSingles, auto onDoubles, OnDoubles onHalves>
void decodeArithmetic(Decoder& decoder) {
    emitFloatOperation(decoder, {2, eachLane<onSingles>, eachLane<onDoubles>, onHalves}, Rounds::ByChoice);
}

void decodeFused(Decoder& decoder) {
    emitFloatOperation(decoder, {3, fusedHandler<float>(), fusedHandler<double>(), halfMultiplyAdd}, Rounds::AsStated);
}

void decodeDivision(Decoder& decoder) {
    if (decoder.take("approx"))
        emitFloatOperation(decoder, {2, eachLane<divideApproximately>}, Rounds::Never);
    else if (decoder.take("full"))
        emitFloatOperation(decoder, {2, eachLane<divide<float>>}, Rounds::Never);
    else
        emitFloatOperation(decoder, {2, eachLane<divide<float>>, eachLane<divide<double>>}, Rounds::AsStated);
}

void decodeReciprocal(Decoder& decoder) {
    if (decoder.take("approx"))
        emitFloatOperation(decoder, {1, eachLane<reciprocal<float>>, eachActiveLane<inUpperWord<reciprocal<double>>>},
                           Rounds::Never);
    else
        emitFloatOperation(decoder, {1, eachLane<reciprocal<float>>, eachLane<reciprocal<double>>}, Rounds::AsStated);
}

void decodeSquareRoot(Decoder& decoder) {
    if (decoder.take("approx"))
        emitFloatOperation(decoder, {1, eachLane<squareRoot<float>>}, Rounds::Never);
    else
        emitFloatOperation(decoder, {1, eachLane<squareRoot<float>>, eachLane<squareRoot<double>>}, Rounds::AsStated);
}

void decodeReciprocalRoot(Decoder& decoder) {
    decoder.require("approx");
    const Handler onDoubles =
        decoder.has("ftz") ? eachActiveLane<inUpperWord<reciprocalRoot>> : eachLane<reciprocalRoot>;
    emitFloatOperation(decoder, {1, eachLane<inSingle<reciprocalRoot>>, onDoubles}, Rounds::Never);
}

template <double (*function)(double), bool takesHalves>
void decodeApproximation(Decoder& decoder) {
    decoder.require("approx");
    emitFloatOperation(decoder,
                       {1, eachActiveLane<inSingle<function>>, nullptr, takesHalves ? inHalf<function> : nullptr},
                       Rounds::Never);
}

template <auto onSingles, double (*onDoubles)(double)>
void decodeSign(Decoder& decoder) {
    emitFloatOperation(decoder, {1, eachLane<onSingles>, eachLane<onDoubles>, inHalf<onDoubles>}, Rounds::Never);
}

void decodeCopySign(Decoder& decoder) {
    const Type type = decoder.takeType(floatTypes);
    decoder.emitOperation(forFloat(type, []<class T>(T) { return eachLane<withSign<T>>; }), type, {type, type});
}

template <bool isGreatest>
void decodeExtreme(Decoder& decoder) {
    constexpr OnDoubles variants[2][2] = {{extremeWith<isGreatest, false, false>, extremeWith<isGreatest, false, true>},
                                          {extremeWith<isGreatest, true, false>, extremeWith<isGreatest, true, true>}};
    const bool keepsNan = decoder.take("NaN");
    const bool xorsSigns = decoder.take("xorsign");
    if (xorsSigns)
        decoder.require("abs");
    Forms forms{2, runThroughDoubles, nullptr, variants[keepsNan][xorsSigns]};
    if (!keepsNan && !xorsSigns) {
        forms.onSingles = eachLane<extreme<float, isGreatest>>;
        forms.onDoubles = eachLane<extreme<double, isGreatest>>;
    }
    emitFloatOperation(decoder, forms, Rounds::Never);
}

constexpr Opcode opcodes[] = {
    {"add", decodeArithmetic<add<float>, add<double>, halfAdd>, true},
    {"sub", decodeArithmetic<subtract<float>, subtract<double>, halfSubtract>, true},
    {"mul", decodeArithmetic<multiply<float>, multiply<double>, halfMultiply>, true},
    {"mad", decodeFused, true},
    {"fma", decodeFused},
    {"div", decodeDivision, true},
    {"min", decodeExtreme<false>, true},
    {"max", decodeExtreme<true>, true},
    {"neg", decodeSign<negate<float>, negate<double>>, true},
    {"abs", decodeSign<absolute<float>, absolute<double>>, true},
    {"copysign", decodeCopySign},
    {"rcp", decodeReciprocal},
    {"sqrt", decodeSquareRoot},
    {"rsqrt", decodeReciprocalRoot},
    {"sin", decodeApproximation<sine, false>},
    {"cos", decodeApproximation<cosine, false>},
    {"lg2", decodeApproximation<logarithm, false>},
    {"ex2", decodeApproximation<exponential, true>},
    {"tanh", decodeApproximation<hyperbolicTangent, true>},
};

} // namespace
} // namespace floating

std::span<const Opcode> floatOpcodes() {
    return floating::opcodes;
}

} // namespace stridescope::gpu::ptx
