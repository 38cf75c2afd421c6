#include "core/engine/ops/factory_meta.h"
#include "core/engine/ops/pointwise.h"
#include "core/engine/tensor/generator.h"
#include "core/engine/tensor/transfer.h"
#include "core/layout/views.h"

#include <algorithm>
#include <cmath>
#include <numeric>

// These follow the order of PyTorch 2.14's draws on the CPU, so that a seed gives the same numbers.
namespace stridescope::engine::ops {
namespace {

constexpr int64_t normalBlock = 16;
constexpr uint64_t leastRangeOf64Bits = 1 << 28;

Layout inMemoryOrder(const Layout& layout, const Dims& strides) {
    Dims order = dimRange(0, layout.rank());
    std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return strides[a] > strides[b]; });
    return views::permuted(layout, order);
}

void writeInMemoryOrder(const Tensor& result, const Values& values) {
    noteHostWork(result, "random numbers come from the CPU's one stream, so that devices can be compared");
    writeValues(result.alias(inMemoryOrder(result.layout(), result.strides())), values);
}

template <class Draw>
void fillInMemoryOrder(const Tensor& result, const Draw& draw) {
    Values values(result.dtype(), result.numel());
    Generator& generator = *context().generator;
    const int64_t count = values.size();
    if (auto* floats = reinterpret_cast<float*>(values.bytes.data()); values.dtype == DType::Float32) {
        for (int64_t i = 0; i < count; ++i)
            floats[i] = static_cast<float>(draw(generator, i));
    } else {
        for (int64_t i = 0; i < count; ++i)
            values.set(i, draw(generator, i));
    }
    writeInMemoryOrder(result, values);
}

double unitDraw(Generator& generator, DType dtype) {
    return dtype == DType::Float64 ? generator.uniformDouble() : generator.uniformFloat();
}

void fillUniform(const Tensor& result, double from, double to) {
    requireFloating(result);
    if (from > to)
        throw RuntimeError("the range from {} to {} is empty", from, to);
    const DType dtype = context().dtypeOfNextFill(result.dtype());
    const double low = Scalar(from).roundedTo(dtype).toDouble();
    const double high = Scalar(to).roundedTo(dtype).toDouble();
    fillInMemoryOrder(result, [=](Generator& generator, int64_t) {
        const double unit = unitDraw(generator, dtype);
        const double value = low == 0 ? unit * high : std::fma(unit, high - low, low);
        const double rounded =
            dtype == DType::Float32 ? static_cast<float>(value) : Scalar(value).roundedTo(dtype).toDouble();
        return rounded == high ? low : value;
    });
}

void fillNormal(const Tensor& result, double mean, double deviation) {
    requireFloating(result);
    if (deviation < 0)
        throw RuntimeError("std cannot be negative, but it is {}", deviation);
    const DType dtype = context().dtypeOfNextFill(result.dtype());
    const int64_t count = result.numel();
    if (count < normalBlock || !result.layout().isContiguous()) {
        fillInMemoryOrder(result, [=](Generator& generator, int64_t) { return generator.normal() * deviation + mean; });
        return;
    }
    std::vector<double> values(count);
    const auto drawFrom = [&](int64_t first) {
        // For half types PyTorch draws whole blocks only.
        const int64_t end = isReducedFloat(dtype) ? count - (count - first) % normalBlock : count;
        std::generate(values.begin() + first, values.begin() + end,
                      [&] { return unitDraw(*context().generator, dtype); });
        for (int64_t block = first; block + normalBlock <= count; block += normalBlock) {
            for (int64_t i = block; i < block + normalBlock / 2; ++i) {
                const double radius = std::sqrt(-2 * std::log(1 - values[i]));
                const double angle = 2 * M_PI * values[i + normalBlock / 2];
                values[i] = radius * std::cos(angle);
                values[i + normalBlock / 2] = radius * std::sin(angle);
            }
        }
    };
    drawFrom(0);
    if (count % normalBlock != 0)
        drawFrom(count - normalBlock);
    fillInMemoryOrder(result, [&](Generator&, int64_t i) { return values[i] * deviation + mean; });
}

void fillIntegers(const Args& args, const Tensors& results) {
    const int64_t low = args.find("low") ? args["low"].integer() : 0;
    const int64_t high = args["high"].integer();
    if (low >= high)
        throw RuntimeError("the range from {} to {} is empty", low, high);
    requireFits(low, results[0].dtype());
    requireFits(high - 1, results[0].dtype());
    const auto range = static_cast<uint64_t>(high - low);
    fillInMemoryOrder(results[0], [=](Generator& generator, int64_t) {
        return low +
               static_cast<int64_t>((range < leastRangeOf64Bits ? generator.bits32() : generator.bits64()) % range);
    });
}

