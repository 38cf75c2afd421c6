#include "core/engine/cpu/instruction_set.h"
#include "core/engine/cpu/threads.h"
#include "core/engine/cpu/tuned/loops.h"
#include "core/engine/tensor/generator.h"
#include "core/plan/functors.h"
#include "tests/support/engine.h"
#include "tests/support/suite.h"

using namespace stridescope;
using namespace stridescope::engine;
using namespace stridescope::record;
using namespace stridescope::engine::cpu;
using namespace stridescope::test;

#define SS_FORCE_INSTRUCTION_SET()                                                                                     \
    QFETCH(int, set);                                                                                                  \
    if (static_cast<InstructionSet>(set) > widestInstructionSet())                                                     \
        QSKIP("this processor does not have it");                                                                      \
    limitInstructionSet(static_cast<InstructionSet>(set))

class TunedLoopsTest : public QObject {
    Q_OBJECT

    static void addSets() {
        QTest::addColumn<int>("set");
        for (const InstructionSet set : {InstructionSet::Sse2, InstructionSet::Avx2, InstructionSet::Avx512})
            QTest::newRow(std::string(instructionSetName(set)).c_str()) << static_cast<int>(set);
    }

    template <class T>
    static std::vector<T> edgesAndSamples() {
        using Limits = std::numeric_limits<T>;
        std::vector<T> inputs{0,
                              Limits::infinity(),
                              Limits::quiet_NaN(),
                              Limits::max(),
                              Limits::min(),
                              Limits::denorm_min(),
                              1,
                              T(88.7),
                              T(103.9),
                              T(709.7),
                              745};
        std::mt19937 random(5);
        for (int i = 0; i < 20'000; ++i)
            inputs.push_back(std::exp2(std::uniform_real_distribution<T>(-20, 10)(random)));
        for (size_t i = 0, count = inputs.size(); i < count; ++i)
            inputs.push_back(-inputs[i]);
        return inputs;
    }

    /// In ULP; infinite if a NaN, an infinity or the sign of a zero is lost.
    template <class T>
    static double worstError(Functor functor, long double (*exact)(long double), DType dtype) {
        std::vector<T> inputs = edgesAndSamples<T>();
        std::vector<T> results(inputs.size());
        tunedLoops()
            .of<T>()
            .mapRow(functor, true)
            .run(std::array<void*, 2>{results.data(), inputs.data()}.data(), std::ssize(inputs));
        double worst = 0;
        for (size_t i = 0; i < inputs.size(); ++i) {
            const long double wanted = exact(inputs[i]);
            const auto rounded = static_cast<T>(wanted);
            if (std::isfinite(rounded) && wanted != 0 && std::isfinite(results[i]))
                worst = std::max(worst, static_cast<double>(std::abs(results[i] - wanted) / spacingAt(rounded, dtype)));
            else if (std::isnan(rounded) ? !std::isnan(results[i])
                                         : results[i] != rounded || std::signbit(results[i]) != std::signbit(rounded))
                return HUGE_VAL;
        }
        return worst;
    }

    static Run ranWhole(const std::string& script) {
        return runRequest({.script = script, .recording = Recording::History, .mostChangedValues = 1 << 22});
    }

    const int m_threads = threadCount();

private slots:
    void cleanup() {
        limitInstructionSet(InstructionSet::Avx512);
        setThreadCount(m_threads);
    }

    void vectorMathsKeepsItsBoundAndItsEdges_data() { addSets(); }
    void vectorMathsKeepsItsBoundAndItsEdges() {
        SS_FORCE_INSTRUCTION_SET();
        for (const auto& [functor, exact] :
             std::vector<std::pair<Functor, long double (*)(long double)>>{{Functor::Exp, expl},
                                                                           {Functor::Expm1, expm1l},
                                                                           {Functor::Log, logl},
                                                                           {Functor::Log1p, log1pl},
                                                                           {Functor::Sin, sinl},
                                                                           {Functor::Cos, cosl},
                                                                           {Functor::Tanh, tanhl},
                                                                           {Functor::Erf, erfl}}) {
            const double single = worstError<float>(functor, exact, DType::Float32);
            const double twice = worstError<double>(functor, exact, DType::Float64);
            QVERIFY2(single <= 4 && twice <= 4,
                     fmt::format("{}: {} and {} ULP", kernelName(functor), single, twice).c_str());
        }
    }

    /// A vector with an extreme lane takes another path through exp.
    void anExponentialDependsOnNoNeighbour_data() { addSets(); }
    void anExponentialDependsOnNoNeighbour() {
        SS_FORCE_INSTRUCTION_SET();
        const Run run = runRequest({.script = "x = torch.linspace(-86, 86, 5001)\n"
                                              "masked = torch.stack([x, torch.full_like(x, -float('inf'))], 1)\n"
                                              "assert torch.equal(masked.exp()[:, 0], x.exp())\n"});
        QVERIFY2(!run.failure, run.failure ? run.failure->message.c_str() : "");
    }

    void shortCutsGiveTheScalarBits_data() { addSets(); }
    void shortCutsGiveTheScalarBits() {
        SS_FORCE_INSTRUCTION_SET();
        std::vector<float> values = edgesAndSamples<float>();
        for (const DType half : {DType::Float16, DType::BFloat16}) {
            Values narrowed(half, std::ssize(values));
            tunedLoops().converter(half, DType::Float32)(narrowed.bytes.data(), values.data(), narrowed.size());
            std::vector<float> widened(values.size());
            tunedLoops().converter(DType::Float32, half)(widened.data(), narrowed.bytes.data(), narrowed.size());
            for (size_t i = 0; i < values.size(); ++i)
                QVERIFY(std::isnan(values[i]) ? std::isnan(widened[i])
                                              : widened[i] == Scalar(values[i]).roundedTo(half).toDouble());
        }
        const MapRow divide = tunedLoops().of<float>().mapRow(Functor::DivFloor, true);
        for (float b : {0.1F, -3.F, 1e-6F, 0.F, HUGE_VALF, 1e30F}) {
            for (size_t i = 0; i < values.size(); ++i) {
                float a = i % 3 == 0 ? b * static_cast<float>(i) : values[i]; // at a step of the floor
                float quotient = 0;
                divide.run(std::array<void*, 3>{&quotient, &a, &b}.data(), 1);
                const float wanted = functors::flooredQuotient(a, b);
                QVERIFY2(std::isnan(wanted) ? std::isnan(quotient)
                                            : quotient == wanted && std::signbit(quotient) == std::signbit(wanted),
                         fmt::format("{} // {}", a, b).c_str());
            }
        }
    }

    /// The script checks tiles, transposes and reductions against small pieces, which take none of those paths.
    void largeOpsAgreeWithSmallPieces_data() { addSets(); }
    void largeOpsAgreeWithSmallPieces() {
        SS_FORCE_INSTRUCTION_SET();
        const Run run =
            runRequest({.script = readFile(sourcePath("tests/scripts/large.py")), .recording = Recording::Outcome});
        QVERIFY2(!run.failure,
                 run.failure ? fmt::format("line {}: {}", run.failure->span.line, run.failure->message).c_str() : "");
    }

    void resultsDependOnNoThreadCountOrInstructionSet() {
        const std::string plain = "x = torch.rand(701, 523, dtype=torch.float64, requires_grad=True)\na = x.sum()\nb = "
                                  "x.sum(0)\nc = x.t().sum(0)\nd = (x + 0.5).prod(0)\n"
                                  "e = x.view(-1).max(0)\nf = x.float().t() * 3 + x.float().t().contiguous()\ng = "
                                  "F.layer_norm(x, (523,))\n(g.unfold(1, 5, 2) ** 2).sum().backward()\n";
        const std::string maths = plain + "h = x.exp()[:, ::2].tanh()\ni = x.softmax(0)\n";
        setThreadCount(1);
        const Run first = ranWhole(maths);
        QVERIFY(!first.failure && first.changes.back().values);
        for (const int threads : {2, 3, 7}) {
            setThreadCount(threads);
            QVERIFY(ranWhole(maths).changes == first.changes);
        }
        const Run widest = ranWhole(plain);
        limitInstructionSet(InstructionSet::Sse2);
        QVERIFY(ranWhole(plain).changes == widest.changes);
    }

    void aSumDoesNotOverflowOnItsWay_data() { addSets(); }
    void aSumDoesNotOverflowOnItsWay() {
        SS_FORCE_INSTRUCTION_SET();
        const Run run = runScript("x = torch.tensor([3e38, -3e38]).repeat_interleave(128).repeat(256, 1)\n"
                                  "assert not x.sum(1).any() and not x.t().contiguous().sum(0).any()");
        QVERIFY2(!run.failure, run.failure ? run.failure->message.c_str() : "");
    }

    void aProductIsRightHoweverItIsSharedOut() {
        for (const int threads : {2, 4, 6, 7}) {
            setThreadCount(threads);
            const Run run = runScript(
                "a = torch.randint(9, (3, 205, 170))\nb = torch.randint(9, (170, 333))\nexact = a @ b\n"
                "for left in (a, a.mT.contiguous().mT):\n    for right in (b, b.t().contiguous().t()):\n"
                "        assert torch.equal(torch.bmm(left.float(), right.float().expand(3, -1, -1)).long(), exact)");
            QVERIFY(!run.failure);
        }
    }

    void theRandomStreamIsTheStandardTwister() {
        Generator generator(7);
        std::mt19937 standard(7);
        for (int i = 0; i < 2001; ++i)
            QCOMPARE(generator.bits32(), standard());
        for (const double chance : {0.0, 0.3, 1.0}) {
            Generator oneByOne = generator;
            std::array<bool, 1500> coins{};
            generator.tossCoins(coins, chance);
            for (const bool coin : coins)
                QCOMPARE(coin, oneByOne.uniformDouble() < chance);
            QCOMPARE(generator.bits32(), oneByOne.bits32());
        }
    }
};

SS_SUITE(TunedLoopsTest, "tuned_loops");
#include "test_tuned_loops.moc"
