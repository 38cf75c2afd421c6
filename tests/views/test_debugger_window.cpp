#include "gpu/nvcc/toolkit.h"
#include "tests/support/processes.h"
#include "tests/support/suite.h"
#include "tests/support/window_driver.h"
#include "views/debugger/debug_session.h"
#include "views/kernel/kernel_editor.h"
#include "views/layout/layout_canvas.h"
#include "views/script/script_editor.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QSpinBox>
#include <QTableView>
#include <QTreeWidget>

using namespace stridescope;
using namespace stridescope::panels;
using namespace stridescope::test;

class DebuggerWindowTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    /// It steps rows by `cols` and not by `ld`. `barrier` ends each round of its sum.
    QString rowSum(const QByteArray& barrier) const {
        writeFile(m_folder.filePath("rowsum.cu"),
                  R"(__global__ void rowsum(const float* x, float* y, int cols, int ld) {
    __shared__ float s[64];
    int t = threadIdx.x;
    int row = blockIdx.x;
    float v = t < cols ? x[row * cols + t] : 0.f;
    s[t] = v;
    __syncthreads();
    for (int h = 32; h > 0; h /= 2) {
        if (t < h) s[t] += s[t + h];
)" + barrier + R"(    }
    if (t == 0) y[row] = s[0];
}
)");
        return writeFile(m_folder.filePath("rowsum.py"), R"(import torch, stridescope
k = stridescope.kernel("rowsum.cu", "rowsum")
x = torch.arange(4*48., device="cuda").view(4, 48)[:, :40]
y = torch.empty(4, device="cuda")
k[4, 64](x, y, x.size(1), x.stride(0))
torch.testing.assert_close(y, x.sum(1))
)");
    }

    static bool debuggerRests(const WindowDriver& user) {
        QTest::qWait(1);
        const bool rests = QTest::qWaitFor([&] { return !user.window->findChild<DebugSession*>()->isBusy(); }, 120'000);
        QTest::qWait(1);
        return rests;
    }

    static bool press(const WindowDriver& user, const char* button) {
        return user.click(button) && debuggerRests(user);
    }

    static QString rowText(const QAbstractItemModel& model, int row, int columns) {
        QStringList texts{model.headerData(row, Qt::Vertical).toString()};
        for (int column = 0; column < columns; ++column)
            texts.append(model.index(row, column).data().toString());
        return texts.join(u' ');
    }

    static QStringList originRows(const WindowDriver& user) {
        QStringList rows;
        for (QTreeWidgetItemIterator item(&user.find<QTreeWidget>("originTree")); *item; ++item)
            rows.append((*item)->text(0) + " | " + (*item)->text(1));
        return rows;
    }

private slots:
    void aStrideMistakeIsFollowedFromTheVerdictToItsThread() {
        if (!gpu::nvcc::hasToolkit())
            QSKIP("there is no nvcc");
        const WindowDriver user({1440, 860});
        user.window->open(rowSum("        __syncthreads();\n"));
        QVERIFY(user.settles() && user.click("kernelsYes"));
        QTRY_COMPARE_WITH_TIMEOUT(
            user.label("verdict"),
            "rowsum reads the padding between the rows of x: it steps rows by 40 elements, but x's row stride is 48.",
            60'000);
        QCOMPARE(user.label("verdictDetail"),
                 "rowsum.cu:5, block 1, thread 0. That is why y[1] is 2,380 where 2,700 is expected (script line 6).");

        QVERIFY(press(user, "debugTrouble"));
        const QAbstractItemModel& variables = *user.find<QTableView>("variableTable").model();
        const QAbstractItemModel& shared = *user.find<QTableView>("sharedTable").model();
        const QAbstractItemModelTester variablesTester(user.find<QTableView>("variableTable").model());
        const QAbstractItemModelTester sharedTester(user.find<QTableView>("sharedTable").model());
        auto& table = user.find<QTableView>("variableTable");
        QVERIFY(user.clickAt(*table.viewport(), table.visualRect(variables.index(0, 3)).center()) &&
                debuggerRests(user));
        const auto& marks = user.find<KernelEditor>("kernelEditor").stopMarks();
        QCOMPARE(marks.line, 5);
        QCOMPARE(marks.notes[3].text, "t = 3");
        QCOMPARE(marks.notes[4].text, "row = 1");
        QCOMPARE(marks.notes[5].text, "reads 43, in a gap of x");
        QCOMPARE(rowText(variables, 2, 9), "v 40 41 42 43 44 45 46 47 48");
        QVERIFY(variables.index(2, 7).data(Qt::ForegroundRole) != variables.index(2, 8).data(Qt::ForegroundRole));
        QCOMPARE(rowText(shared, 0, 3), "s[0] ? ? ?");
        QCOMPARE(user.label("stopText"), "Thread 3 of block 1 should read x[1, 3], at 51. It reads 43.");
        QCOMPARE(user.label("originTitle"), "Where y[1] came from");
        QCOMPARE(originRows(user),
                 (QStringList{"y[1] = 2380 | stored at line 12 by thread 0 of block 1, the sum of 64 values",
                              "s[0] = 2380 | stored at line 9 by thread 0 of block 1, the sum of 64 values",
                              "s[0] … s[7] | stored at line 6 by threads 0 to 7 of block 1",
                              "✕ storage 40 … 47 | loaded at line 5: not elements of x",
                              "s[8] … s[39] | stored at line 6 by threads 8 to 39 of block 1",
                              "x[1, 0] … x[1, 31] | loaded at line 5; made at script line 3",
                              "s[40] … s[63] | the constant 0, stored at line 6 by threads 40 to 63 of block 1"}));

        QVERIFY(press(user, "debug.over.button"));
        QCOMPARE(rowText(shared, 0, 3), "s[0] 40 41 42");
        QVERIFY(user.clickItem(user.find<QComboBox>("sharedColouring"), "By last writer"));
        QTRY_COMPARE(rowText(shared, 1, 2), "s[16] 16 17");
        QVERIFY(press(user, "debug.back.button"));
        QCOMPARE(rowText(shared, 0, 3), "s[0] ? ? ?");
        QVERIFY(press(user, "debug.restart.button") && press(user, "debug.nextAccess.button"));
        QCOMPARE(marks.line, 5);
        user.find<QSpinBox>("debugBlock").setValue(2);
        QVERIFY(debuggerRests(user));
        QCOMPARE(marks.notes[5].text, "v = 83; reads x[1, 35] = 83");

        auto& tree = user.find<QTreeWidget>("originTree");
        emit tree.itemActivated(tree.findItems("s[8]", Qt::MatchStartsWith | Qt::MatchRecursive).at(0), 0);
        QVERIFY(debuggerRests(user));
        QCOMPARE(user.label("debugStatus"), "rowsum: block 1, thread 8, after line 6.");
        QCOMPARE(user.window->focus().accessFilter().firstThread, 72U);
    }

    void aRaceIsShownAmongTheBarriers() {
        if (!gpu::nvcc::hasToolkit())
            QSKIP("there is no nvcc");
        const WindowDriver user;
        user.window->open(rowSum(""));
        QVERIFY(user.settles() && user.click("kernelsYes"));
        QTRY_VERIFY_WITH_TIMEOUT(user.label("verdict").contains("rowsum reads the padding"), 60'000);
        QVERIFY(user.label("verdictDetail").contains("Also found: race"));
        QVERIFY(user.settles());
        QVERIFY(press(user, "startDebugging"));
        QVERIFY(press(user, "debug.nextFinding.button"));
        QVERIFY(user.isInFront("barriers"));
        QCOMPARE(user.label("barrierSummary"), "No barrier lies between the two accesses, so either may come first.");
        const QString later = user.label("debugStatus");
        QVERIFY(press(user, "earlierAccess"));
        QVERIFY(user.label("debugStatus") != later);
        QVERIFY(press(user, "debug.nextFinding.button"));
        QCOMPARE(user.label("debugStatus"), later);
    }

    void aClickOnAnElementShowsItsOrigin() {
        const WindowDriver user;
        QVERIFY(user.trigger("file.new"));
        QVERIFY(user.paste("import torch\nx = torch.arange(6.).view(2, 3)\nh = x * 2\ny = h.t()\n"));
        user.window->focus().setTensor("y");
        QVERIFY(user.settles());
        user.pointAtElement({2, 1});
        QTest::keyClick(&user.canvas(), Qt::Key_Return);
        QTRY_COMPARE(originRows(user),
                     (QStringList{"y[2, 1] = 10 | mul at script line 3", "x[1, 2] = 5 | made at script line 2"}));
        auto& tree = user.find<QTreeWidget>("originTree");
        emit tree.itemActivated(tree.topLevelItem(0)->child(0), 0);
        QCOMPARE(user.editor().textCursor().blockNumber() + 1, 2);
    }
};

SS_SUITE(DebuggerWindowTest, "debugger_window");

#include "test_debugger_window.moc"