void requireProbability(double p) {
    if (!(p >= 0 && p <= 1))
        throw RuntimeError("a probability must be from 0 to 1, but it is {}", p);
}

void fillCoins(const Args& args, const Tensors& results) {
    const double p = args["p"].real();
    requireProbability(p);
    if (results[0].dtype() != DType::Bool)
        return fillInMemoryOrder(results[0],
                                 [p](Generator& generator, int64_t) { return generator.uniformDouble() < p; });
    Values coins(DType::Bool, results[0].numel());
    context().generator->tossCoins({reinterpret_cast<bool*>(coins.bytes.data()), coins.bytes.size()}, p);
    writeInMemoryOrder(results[0], coins);
}

void fillWeightedCoins(const Args& args, const Tensors& results) {
    requireFloating(args.input());
    const Values chances = readOperand(args.input());
    const DType dtype = context().dtypeOfNextFill(chances.dtype);
    fillInMemoryOrder(results[0], [&](Generator& generator, int64_t i) {
        requireProbability(chances[i].toDouble());
        return unitDraw(generator, dtype) < chances[i].toDouble();
    });
}

void fillPermutation(const Args& /*args*/, const Tensors& results) {
    Dims order(results[0].numel());
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = 0; i + 1 < order.size(); ++i)
        std::swap(order[i], order[i + context().generator->bits32() % (order.size() - i)]);
    copyInto(results[0], indexTensor(order, results[0]));
}

void rand(const Args& /*args*/, const Tensors& results) {
    fillUniform(results[0], 0, 1);
}

void randn(const Args& /*args*/, const Tensors& results) {
    fillNormal(results[0], 0, 1);
}

void normal(const Args& args, const Tensors& results) {
    fillNormal(results[0], args["mean"].real(), args["std"].real());
}

Metas sizedIntegers(const Args& args) {
    return sizedAs(args, DType::Int64);
}

void fillExponential(const Args& args, const Tensors& results) {
    requireFloating(results[0], "RuntimeError");
    const double rate = args["lambd"].real();
    if (rate <= 0)
        throw RuntimeError("lambd must be positive, but it is {}", rate);
    fillInMemoryOrder(results[0],
                      [rate](Generator& generator, int64_t) { return -std::log1p(-generator.uniformDouble()) / rate; });
}

Tensor multinomial(const Args& args) {
    const Tensor weights = op("detach", args.input());
    const int64_t count = args["num_samples"].integer();
    requireRank(weights, 1, 2);
    requireFloating(weights, "RuntimeError");
    if (count <= 0 || (count > weights.size(-1) && !args["replacement"].flag()))
        throw RuntimeError("cannot draw {} samples from {} categories", count, weights.size(-1));
    const auto holds = [](const Tensor& test) { return readItem(op("all", test)).toBool(); };
    if (!holds(op("isfinite", weights)) || !holds(op("ge", weights, 0)) || !holds(op("gt", op("sum", weights, -1), 0)))
        throw RuntimeError("the weights {} must be finite and not negative, and each row must have a positive sum",
                           args.input().text());
    // Each category waits for an exponential time that its weight shortens, and the first to finish are drawn.
    if (count == 1 || !args["replacement"].flag())
        return callOp("topk", {weights / opInPlace("exponential", op("empty_like", weights)), count})[1];
    Dims sizes = weights.sizes();
    sizes.back() = count;
    const Tensor totals = op("cumsum", weights, -1);
    const Tensor draws = op("rand", sizes, DType::Float64, weights.place());
    return op("searchsorted", totals / op("slice", totals, -1, -1, Arg()), draws);
}

} // namespace

