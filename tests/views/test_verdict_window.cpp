// The window says what was checked, and no more: ticks, the banner, "Show me", and results that are out of date.
#include "tests/support/processes.h"
#include "tests/support/suite.h"
#include "tests/support/window_driver.h"
#include "views/plots/chart.h"
#include "views/plots/heat_maps.h"
#include "views/script/script_editor.h"

#include <QAbstractButton>
#include <QComboBox>
#include <QTextBrowser>

using namespace stridescope;
using namespace stridescope::panels;
using namespace stridescope::test;

namespace {

/// The backward pass reads its gradient as if the rows had no padding, so only the first row is right.
QString wrongGradientScript(int rows, int columns) {
    return QStringLiteral(R"(# compare --on cpu,dense --on cpu
import torch
class Double(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x + x
    @staticmethod
    def backward(ctx, g):
        return 2 * g.as_strided(g.shape, (%2, 1))
x = torch.ones(%1, %2, requires_grad=True)
y = Double.apply(x)
g = torch.rand(%1, %2 + 32)[:, :%2]
y.backward(g)
)")
        .arg(rows)
        .arg(columns);
}

constexpr auto gapKernel = R"(__global__ void copy(const float* x, float* y, int columns) {
    int i = blockIdx.x * columns + threadIdx.x;
    y[i] = x[i];
}
)";

constexpr auto gapScript = R"(import torch, stridescope
copy = stridescope.kernel("copy.cu", "copy")
x = torch.arange(24., device="cuda").view(4, 6)[:, :4]
y = torch.empty(4, 4, device="cuda")
copy[4, 4](x, y, 4)
torch.testing.assert_close(y, x)
)";

} // namespace

class VerdictWindowTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    QString write(const QString& name, const QString& text) const {
        QFile file(m_folder.filePath(name));
        if (!file.open(QIODevice::WriteOnly) || file.write(text.toUtf8()) < 0)
            qFatal("cannot write %s", qPrintable(name));
        return file.fileName();
    }

    bool open(const WindowDriver& user, const QString& script) const {
        user.window->open(write(QTest::currentTestFunction() + QStringLiteral(".py"), script));
        return user.settles();
    }

    static bool looksOutdated(const WindowDriver& user, const char* dock) {
        return user.find<QWidget>("outdated", dock).isVisible();
    }

