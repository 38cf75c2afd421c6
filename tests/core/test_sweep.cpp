#include "core/base/error.h"
#include "core/checks/sweep/plan.h"
#include "core/checks/trials/operand.h"
#include "core/checks/trials/script/case_reader.h"
#include "tests/support/engine.h"
#include "tests/support/suite.h"
#include "tests/support/sweeps.h"

using namespace stridescope;
using namespace stridescope::record;
using namespace stridescope::shrink;
using namespace stridescope::sweep;
using namespace stridescope::trials;
using namespace stridescope::test;
using namespace std::chrono_literals;

class SweepTest : public QObject {
    Q_OBJECT

    static Case caseOf(const std::string& script) {
        TrialRunner runner(Target::parse("cpu"), 1min);
        return readCase({script}, runner, Checks::SetAside).asWritten;
    }

private slots:
    void namesTheOperandAndTheStridesThatWereRead() {
        const SweepReport report = sweepOf(misreadingScript);
        SS_COMPARE_TEXT(
            findingsText(report),
            "wrong-gradient of g: x.grad is wrong in 9 of 10 elements when g is broadcast along dimensions 0 and 1: "
            "backward read g with strides (5, 1); it has (0, 0)\n");
        const SweepFinding& finding = report.findings[0];
        QVERIFY(finding.verification.isVerified && finding.cases > 100);
        SS_COMPARE_TEXT(runScript(finding.reproducer).failure->type, "AssertionError");
        std::string mended = finding.reproducer;
        QVERIFY(!runScript(mended.replace(mended.find("grad.as_strided"), 4, "grad.contiguous()")).failure);
        const auto row = std::find(report.operands.begin(), report.operands.end(), "g") - report.operands.begin();
        QCOMPARE(report.grid[row][int(LayoutFamily::Permuted)].state, GridCell::Fails);
        QCOMPARE(report.grid[row][int(LayoutFamily::Offset)].state, GridCell::Agrees);
        QCOMPARE(report.grid[0][int(LayoutFamily::Permuted)].state, GridCell::Agrees);
    }

