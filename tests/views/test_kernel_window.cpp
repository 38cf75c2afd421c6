#include "tests/support/processes.h"
#include "tests/support/suite.h"
#include "tests/support/window_driver.h"
#include "views/kernel/kernel_editor.h"
#include "views/kernel/thread_grid.h"

#include <QAbstractButton>
#include <QDir>
#include <QRegularExpression>
#include <QTreeWidget>

using namespace stridescope;
using namespace stridescope::inspect;
using namespace stridescope::panels;
using namespace stridescope::test;

class KernelWindowTest : public QObject {
    Q_OBJECT

private slots:
    void aKernelThatTakesItsGradientForDense() {
        const QTemporaryDir cache;
        const ScopedVariable cacheVariable("XDG_CACHE_HOME", cache.path());
        const WindowDriver user;
        QVERIFY(user.click("start.dense-gradient"));
        auto& editor = user.find<KernelEditor>("kernelEditor");
        QVERIFY(editor.toPlainText().contains("square_backward"));
        QVERIFY(user.label("verdict").contains("has not been allowed") && QDir(cache.path()).isEmpty());
        QVERIFY(user.click("kernelsYes") && user.settles());
        QCOMPARE(user.label("verdict"), "x.grad is wrong in 8 of 12 elements: square_backward read g as if its strides "
                                        "were (4, 1), but they are (6, 1).");
        QCOMPARE(user.label("verdictDetail"), "On line 6 of square.cu, 4 reads fall into the gaps of g. The kernel ran "
                                              "in the backward of line 27 of the script.");
        QCOMPARE(editor.faultyLines(), QList{6});

        QVERIFY(user.clickTab("Launch"));
        user.pointAtElement({1, 2});
        QCOMPARE(user.label("misread"), "Thread 6 should have read cell 8; it read cell 6, which is g[1, 0].");
        user.pointAtCell(4);
        QTRY_COMPARE(user.label("touches"), "Cell 4 of g:\nthread (4, 0, 0) of block (0, 0, 0) reads, line 6 ✕ gap");
        QCOMPARE(user.find<QTreeWidget>("lineCosts").topLevelItem(0)->text(0), "square.cu:6  ✕ 4");

        const Focus& focus = user.window->focus();
        auto& threads = user.find<ThreadGrid>("threadGrid");
        const auto shownReads = [&] {
            return cellsAccessed(*focus.launch(), *focus.tensor(), false, focus.accessFilter());
        };
        QVERIFY(user.clickAt(threads, threads.areaOf(0, 5).center().toPoint()));
        QVERIFY(shownReads().size() == 1 && shownReads().at(5) == KernelAccess::Gap);
        QVERIFY(user.clickAt(threads, threads.areaOf(0, -1).center().toPoint()) && shownReads().size() == 12);

        // Saving runs it again: first with a mistake, and then mended. g++ and nvcc word the mistake differently.
        const QString original = editor.toPlainText();
        QVERIFY(user.clickTab("square.cu"));
        for (const auto& [index, verdict] :
             {std::pair{"g[j]", "square.cu:6: .*['\"]j['\"]"}, {"g[i / cols * gRow + i % cols]", "agree"}}) {
            editor.setFocus();
            editor.selectAll();
            editor.insertPlainText(QString(original).replace("g[i]", index));
            QVERIFY(user.trigger("file.save"));
            QVERIFY2(user.label("verdict").contains(QRegularExpression(verdict)), qPrintable(user.label("verdict")));
        }
        QVERIFY(editor.faultyLines().isEmpty());
    }

    void aTritonKernelShowsItsProgramsAndItsSource_data() {
        QTest::addColumn<bool>("isImported");
        QTest::newRow("in the script") << false;
        QTest::newRow("in a file that it imports") << true;
    }
    void aTritonKernelShowsItsProgramsAndItsSource() {
        SS_NEEDS_PYTORCH();
        if (execute(pytorchPython(), {"-c", "import triton"}).status != 0)
            QSKIP("that Python has no Triton");
        QFETCH(bool, isImported);
        const QByteArray kernel = R"(import torch, triton, triton.language as tl
@triton.jit
def copy_rows(x, y):
    cells = tl.program_id(0) * 4 + tl.arange(0, 4)
    values = tl.load(x + cells)
    tl.store(y + cells, values)
)";
        const QTemporaryDir folder;
        writeFile(folder.filePath("rows.py"), kernel);
        const WindowDriver user;
        user.window->open(
            writeFile(folder.filePath("case.py"), (isImported ? QByteArray("from rows import *\n") : kernel) +
                                                      "x = torch.rand(3, 6, device='cuda')[:, :4]\n"
                                                      "y = torch.empty(3, 4, device='cuda')\ncopy_rows[(3,)](x, y)\n"
                                                      "# stridescope targets 1: --on torch=" +
                                                      pytorchPython().toUtf8()));
        QVERIFY(user.settles() && user.click("consentYes"));
        QTRY_VERIFY2_WITH_TIMEOUT(user.label("verdict").contains("copy_rows reads the padding between the rows of x"),
                                  qPrintable(user.label("verdict")), 180'000);
        SS_CONTAINS(user.label("verdictDetail").toStdString(), ":5, program 1");
        QVERIFY(user.settles());
        auto& source = user.find<CodeEditor>(isImported ? "file.rows.py" : "script");
        QVERIFY(source.isVisible());
        QVERIFY(source.lineMarks().contains(5));
        QCOMPARE(source.textCursor().blockNumber() + 1, 5);

        QVERIFY(user.find<ThreadGrid>("threadGrid").isVisible());
        SS_CONTAINS(user.label("launchShape").toStdString(), "Grid (3, 1, 1), num_warps 4");
        auto& programs = user.find<ThreadGrid>("threadGrid");
        QVERIFY(user.clickAt(programs, programs.areaOf(0, 2).center().toPoint()));
        QCOMPARE(user.label("launchSelection"), "Selected: program (2, 0, 0)");
        const Focus& focus = user.window->focus();
        SS_COMPARE_TEXT(focus.tensor()->name, "x");
        const auto read = cellsAccessed(*focus.launch(), *focus.tensor(), false, focus.accessFilter());
        QCOMPARE(read.size(), 4);
        QCOMPARE(read.at(10), KernelAccess::Gap);
        user.pointAtCell(4);
        QTRY_COMPARE(user.label("touches"), "Cell 4 of x:\nprogram (1, 0, 0) reads, line 5 ✕ gap");

        auto& lines = user.find<QTreeWidget>("lineCosts");
        emit lines.itemActivated(lines.topLevelItem(1), 0);
        QCOMPARE(source.textCursor().blockNumber() + 1, 6);
    }
};

SS_SUITE(KernelWindowTest, "kernel_window");
#include "test_kernel_window.moc"
