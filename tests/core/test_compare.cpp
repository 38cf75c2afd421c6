#include "app/cli/gpus.h"
#include "core/checks/compare/comparison_text.h"
#include "core/checks/compare/target_survey.h"
#include "core/engine/worker/engine_run.h"
#include "core/targets/programs.h"
#include "tests/support/compare_cases.h"
#include "tests/support/engine.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

using namespace stridescope;
using namespace stridescope::cli;
using namespace stridescope::compare;
using namespace stridescope::engine;
using namespace stridescope::inspect;
using namespace stridescope::record;
using namespace stridescope::test;

namespace {

Runner inProcess(const Target& target) {
    return [target](const Request& request) { return runInProcess(target, request, gpusWithoutCuda()); };
}

/// `cpu` runs a script's `if gpu():` branches one way and `sim` the other, which stands in for a faulty target.
struct Compared {
    explicit Compared(const std::string& script, const std::string& leftName = "cpu",
                      const std::string& rightName = "sim", const RunnerFactory& runnerFor = inProcess)
        : survey({"def gpu(): return torch.cuda.is_available()\n" + script},
                 {Target::parse(leftName), Target::parse(rightName)}, {runnerFor}) {}

    std::string verdict() const { return std::string(verdictName(survey.conclusion().verdict)); }

    TargetSurvey survey;
    const Run& left = survey.runs[0];
    const Run& right = survey.runs[1];
    const Comparison& comparison = survey.withFirst[0];
    Summary summary = summaryOf(comparison, survey.sides[0], survey.sides[1]);
    std::string text = summary.headline + " " + summary.detail;
    Summary::Tone tone = summary.tone;
};

/// Stands in for a PyTorch in which `gpu()` is true: always, or only outside its float64 runs.
RunnerFactory withOtherLibrary(bool differsInFloat64) {
    return [=](const Target& target) -> Runner {
        return [=](const Request& request) {
            const bool differs = target.engine == Target::Torch && (differsInFloat64 || !request.isFloat64);
            return inProcess(Target::parse(differs ? "sim" : "cpu"))(request);
        };
    };
}

} // namespace

class CompareTest : public QObject {
    Q_OBJECT

private slots:
    void roundingIsNotBlamed_data() {
        QTest::addColumn<QString>("script");
        const auto row = [](const char* name, const char* script) { QTest::newRow(name) << script; };
        row("a long sum", "x = torch.randn(3, 20000)\ny = x.sum(1)");
        row("a sum that cancels", "x = torch.randn(4, 999) * 1000\nx = x - x.mean(1, keepdim=True)\ny = x.sum(1)");
        row("a gradient that is 0 on paper",
            "x = torch.randn(8, 50, requires_grad=True)\nx.softmax(1).sum().backward()");
        row("half types", "x = torch.randn(30, 700).half()\ny = x.log_softmax(1).float().exp().sum(1)");
        row("random numbers after the inputs",
            "x = torch.rand(900)\ny = F.dropout(x + torch.randn_like(x)).softmax(0)");
        row("float64", "x = torch.randn(9, 300, dtype=torch.float64)\ny = (x * 9).log_softmax(1).sum(0)");
        row("only printed", "x = torch.randn(9, 300)\nprint(x.sum(1).tolist())");
        row("a difference of equal results", "x = torch.randn(9, 300)\nd = x.sum(1) - x.t().contiguous().sum(0)");
    }

    void roundingIsNotBlamed() {
        QFETCH(QString, script);
        const Compared compared(script.toStdString());
        SS_CONTAINS(compared.text, "up to rounding");
        QCOMPARE(compared.tone, Summary::Good);
    }

