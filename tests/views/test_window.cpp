#include "app/gui/main_window.h"
#include "tests/support/engine.h"
#include "tests/support/suite.h"
#include "views/heat_map/heat_plot.h"
#include "views/layout/layout_canvas.h"
#include "views/script/script_editor.h"

#include <QAbstractButton>
#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QSpinBox>
#include <QTemporaryDir>
#include <QTextBrowser>
#include <QTreeView>

#include <csignal>

using namespace stridescope;
using namespace stridescope::test;

class WindowTest : public QObject {
    Q_OBJECT

    template <class Widget>
    Widget& find(const char* id, const char* panel = nullptr) const {
        const QObject* parent = panel ? m_window->findChild<QWidget*>(panel) : m_window.get();
        Widget* widget = parent->findChild<Widget*>(id);
        if (!widget)
            qFatal("the window has no %s", id);
        return *widget;
    }

    ScriptEditor& editor() const { return find<ScriptEditor>("script"); }
    QString label(const char* id, const char* panel = nullptr) const { return find<QLabel>(id, panel).text(); }
    const HeatGrid& gradients() const { return find<HeatPlot>("plot", "gradients").grid(); }

    bool settles() const {
        return QTest::qWaitFor(
            [this] {
                const ResultPointer& latest = m_window->focus().latest();
                return !m_window->controller().isBusy() && latest && latest->request.script == editor().script();
            },
            60'000);
    }

    bool paste(const QString& text) const {
        QGuiApplication::clipboard()->setText(text);
        QTest::keySequence(&editor(), QKeySequence::SelectAll);
        QTest::keySequence(&editor(), QKeySequence::Paste);
        return settles();
    }

    bool typeLine(const QString& text) const {
        QTest::keySequence(&editor(), QKeySequence::MoveToEndOfDocument);
        QTest::keyClick(&editor(), Qt::Key_Return);
        QTest::keyClicks(&editor(), text);
        return settles();
    }

    bool click(const char* id) const {
        auto& button = find<QAbstractButton>(id);
        QTest::mouseClick(&button, Qt::LeftButton, {}, {8, button.height() / 2});
        return settles();
    }

    bool press(const char* id, Qt::Key key) const {
        QTest::keyClick(&find<QWidget>(id), key);
        return settles();
    }

    QString traceText(const QModelIndex& parent = {}) const {
        const QAbstractItemModel& model = *find<QTreeView>("trace").model();
        QString text;
        for (int row = 0; row < model.rowCount(parent); ++row)
            text += model.index(row, 0, parent).data().toString().trimmed() + u'\n' +
                    traceText(model.index(row, 0, parent));
        return text;
    }

    void pointAt(Shape::Kind kind, int64_t cell) const {
        auto& canvas = find<LayoutCanvas>("layoutCanvas");
        const std::vector<Shape>& shapes = canvas.picture().shapes;
        const auto shape = std::find_if(shapes.begin(), shapes.end(),
                                        [&](const Shape& each) { return each.kind == kind && each.cell == cell; });
        QVERIFY(shape != shapes.end());
        const QPointF point = canvas.areaOf(*shape).center();
        QMouseEvent move(QEvent::MouseMove, point, canvas.mapToGlobal(point), Qt::NoButton, {}, {});
        QApplication::sendEvent(&canvas, &move);
    }

    std::unique_ptr<MainWindow> m_window;

private slots:
    void init() {
        m_window = std::make_unique<MainWindow>();
        m_window->resize(1366, 768);
        m_window->show();
        m_window->open({});
        QVERIFY(QTest::qWaitForWindowActive(m_window.get()) && settles());
    }
    void cleanup() { m_window.reset(); }

    void anEmptyBatchShowsItsProductAndItsLargeGradient() {
        QVERIFY(paste("import torch\nfrom torch import nn\n\nbatch = torch.ones(0, 700).cuda()\nlayer = nn.Linear(700, "
                      "700).cuda()\nlayer(batch).sum().backward()"));
        QVERIFY(label("verdict").startsWith("Forward and backward ran") &&
                label("verdictDetail").contains("computed on the simulated GPU"));
        QVERIFY(label("layoutSummary").contains("sizes (0, 700)"));
        QVERIFY(traceText().contains("6 addmm backward\ngemm N N m=700 n=700 k=0 lda=700 ldb=1 ldc=700 skipped"));
        QTRY_VERIFY(gradients().isReduced());
        QVERIFY(label("summary", "gradients").startsWith("all 0"));

        auto& target = find<QComboBox>("target");
        target.setCurrentIndex(target.findData("cpu,without=empty-gemm"));
        QVERIFY(settles());
        QVERIFY(editor().errorLines().contains(6));
        const QString trace = find<QTextBrowser>("traceDetails").toPlainText();
        QVERIFY2(trace.contains("AddmmBackward0, made by line 6") && trace.contains("k=0 lda=700 ldb=0"),
                 qPrintable(trace));
    }

    void aStrideFromTheBuilderReachesEveryPanelAndTheExport() {
        QVERIFY(paste("import torch\nx = torch.tensor([[1., 2, 3], [4., 5, 6]], device='cuda')\n"
                      "c = torch.as_strided(x, size=[2, 2, 2], stride=[3, 1, 1])  # overlaps\ny = "
                      "torch.einsum('...ab,...bc->...ac', c, c)"));
        m_window->focus().setTensor("x");
        QVERIFY(click("requiresGrad") && typeLine("y.sum().backward()"));
        QVERIFY(find<QWidget>("gradients").isVisible());
        QCOMPARE(gradients().value(0, 1), 16);
        QVERIFY(traceText().contains("4 bmm backward\ngemm N N m=2 n=2 k=2 lda=2 ldb=2 ldc=2 batch=2"));

        QVERIFY(press("builderTensor", Qt::Key_Down) && press("stride0", Qt::Key_Down) && press("stride1", Qt::Key_Up));
        QVERIFY(editor().toPlainText().contains("stride=[2, 2, 1])  # overlaps"));
        QVERIFY(label("layoutSummary").contains("strides (2, 2, 1)"));
        QCOMPARE(gradients().value(0, 1), 11);
        QVERIFY(traceText().contains("gemm T N m=2"));

        find<QAction>("file.export").trigger();
        QTRY_VERIFY(m_window->findChild<QWidget*>("exportDialog"));
        QTest::mouseClick(&find<QAbstractButton>("copy"), Qt::LeftButton);
        const QString reproducer = QGuiApplication::clipboard()->text();
        QCOMPARE(runScript(reproducer.toStdString()).tensor("x")->grad->values,
                 m_window->focus().pictured()->run.tensor("x")->grad->values);
        SS_NEEDS_PYTORCH();
        QVERIFY(execute(pytorchPython(), {"-"}, reproducer.toUtf8())
                    .output.contains("c sizes (2, 2, 2) strides (2, 2, 1) offset 0"));
    }

    void pointingLinksElementsAndCellsBothWays() {
        pointAt(Shape::Element, 8);
        QCOMPARE(label("address"), "x[1, 2]  →  0 + 1·6 + 2·1 = cell 8 (byte 32), value 8");
        pointAt(Shape::Gap, 4);
        QVERIFY(label("address").contains("a gap"));
        QVERIFY(click("preset.overlapping"));
        pointAt(Shape::Cell, 1);
        QVERIFY(label("address").endsWith("x[0, 1], x[1, 0]"));
        QVERIFY(press("layoutCanvas", Qt::Key_Down) && label("address").startsWith("x[1, 1]"));
    }

    void theBuilderMakesATensorAndItsChangesUndo() {
        find<QAction>("file.new").trigger();
        QVERIFY(settles() && click("addTensor") && press("offset", Qt::Key_Up) && press("dtype", Qt::Key_Down));
        QCOMPARE(editor().toPlainText(),
                 "import torch\nx = torch.arange(13, dtype=torch.float64).as_strided((3, 4), (4, 1), 1)\n\n");
        find<QAction>("edit.undo").trigger();
        QVERIFY(settles());
        QCOMPARE(find<QComboBox>("dtype").currentText(), "float32");
        find<QAction>("edit.redo").trigger();
        QVERIFY(settles() && label("layoutSummary").startsWith("float64"));
    }

    void theLastGoodPictureStaysWhileALineIsHalfTyped() {
        const QString summary = label("layoutSummary");
        QVERIFY(typeLine("z = x.vie"));
        QVERIFY(label("verdict").contains("no attribute 'vie'") &&
                editor().errorLines().contains(editor().blockCount()));
        QTest::keyClicks(&editor(), "w(");
        QVERIFY(settles() && label("verdict").contains("never closed"));
        QVERIFY(m_window->focus().isPictureStale() && label("layoutSummary") == summary && gradients().rows() == 3 &&
                traceText().contains("gemm"));
    }

    void aViewOutsideItsStorageIsDrawnAndCanBeMended() {
        QVERIFY(paste("s = torch.ones(6)\nv = s.as_strided((2, 3), (4, 1))"));
        QVERIFY(label("verdict").contains("Line 2, column 5") && label("layoutSummary").contains("strides (4, 1)"));
        pointAt(Shape::Element, 6);
        QVERIFY(label("address").contains("outside the storage"));
        QVERIFY(press("stride0", Qt::Key_Down) && !m_window->focus().latest()->run.failure);
    }

    void aKilledWorkerShowsAsACrashAndTheNextRunWorks() {
        editor().setPlainText("while True: pass");
        QTRY_VERIFY(m_window->controller().busyProcess() > 0);
        kill(m_window->controller().busyProcess(), SIGKILL);
        QVERIFY(settles() && label("verdict").contains("the worker was killed") &&
                label("verdictDetail").contains("SIGKILL"));
        QVERIFY(paste("q = torch.ones(7)") && label("layoutSummary").contains("sizes (7,)"));
    }

    void anEndlessScriptCanBeStoppedOrTypedOver() {
        editor().setPlainText("while True: pass");
        QTRY_VERIFY(find<QAction>("run.stop").isEnabled());
        find<QAction>("run.stop").trigger();
        QVERIFY(settles() && label("verdict").contains("stopped"));
        find<QAction>("run.run").trigger();
        QVERIFY(paste("q = torch.ones(7)") && !m_window->focus().latest()->run.failure);
    }

    void savesWhatItOpened() {
        const QTemporaryDir folder;
        const QString path = folder.filePath("case.py");
        QVERIFY(QFile::copy(sourcePath("resources/examples/2-overlapping-windows.py"), path));
        m_window->open(path);
        QVERIFY(settles() && typeLine("# more") && m_window->isWindowModified());
        find<QAction>("file.save").trigger();
        QVERIFY(readFile(path) == editor().script() && !m_window->isWindowModified());
    }
};

SS_SUITE(WindowTest, "window");
#include "test_window.moc"