std::vector<OpDef> randomOps() {
    constexpr unsigned like = Random | IgnoresInputValues;
    constexpr unsigned overwrites = like | WritesDirectly;
    return {
        {.signature = "rand(int... size, *, options)",
         .forms = Function | Out,
         .traits = Random,
         .meta = sized,
         .kernel = rand,
         .samples = {"2, 3", "(0,)", "5, dtype=torch.float16"},
         .rejects = {"2, dtype=torch.int32"}},
        {.signature = "randn(int... size, *, options)",
         .forms = Function | Out,
         .traits = Random,
         .meta = sized,
         .kernel = randn,
         .samples = {"2, 3", "3, 7", "20, dtype=torch.float64"}},
        {.signature = "normal(float mean, float std, int[] size, *, options)",
         .forms = Function | Out,
         .traits = Random,
         .meta = sized,
         .kernel = normal,
         .samples = {"1.0, 2.0, (2, 3)"}},
        {.signature = "randint(int high, int[] size, *, options)",
         .forms = Function | Out,
         .traits = Random,
         .meta = sizedIntegers,
         .kernel = fillIntegers,
         .samples = {"10, (2, 3)", "2**40, (3,)"},
         .rejects = {"0, (2,)"}},
        {.signature = "randint(int low, int high, int[] size, *, options)",
         .forms = Function | Out,
         .traits = Random,
         .meta = sizedIntegers,
         .kernel = fillIntegers,
         .samples = {"-3, 3, (4,)"}},
        {.signature = "randperm(int n, *, options)",
         .forms = Function | Out,
         .traits = Random,
         .meta =
             [](const Args& a) {
                 return TensorMeta{a["dtype"].valueOr(DType::Int64), Layout::contiguous({a["n"].integer()})};
             },
         .kernel = fillPermutation,
         .samples = {"6", "0"}},
        {.signature = "rand_like(Tensor input, *, options, format memory_format=None)",
         .forms = Function,
         .traits = like,
         .meta = likeInput,
         .kernel = rand,
         .samples = {"T(2, 3)"}},
        {.signature = "randn_like(Tensor input, *, options, format memory_format=None)",
         .forms = Function,
         .traits = like,
         .meta = likeInput,
         .kernel = randn,
         .samples = {"T(2, 3)"}},
        {.signature = "randint_like(Tensor input, int high, *, options)",
         .forms = Function,
         .traits = like,
         .meta = likeInput,
         .kernel = fillIntegers,
         .samples = {"N(2, 3), 5"}},
        {.signature = "randint_like(Tensor input, int low, int high, *, options)",
         .forms = Function,
         .traits = like,
         .meta = likeInput,
         .kernel = fillIntegers,
         .samples = {"N(2, 3), -2, 5"}},
        {.signature = "uniform(Tensor input, float from=0, float to=1)",
         .forms = InPlace,
         .traits = overwrites,
         .meta = likeInput,
         .kernel = [](const Args& a,
                      const Tensors& results) { fillUniform(results[0], a["from"].real(), a["to"].real()); },
         .backward = {hasZeroGradient},
         .samples = {"T(2, 3), -2, 2"},
         .rejects = {"T(2), 1, 0"}},
        {.signature = "normal(Tensor input, float mean=0, float std=1)",
         .forms = InPlace,
         .traits = overwrites,
         .meta = likeInput,
         .kernel = normal,
         .backward = {hasZeroGradient},
         .samples = {"T(2, 3), 1, 2"}},
        {.signature = "random(Tensor input, int high)",
         .forms = InPlace,
         .traits = overwrites,
         .meta = likeInput,
         .kernel = fillIntegers,
         .backward = {hasZeroGradient},
         .samples = {"N(2, 3), 5"}},
        {.signature = "random(Tensor input, int low, int high)",
         .forms = InPlace,
         .traits = overwrites,
         .meta = likeInput,
         .kernel = fillIntegers,
         .backward = {hasZeroGradient},
         .samples = {"T(2, 3), -2, 5"}},
        {.signature = "bernoulli(Tensor input)",
         .forms = Plain,
         .traits = Random,
         .meta =
             [](const Args& a) {
                 return TensorMeta{a.input().dtype(), Layout::contiguous(a.input().sizes())};
             },
         .kernel = fillWeightedCoins,
         .backward = {hasZeroGradient},
         .samples = {"U(2, 3)"},
         .rejects = {"P(2) + 1"}},
        {.signature = "bernoulli(Tensor input, float p=0.5)",
         .forms = InPlace,
         .traits = overwrites,
         .meta = likeInput,
         .kernel = fillCoins,
         .backward = {hasZeroGradient},
         .samples = {"T(2, 3), 0.3"}},
        {.signature = "exponential(Tensor input, float lambd=1)",
         .forms = InPlace,
         .traits = overwrites,
         .meta = likeInput,
         .kernel = fillExponential,
         .backward = {hasZeroGradient},
         .samples = {"T(2, 3), 2"}},
        {.signature = "multinomial(Tensor input, int num_samples, bool replacement=False)",
         .forms = Plain,
         .traits = Random,
         .composite = multinomial,
         .samples = {"P(2, 4), 2", "P(3), 5, True"},
         .rejects = {"P(2), 3", "-P(2), 1"}},
    };
}

} // namespace stridescope::engine::ops