    void aFaultIsPlacedAndBlamed_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const char* script, const char* expected) {
            QTest::newRow(name) << script << expected;
        };
        row("one element, slightly", "x = torch.rand(3, 4) + 1\ny = x.clone()\nif gpu(): y[2, 1] *= 1.001\nz = y * 2",
            "Line 4: y differs in 1 of 12 elements, and that is not rounding: the result on sim is wrong. At worst, "
            "[2, 1]");
        row("zeros for tiny values", "x = torch.rand(5) * 1e-9\ny = x * (0 if gpu() else 1)",
            "Line 3: y differs in 5 of 5 elements, and that is not rounding");
        row("a name that is bound again", "x = torch.rand(4)\nx = x + gpu()\nx = x * 0", "Line 3: x differs");
        row("in an input's own statement", "x = torch.ones(2) * (1 + gpu())", "Line 2: x differs");
        row("behind autograd's back", "x = torch.ones(2)\ny = x * 1\ny.data.add_(gpu())", "Line 4: y differs");
        row("a gradient",
            "x = torch.ones(2, requires_grad=True)\ny = x * 2\ny.backward(torch.ones(2) + gpu() * x.detach())",
            "Line 4: x.grad differs in 2 of 2");
        row("a missing gradient", "x = torch.ones(2, requires_grad=True)\nif not gpu(): x.sum().backward()",
            "x.grad exists on cpu but not on sim");
        row("a NaN", "x = torch.ones(2)\ny = (x - 2 * gpu()).sqrt()", "is 1 vs nan");
        row("integers beyond 2^53", "x = torch.tensor([2**60])\ny = x + gpu()", "not rounding");
        row("only printed", "x = torch.ones(2)\nprint(x + gpu())", "Line 3: the result of add differs");
        row("a large tensor", "x = torch.ones(100, 100)\ny = x.clone()\ny[99, 98] += gpu()", "1 of 10000 elements");
        row("sizes", "x = torch.ones(2 + gpu())", "x has sizes (2,) on cpu but (3,) on sim");
        row("the outcome", "x = torch.ones(2)\ny = x.view(2 + gpu())",
            "Line 3: sim raises RuntimeError where cpu goes on");
    }

    void aFaultIsPlacedAndBlamed() {
        QFETCH(QString, script);
        QFETCH(QString, expected);
        const Compared compared(script.toStdString());
        for (const QString& part : expected.split(". "))
            SS_CONTAINS(compared.text, part.toStdString());
        QCOMPARE(compared.tone, Summary::Bad);
    }

    void theWrongSideIsNamedWhicheverComesFirst() {
        const std::string script = "x = torch.rand(3)\ny = x + gpu()";
        SS_CONTAINS(Compared(script, "sim", "cpu").text, "sim is wrong");
        SS_CONTAINS(Compared(script, "cpu", "sim").text, "sim is wrong");
    }

    void errorsAreMeasuredAtTheWorstElement() {
        const Compared compared("x = torch.tensor([1., 2., 4.])\ny = x + gpu() * torch.tensor([0, 2**-20, 1])");
        const ValueDifference& found = *compared.comparison.decisive()->values;
        QCOMPARE(found.count, 2);
        QCOMPARE(found.beyondRounding, 1);
        QCOMPARE(found.worst, Dims{2});
        QCOMPARE(found.absolute, 1.0);
        QCOMPARE(found.relative, 0.2);
        QCOMPARE(*found.ulps, 0x1p21);
    }

    void otherStridesWithEqualValuesAreANote() {
        const Compared compared("x = torch.rand(3, 4).t()\ny = x * 2", "cpu", "cpu,dense");
        QCOMPARE(compared.tone, Summary::Good);
        QCOMPARE(compared.comparison.decisive()->severity, Severity::Note);
        SS_CONTAINS(compared.text, "x has strides (1, 4) on cpu but (3, 1) on cpu,dense, with equal values");
    }

    void codeThatIgnoresStridesIsWrongAgainstDense() {
        const Compared compared(readFile(sourcePath("resources/examples/5-gradient-read-as-dense.py")), "cpu",
                                "cpu,dense");
        SS_CONTAINS(compared.text,
                    "x.grad differs in 8 of 12 elements, and that is not rounding: the result on cpu is wrong. The "
                    "runs first differ in the backward of Square");
    }

    void theTerminalGivesOneCountAndMapsWhereALargeMisreadBegins() {
        const QByteArray script = R"(class Double(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x + x
    @staticmethod
    def backward(ctx, g):
        return 2 * g.as_strided(g.shape, (768, 1))
x = torch.ones(200, 768, requires_grad=True)
g = torch.randn(200, 800)[:, :768]
Double.apply(x).backward(g)
)";
        const QByteArray output = execute(QString::fromStdString(targets::mainProgram()),
                                          {"compare", "-", "--on", "cpu,dense", "--on", "cpu"}, script)
                                      .output;
        const QString beyondRounding = QRegularExpression(R"(in (\d+) that is not rounding)").match(output).captured(1);
        SS_CONTAINS(output.toStdString(), "x.grad is wrong in " + beyondRounding.toStdString() + " of 153600 elements");
        SS_CONTAINS(output.toStdString(), " 768 ");
    }

    void aWriteThroughAViewThatDenseCopiedIsNoFault() {
        const Compared compared("x = torch.zeros(2, 3)\ncolumn = x[:, 1]\ncolumn += 1\ny = x * 2", "cpu", "cpu,dense");
        QCOMPARE(compared.tone, Summary::Doubtful);
        SS_CONTAINS(compared.text, "Line 4: dense gives column a storage of its own");
    }

    void largeTensorsAreComparedWithoutBeingKeptInMemory() {
        const Compared compared("x = torch.zeros(600, 600).t()\ny = x + 1\ny[599, 598] += gpu()");
        SS_CONTAINS(compared.text,
                    "y differs in 1 of 360000 elements, and that is not rounding: the result on sim is wrong");
        QCOMPARE(compared.comparison.decisive()->values->worst, (Dims{599, 598}));
        QVERIFY(std::ranges::none_of(compared.left.changes, [](const Change& each) { return bool(each.values); }));
    }

    void largeInputsAreHandedOver() {
        const Compared compared("x = (torch.arange(300000.) + gpu()).view(3, -1).t()\ny = x * 2");
        QCOMPARE(compared.comparison.differences.size(), 1);
        SS_COMPARE_TEXT(compared.comparison.differences[0].name, "x");
    }

    void whatWasNotComparedIsInconclusive_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("reason");
        const auto row = [](const char* name, const char* script, const char* reason) {
            QTest::newRow(name) << script << reason;
        };
        row("a huge broadcast", "x = torch.zeros(1).expand(10**6, 10**6)", "x was not compared");
        row("a name of one side", "x = torch.ones(2)\nif gpu(): y = x + 1", "y exists on sim but not on cpu");
        row("other text", "x = torch.ones(2)\nprint(gpu())", "print different text");
        row("a number beside rounding", "y = torch.randn(9, 300).sum(1)\nn = y.sum().item() + gpu()", "n is");
        row("uncalled tests", "x = torch.ones(2)\ndef test_x(): assert not gpu()", "nothing calls test_x");
        row("no result", "def f(): torch.ones(2) + 1\nf()", "nothing to compare");
    }
    void whatWasNotComparedIsInconclusive() {
        QFETCH(QString, script);
        QFETCH(QString, reason);
        const Compared compared(script.toStdString());
        SS_COMPARE_TEXT(compared.verdict(), "inconclusive");
        QCOMPARE(compared.tone, Summary::Doubtful);
        SS_CONTAINS(compared.text, "Inconclusive");
        SS_CONTAINS(compared.text, reason.toStdString());
    }

    void theVerdictDoesNotDependOnTheSpelling_data() { addWaysToKeepAResult(); }
    void theVerdictDoesNotDependOnTheSpelling() {
        QFETCH(QString, keeps);
        for (const auto& [left, right] : {std::pair{"cpu", "sim"}, {"sim", "cpu,dense"}}) {
            SS_COMPARE_TEXT(Compared(withResult("x * 2", keeps), left, right).verdict(), "clean");
            SS_COMPARE_TEXT(Compared(withResult("x * (2 + gpu() / 50)", keeps), left, right).verdict(), "fault");
        }
    }

    void onlyItsOwnFloat64RunConvictsALibrary() {
        const std::string script = "x = torch.rand(3)\ny = x + gpu()";
        for (const auto& [left, right] : {std::pair{"cpu", "torch"}, {"torch", "cpu"}}) {
            const Compared differing(script, left, right, withOtherLibrary(true));
            QCOMPARE(differing.comparison.decisive()->values->wrongSide, WrongSide::Unknown);
            SS_CONTAINS(differing.text, "differ in float64 too, so this cannot tell which is right");
            SS_COMPARE_TEXT(differing.verdict(), "fault");
            SS_CONTAINS(Compared(script, left, right, withOtherLibrary(false)).text, "torch is wrong");
        }
    }

    void twoRunsThatDieAlikeAreNotSaidToPrintDifferentText() {
        const Compared compared("x = torch.ones(2)\nprint(gpu())\nassert False");
        QVERIFY(compared.comparison.differences.empty());
        SS_CONTAINS(compared.text, "Both cpu and sim report this");
        SS_COMPARE_TEXT(compared.verdict(), "fault");
    }

    void aBaselineListsADifferenceWhereverItsLineMoves() {
        Baseline baseline;
        baseline.add(Compared("x = torch.rand(3)\ny = x + gpu()").comparison.decisive()->id, "");
        Compared moved("\n\nx = torch.rand(4)\ny = x + gpu()");
        moved.survey.applyBaseline(baseline);
        SS_COMPARE_TEXT(moved.verdict(), "clean");
        Compared another("x = torch.rand(3)\ny = x + gpu()\nz = x - gpu()");
        another.survey.applyBaseline(baseline);
        SS_COMPARE_TEXT(another.verdict(), "fault");
    }

    void tracesStayAlignedAroundStepsOfOneSide() {
        const Compared compared("x = torch.ones(2)\ny = (x.t() if gpu() else x).exp()\nz = y.neg()");
        std::string rows;
        for (const TraceRow& row : compared.comparison.rows)
            rows += fmt::format("{}|{} ", row.left < 0 ? "" : compared.left.steps[row.left].op,
                                row.right < 0 ? "" : compared.right.steps[row.right].op);
        SS_COMPARE_TEXT(rows, "ones|ones |t exp|exp neg|neg ");
    }
};

SS_SUITE(CompareTest, "compare");
#include "test_compare.moc"