    void findsEachKindOfFault_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("expected");
        QTest::newRow("ignored offset")
            << "def f(t):\n    return t.as_strided(t.shape, t.stride(), 0) + 1\nx = torch.ones(3, 4)\ny = f(x)"
            << "forward read x from offset 0; it starts at 1";
        QTest::newRow("written as dense")
            << "def f(t, out):\n    out.as_strided(out.shape, (out.size(1), 1)).copy_(t)\nx = torch.rand(3, 4)\nout = "
               "torch.empty(3, 4)\nf(x, out)"
            << "stray-write of out: Line 5 writes to 4 cells of out's storage where it has no element when out has "
               "gaps between its rows: forward wrote out with strides (4, 1)";
        QTest::newRow("inside a module") << "class M(nn.Linear):\n    def forward(self, x):\n        w = self.weight\n "
                                            "       return x @ w.as_strided(w.shape, (w.size(1), 1)).t()\n"
                                            "model = nn.Sequential(M(4, 3))\ny = model(torch.rand(2, 4))"
                                         << "wrong-value of model.0.weight";
        QTest::newRow("in a container") << "def f(a, b):\n    return a + b.as_strided(b.shape, (1,))\nargs = {'a': "
                                           "torch.rand(4), 'b': torch.rand(4)}\nprint(f(**args))"
                                        << "wrong-value of args['b']";
        QTest::newRow("only in pairs") << "def f(a, b):\n    return a + b + (1 if a.stride(0) == 1 and b.stride(0) == "
                                          "0 else 0)\nx = torch.rand(3, 4)\nw = torch.rand(3, 4)\ny = f(x, w)"
                                       << "wrong-value of x, w";
        QTest::newRow("only at a warp's width") << "def f(a):\n    return a + (1 if a.size(1) > 32 and a.stride(1) > 1 "
                                                   "else 0)\nx = torch.rand(3, 4)\ny = f(x)"
                                                << "wrong-value of x";
        QTest::newRow("only in half") << "def f(a):\n    return a + (1 if a.dtype == torch.half and a.storage_offset() "
                                         "% 2 else 0)\nx = torch.rand(3, 4)\ny = f(x)"
                                      << "when x starts at an offset";
        QTest::newRow("only past 32 bits") << "def f(a):\n    return a + (1 if a.stride(0) * (a.size(0) - 1) >= 2**31 "
                                              "else 0)\nx = torch.rand(3, 4).half()\ny = f(x)"
                                           << "when x reaches past cell 2^31";
        QTest::newRow("the script's own check") << "def f(t):\n    return t.as_strided(t.shape, (1,)) * 2\nx = "
                                                   "torch.rand(4)\ntorch.testing.assert_close(f(x), x * 2)"
                                                << "wrong-value of x: result is wrong";
    }
    void findsEachKindOfFault() {
        QFETCH(QString, script);
        QFETCH(QString, expected);
        const SweepReport report = sweepOf(script.toStdString());
        SS_CONTAINS(findingsText(report), expected.toStdString());
        QVERIFY2(report.findings[0].verification.isVerified, report.findings[0].reproducer.c_str());
    }

    void rediscoversEachOriginBug_data() {
        QTest::addColumn<QString>("target");
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("expected");
        QTest::newRow("empty-gemm") << "sim"
                                    << "x = torch.randn(4, 5)\nlayer = nn.Linear(5, 3)\nlayer(x).sum().backward()"
                                    << "blas of g";
        QTest::newRow("empty-softmax")
            << "sim"
            << "x = torch.randn(4, 6, requires_grad=True)\nloss = x.softmax(1).sum()\nloss.backward()"
            << "grid.x is 0";
        QTest::newRow("overlapping-gemm") << "cpu"
                                          << "y = torch.randn(4, 3) @ torch.randn(3, 2)"
                                          << "when x overlaps itself";
        QTest::newRow("empty-scalar") << "cpu"
                                      << "a = torch.ones(2, 3)\nb = torch.rand(3)\nprint(a / b)"
                                      << "crash of b: Line 3 dies with SIGSEGV when b is empty with a stride of 0";
        QTest::newRow("empty-dropout") << "sim"
                                       << "def main():\n    x = torch.ones(2, 3)\n    y = F.dropout(x, 0.5)\nif "
                                          "__name__ == '__main__':\n    main()"
                                       << "Line 3 dies with SIGFPE when x is empty";
    }
    void rediscoversEachOriginBug() {
        QFETCH(QString, target);
        QFETCH(QString, script);
        QFETCH(QString, expected);
        const SweepReport report =
            sweepOf(script.toStdString(), target.toStdString() + ",without=" + QTest::currentDataTag());
        SS_CONTAINS(findingsText(report), expected.toStdString());
        for (const SweepFinding& finding : report.findings)
            QVERIFY2(finding.verification.isVerified && !runScript(finding.reproducer, target.toStdString()).failure,
                     finding.reproducer.c_str());
        SS_COMPARE_TEXT(findingsText(sweepOf(script.toStdString(), target.toStdString())), "");
    }

    void correctScriptsGiveNoFinding() {
        QVERIFY(soundScripts().size() > 30);
        for (const std::string& script : soundScripts()) {
            const SweepReport report = sweepOf(script);
            SS_COMPARE_TEXT(script + findingsText(report) + report.contiguousFailure, script);
            QVERIFY2(report.cases - report.excusedAfterRunning() > 500 && !report.isCutShort, script.c_str());
        }
    }

    void aDeliberateRefusalRanksLast() {
        const SweepReport report = sweepOf("def f(a, b):\n    assert a.is_contiguous(), 'a must be contiguous'\n    "
                                           "return a + b.as_strided(b.shape, (1,))\n"
                                           "x = torch.rand(4)\nw = torch.rand(4)\ny = f(x, w)");
        QCOMPARE(report.findings.size(), 2);
        QCOMPARE(report.findings[0].fault.failure.kind, FindingKind::WrongValue);
        QCOMPARE(report.findings[1].fault.failure.severity, Severity::Warning);
    }

    void aHangIsAFindingAndIsNotRepeated() {
        std::deque<TrialRunner> runners;
        runners.emplace_back(Target::parse("cpu"), 1s);
        const SweepReport report =
            sweep::sweep({"def f(a):\n    while a.numel() > 1 and a.stride(0) == 0:\n        pass\n    "
                          "return a * 2\nx = torch.rand(4)\ny = f(x)"},
                         runners, {});
        SS_CONTAINS(findingsText(report), "timeout of x: Line 6 does not end when x is broadcast along dimension 0");
        QVERIFY(report.countOf(Excuse::LikeKnownCrash) > 0 && !report.isCutShort);
    }

    void shardsShareOutTheCasesAndNamesFindThemAgain() {
        const SweepReport whole = sweepOf(misreadingScript, "cpu", {.seed = 3});
        int64_t cases = 0;
        for (int shard = 0; shard < 3; ++shard)
            cases += sweepOf(misreadingScript, "cpu", {.seed = 3, .shard = shard, .shards = 3}).cases;
        QCOMPARE(cases, whole.cases);
        const SweepReport again = sweepOf(misreadingScript, "cpu", {.seed = 3, .onlyCase = whole.findings[0].caseName});
        QCOMPARE(again.cases, 1);
        SS_COMPARE_TEXT(findingsText(again), findingsText(whole));
        QVERIFY_THROWS_EXCEPTION(UsageError, sweepOf(misreadingScript, "cpu", {.onlyCase = "g=sideways"}));
    }

    void theSeedFixesTheMixes() {
        TrialRunner runner(Target::parse("cpu"), 1min);
        const auto layouts = [&](uint64_t seed) {
            Plan plan(caseOf("x = torch.rand(3, 4)\ny = x * 2"), runner, seed);
            plan.complete(runner);
            std::set<std::string> names;
            std::string text;
            for (int64_t index = 0; index < plan.systematicCount() + 20; ++index) {
                names.insert(plan.nameAt(index));
                text += layoutText(plan.caseAt(index).operands[0].layout);
            }
            return std::ssize(names) == plan.systematicCount() + 20 ? text : "two cases share a name";
        };
        SS_COMPARE_TEXT(layouts(1), layouts(1));
        QVERIFY(layouts(1) != layouts(2));
    }

    void aStopKeepsWhatWasFound() {
        std::stop_source stop;
        std::deque<TrialRunner> runners;
        runners.emplace_back(Target::parse("cpu"), 1min, stop.get_token());
        const SweepReport report = sweep::sweep({misreadingScript}, runners, {}, [&](const SweepReport& sofar) {
            sofar.findings.empty() || stop.request_stop();
        });
        QVERIFY(report.isCutShort && report.findings.size() == 1 && !report.findings[0].verification.isVerified);
        SS_COMPARE_TEXT(runScript(report.findings[0].reproducer).failure->type, "AssertionError");
    }

    void findsTheInputs_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("names");
        QTest::newRow("a view stands for its base") << "base = torch.rand(3, 6)\nx = base[:, :4]\ny = x * 2"
                                                    << "x";
        QTest::newRow("views that alias") << "base = torch.rand(6)\na = base[1:]\nb = base[:-1]\ny = a + b"
                                          << "base";
        QTest::newRow("a view that is the result")
            << "x = torch.rand(3, 4, requires_grad=True)\ny = x.t()\ny.backward(torch.rand(4, 3))"
            << "x g";
        QTest::newRow("unpacking") << "q, k = (torch.rand(2) for _ in range(2))\ny = q * k"
                                   << "q k";
        QTest::newRow("a name bound twice") << "x = torch.rand(2)\ny = x * 2\nx = torch.rand(3)\nz = x * 3"
                                            << "x x";
        QTest::newRow("a list") << "xs = [torch.rand(2) for _ in range(2)]\ny = torch.cat(xs)"
                                << "xs[0] xs[1]";
        QTest::newRow("out") << "x = torch.rand(2)\ntorch.exp(x, out=torch.empty(2))"
                             << "x out";
        QTest::newRow("autograd.grad")
            << "x = torch.rand(2, requires_grad=True)\nd, = torch.autograd.grad((x * x).sum(), x)"
            << "x g";
        QTest::newRow("a product as an input") << "a = torch.rand(2, 2) @ torch.rand(2, 2)\ny = a.exp()"
                                               << "a";
    }
    void findsTheInputs() {
        QFETCH(QString, script);
        QFETCH(QString, names);
        const Case one = caseOf(script.toStdString());
        QStringList found;
        for (const OperandRole& role : one.program->roles)
            found.append(QString::fromStdString(role.name));
        QCOMPARE(found.join(' '), names);
        QVERIFY2(!runScript(caseScript(one).whole()).failure, caseScript(one).whole().c_str());
    }

    void saysWhyItCannotSweep() {
        QVERIFY_THROWS_EXCEPTION(UsageError, sweepOf("n = 3"));
        QVERIFY_THROWS_EXCEPTION(Unsupported, sweepOf("x = torch.rand(2, 2)\ny = torch.linalg.svd(x)"));
        SS_CONTAINS(sweepOf("x = torch.rand(2, 3)\ny = x @ x").contiguousFailure, "line 2 raises RuntimeError");
    }

    void everyLayoutKeepsTheValuesThatItCanHold() {
        std::mt19937 random(5);
        Random stream(5, 0);
        for (int round = 0; round < 200; ++round) {
            const Dims sizes = randomLayout(random).sizes;
            const Values elements = randomLike(Values(DType::Float32, 1), checkedNumel(sizes), stream);
            std::vector<NamedLayout> layouts = layoutsFor(sizes);
            layouts.push_back({"random", randomLayoutFor(sizes, false, stream)});
            QVERIFY(!sharesCells(layouts.back().layout));
            for (const NamedLayout& each : layouts) {
                const TrialOperand operand = laidOut(elements, each.layout, false);
                QCOMPARE(each.layout.sizes, sizes);
                QCOMPARE(elementsOf(operand) == elements, !sharesCells(each.layout));
                const std::string packed = packTrial(7, {operand});
                std::string_view rest = packed;
                PackedOperands again(1);
                QCOMPARE(takeTrial(rest, again), 7U);
                QVERIFY(rest.empty() && again[0].layout == operand.layout && again[0].dtype == operand.dtype());
                QVERIFY(std::ranges::equal(again[0].cells, operand.cells->bytes));
                rest = std::string_view(packed).substr(0, random() % packed.size());
                QVERIFY_THROWS_EXCEPTION(protocol::ProtocolError, takeTrial(rest, again));
            }
        }
    }

    void trialsThatOutgrowOneFrameAllRun() {
        const Case one = caseOf("x = torch.ones(2048, 2048)\ny = x[0, 0] * 2");
        TrialRunner runner(Target::parse("cpu"), 1min);
        const std::string trial = runner.pack(one.operands, 0);
        QVERIFY(trial.size() > 16 << 20);
        for (const TrialResult& result : runner.tryAll(*one.program, std::vector(65, trial)))
            QVERIFY(result.isOk());
    }
};

SS_SUITE(SweepTest, "sweep");
#include "test_sweep.moc"