private slots:
    void findingAWrongLargeGradient() {
        const WindowDriver user;
        user.window->open(write("wrong-gradient.py", wrongGradientScript(512, 768)));
        QTRY_VERIFY_WITH_TIMEOUT(user.window->focus().latest(), 120'000);
        if (user.window->focus().latest()->isProvisional)
            QCOMPARE(user.label("verdictSign"), "!");
        QTRY_VERIFY_WITH_TIMEOUT(!user.window->controller().isBusy(), 240'000);
        QVERIFY(user.settles());
        QCOMPARE(user.label("verdictSign"), "✕");
        SS_CONTAINS(user.label("verdict").toStdString(), "x.grad is wrong");
        QVERIFY(user.isInFront("gradients"));
        SS_CONTAINS(user.traceText().toStdString(), "accumulate x.grad | ✓ | ✕ wrong");

        QVERIFY(user.click("showTrouble"));
        QVERIFY(user.isInFront("gradients"));
        QCOMPARE(user.find<QComboBox>("tensor", "gradients").currentText(), "x.grad");
        SS_CONTAINS(user.label("summary", "gradients").toStdString(), "not rounding · worst [");
        QVERIFY(user.window->focus().element().value().at(0) > 0);
        const auto& maps = user.find<HeatMaps>("maps", "gradients");
        QTRY_VERIFY(maps.shownField(2).range().reach() > 1); // without zooming in
        QVERIFY(!user.find<Chart>("chart", "gradients").chartData().series.back().points.empty());
    }

    void oneWrongElementShowsInTheOverview() {
        const WindowDriver user;
        QVERIFY(open(user, "# compare --on cpu,dense --on cpu\nimport torch\nx = torch.ones(600, 500).t()\n"
                           "y = x * 5\ny[400, 550] -= int(x.stride(0) == 1)\n"));
        QVERIFY(user.isInFront("values"));
        QVERIFY(user.click("showTrouble"));
        QCOMPARE(user.window->focus().element(), (Dims{400, 550}));
        const auto& maps = user.find<HeatMaps>("maps", "values");
        QTRY_COMPARE(maps.shownField(2).at(550, 400), -1);
        QCOMPARE(maps.shownField(2).at(100, 100), 0);
    }

    void aLargeResultWithoutANameGetsNoTick() {
        const WindowDriver user;
        QVERIFY(open(user, "# compare --on cpu --on cpu,dense\nimport torch\nx = torch.ones(600, 600)\n"
                           "y = x.neg().abs()\n"));
        SS_CONTAINS(user.traceText().toStdString(), "neg | not compared | not compared");
        SS_CONTAINS(user.traceText().toStdString(), "abs | ✓ | ✓");
    }

    void aSweepAsksBeforeItCompilesKernels() {
        const WindowDriver user;
        QVERIFY(user.trigger("example.dense-gradient"));
        QVERIFY(user.trigger("run.sweep"));
        QVERIFY(user.click("kernelsYes"));
        QTRY_VERIFY_WITH_TIMEOUT(user.label("sweepSummary").contains("finding"), 120'000);
    }

    void theCauseComesBeforeTheFailedAssertion() {
        const ScopedVariable cache("XDG_CACHE_HOME", m_folder.filePath("cache"));
        const WindowDriver user;
        write("copy.cu", gapKernel);
        QVERIFY(open(user, gapScript));
        QVERIFY(user.click("kernelsYes"));
        QVERIFY(user.settles());
        SS_CONTAINS(user.label("verdict").toStdString(), "copy reads the padding between the rows of x");
        SS_CONTAINS(user.label("verdictDetail").toStdString(), "copy.cu:3");
        SS_CONTAINS(user.label("verdictDetail").toStdString(), "y[1, 0] is 4 where 6 is expected (script line 6)");

        QVERIFY(user.isInFront("dock.findings"));
        auto& findings = user.find<QTextBrowser>("findings");
        QVERIFY(findings.find("copy.cu, line 3"));
        QTextCursor inLink = findings.textCursor();
        inLink.setPosition(inLink.selectionStart() + 2);
        QVERIFY(user.clickAt(*findings.viewport(), findings.cursorRect(inLink).center()));
        const Focus& focus = user.window->focus();
        QCOMPARE(focus.tensorName(), "x");
        QCOMPARE(focus.accessFilter().threadCount, 1);
        QVERIFY(focus.accessFilter().firstThread % 6 >= 4); // thread n reads cell n, and those are the gaps
        SS_CONTAINS(user.label("launchSelection").toStdString(), "Selected: thread");
    }

    void showMeLandsOnTheTensorInTheError_data() {
        QTest::addColumn<QString>("lastLine");
        QTest::newRow("an op") << "c = b @ b";
        QTest::newRow("an assertion") << "assert b.dim() == 5";
        QTest::newRow("in a function") << "def f(t):\n    return t @ t\nc = f(b)";
    }

    void showMeLandsOnTheTensorInTheError() {
        QFETCH(const QString, lastLine);
        const WindowDriver user;
        QVERIFY(open(user, "import torch\na = torch.ones(3, 3).t()\nb = torch.ones(2, 5)\n" + lastLine));
        QVERIFY(user.click("showTrouble"));
        QCOMPARE(user.window->focus().tensor()->layout.sizes, (Dims{2, 5}));
    }

    void anEditMakesTheResultLookOutdated() {
        const WindowDriver user;
        QVERIFY(open(user, "import torch\nx = torch.ones(3)"));
        QCOMPARE(user.label("verdictSign"), "✓");
        QVERIFY(user.click("live"));
        QTest::keyClicks(&user.editor(), "#");
        QTRY_VERIFY(user.label("verdict").startsWith("Out of date"));
        QVERIFY(user.label("verdictSign") != "✓");
        QVERIFY(looksOutdated(user, "dock.layout"));
        QVERIFY(looksOutdated(user, "dock.trace"));

        QApplication::processEvents();
        QVERIFY(user.click("runAgain"));
        QVERIFY(!user.label("verdict").startsWith("Out of date"));
        QVERIFY(!looksOutdated(user, "dock.layout"));
    }

    void theBannerKeepsItsHeight() {
        const WindowDriver user;
        QVERIFY(open(user, "import torch\nx = torch.ones(3)"));
        const auto panelsTop = [&] { return user.editor().mapTo(user.window.get(), QPoint()).y(); };
        const int top = panelsTop();
        QVERIFY(!user.find<QWidget>("verdictMore").isVisible());
        QVERIFY(user.typeLine("raise ValueError('word ' * 100)"));
        QCOMPARE(panelsTop(), top);
        QVERIFY(user.click("verdictMore"));
        QCOMPARE(user.label("verdictText").count("word"), 100);
    }

    void theSignSaysWhatWasChecked_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("sign");
        QTest::addColumn<QString>("words");
        QTest::newRow("no tensor") << "n = 3"
                                   << "·"
                                   << "made no tensor";
        QTest::newRow("only NumPy") << "import numpy as np\na = np.arange(6)[::-1]"
                                    << "·"
                                    << "made 1 NumPy array";
        QTest::newRow("a warning") << "import torch\nx = torch.zeros(2) / 0"
                                   << "!"
                                   << "NaN";
        QTest::newRow("an error") << "import torch\nx = torch.zeros(2)[5]"
                                  << "✕"
                                  << "out of range";
        QTest::newRow("a pasted report")
            << "This crashes for me:\n\nimport torch\ny = torch.nn.functional.dropout(torch.ones(0))\n"
            << "·"
            << "guard";
    }

    void theSignSaysWhatWasChecked() {
        QFETCH(const QString, script);
        QFETCH(const QString, sign);
        QFETCH(const QString, words);
        const WindowDriver user;
        QVERIFY(open(user, script));
        SS_CONTAINS(user.label("verdict").toStdString(), words.toStdString());
        QCOMPARE(user.label("verdictSign"), sign);
        if (words == "guard") {
            QVERIFY(user.click("replayBug"));
            SS_CONTAINS(user.label("verdict").toStdString(), "without empty-dropout dies with SIGFPE");
        }
    }

    void aFileThatHoldsANanIsNoPass_data() {
        QTest::addColumn<int>("count");
        QTest::newRow("small") << 6;
    }

    void aFileThatHoldsANanIsNoPass() {
        QFETCH(const int, count);
        const QByteArray header = QStringLiteral(R"({"w":{"dtype":"F32","shape":[%1],"data_offsets":[0,%2]}})")
                                      .arg(count)
                                      .arg(4 * count)
                                      .toUtf8()
                                      .leftJustified(120);
        const qint64 headerBytes = header.size();
        std::vector<float> values(count);
        values.back() = NAN;
        QFile file(m_folder.filePath(QStringLiteral("weights%1.safetensors").arg(count)));
        QVERIFY(file.open(QIODevice::WriteOnly));
        file.write(reinterpret_cast<const char*>(&headerBytes), sizeof headerBytes);
        file.write(header);
        file.write(reinterpret_cast<const char*>(values.data()), qint64{4} * count);
        file.close();

        const WindowDriver user;
        user.window->open(file.fileName());
        QVERIFY(user.settles());
        SS_CONTAINS(user.label("verdict").toStdString(), "NaN");
        QCOMPARE(user.label("verdictSign"), "!");
    }
};

SS_SUITE(VerdictWindowTest, "verdict_window");
#include "test_verdict_window.moc"
