#include "tests/support/processes.h"
#include "tests/support/suite.h"
#include "tests/support/window_driver.h"
#include "views/plots/chart.h"
#include "views/script/script_editor.h"

#include <QClipboard>
#include <QDropEvent>
#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>
#include <QTimer>

using namespace stridescope;
using namespace stridescope::test;

namespace {

bool pasteInto(const WindowDriver& user, const char* box, const QString& text) {
    QGuiApplication::clipboard()->setText(text);
    return user.press(box, Qt::Key_V, Qt::ControlModifier);
}

std::string shownLayout(const WindowDriver& user) {
    return layoutText(user.window->focus().tensor()->layout);
}

void saveAs(const WindowDriver& user, const char* action, const QString& path) {
    QTimer::singleShot(0, user.window.get(), [&] {
        auto* dialog = user.window->findChild<QFileDialog*>();
        dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
        static_cast<QDialog*>(dialog)->accept();
    });
    user.trigger(action);
}

} // namespace

class DataWindowTest : public QObject {
    Q_OBJECT

private slots:
    void aDroppedDataFileStartsAScriptThatCannotOverwriteIt() {
        const QTemporaryDir folder;
        const QString path = folder.filePath("größe 1.npy");
        QVERIFY(QFile::copy(sourcePath("tests/data/fortran.npy"), path));
        const WindowDriver user;
        QMimeData file;
        file.setUrls({QUrl::fromLocalFile(path)});
        QDragEnterEvent enter({9, 9}, Qt::CopyAction, &file, Qt::LeftButton, {});
        QDropEvent drop({9, 9}, Qt::CopyAction, &file, Qt::LeftButton, {});
        QVERIFY(QApplication::sendEvent(user.window.get(), &enter) &&
                QApplication::sendEvent(user.window.get(), &drop) && user.settles());
        SS_COMPARE_TEXT(shownLayout(user), "(2, 3)/(1, 2)");
        QVERIFY(user.window->windowTitle().startsWith("größe 1.py"));
    }

    void sizesAndStridesArePastedAsPeopleHaveThem() {
        const WindowDriver user;
        QVERIFY(user.trigger("file.new") && user.click("addTensor"));
        for (const char* text : {"(2, 3)", "[2,3]", "2x3", "2 × 3", "torch.Size([2, 3])", "shape=(2, 3)\n"}) {
            QVERIFY(pasteInto(user, "size0", "(7,)") && pasteInto(user, "size0", text));
            SS_COMPARE_TEXT(shownLayout(user), "(2, 3)/(3, 1)");
        }
        QVERIFY(pasteInto(user, "stride1", "(1, 5)"));
        SS_COMPARE_TEXT(shownLayout(user), "(2, 3)/(1, 5)");

        QVERIFY(pasteInto(user, "stride0", "(4, 8)") && user.label("typedLayout").contains("strides (1, 2)"));
        QVERIFY(user.click("stridesInBytes") && user.label("typedLayout").contains("strides (4, 8)"));
        user.find<QLineEdit>("typedStrides").setText("1, 2, 3");
        QVERIFY(user.label("typedLayout").contains("2 dimensions cannot have 3 strides") && !user.click("applyLayout"));
        user.find<QLineEdit>("typedStrides").setText("(0, 4)");
        QVERIFY(user.click("applyLayout"));
        SS_COMPARE_TEXT(shownLayout(user), "(2, 3)/(0, 1)");
    }

    void aLargeTensorAndItsGradientAreSaved() {
        const QTemporaryDir folder;
        const WindowDriver user;
        QVERIFY(user.trigger("file.new") &&
                user.paste("x = torch.ones(600, 500, requires_grad=True)\n(x / 4).sum().backward()"));
        saveAs(user, "file.saveValues", folder.filePath("x"));
        QTRY_COMPARE(QFileInfo(folder.filePath("x.npy")).size(), 128 + 600 * 500 * 4);
        saveAs(user, "file.saveGradient", folder.filePath("g.csv"));
        QTRY_VERIFY(readFileIfThere(folder.filePath("g.csv")).starts_with("0.25,0.25,"));
        QVERIFY(user.paste("y = torch.ones(2)"));
        QCOMPARE(user.messageAfter([&] { user.trigger("file.saveGradient"); }), "y has no gradient to save.");
    }

    void aSavedRunOpensWithoutItsFilesAndRunsNothing() {
        const QTemporaryDir folder;
        const QString saved = folder.filePath("fault.stridescope");
        QString verdict;
        {
            const QTemporaryDir original;
            for (const char* file : {"no-strides.py", "no-strides.cu"})
                QVERIFY(QFile::copy(sourcePath("resources/examples/kernels/") + file, original.filePath(file)));
            const WindowDriver sender;
            sender.window->open(original.filePath("no-strides.py"));
            QVERIFY(sender.settles() && sender.click("kernelsYes"));
            QTRY_VERIFY_WITH_TIMEOUT(sender.label("verdict").contains("strides"), 60'000);
            QVERIFY(sender.settles());
            verdict = sender.label("verdict");
            saveAs(sender, "file.saveRun", saved);
            QTRY_VERIFY(QFile::exists(saved));
        }
        const WindowDriver user;
        user.window->open(saved);
        QTRY_COMPARE(user.label("verdict"), verdict);
        const auto shown = user.window->focus().latest();
        QVERIFY(user.find<QPlainTextEdit>("kernelEditor").toPlainText().contains("__global__"));
        QVERIFY(user.window->focus().launch());
        QVERIFY(user.clickTab("Finite differences"));
        QVERIFY(user.clickTab("Speed"));
        QCOMPARE(user.window->focus().latest(), shown);

        QVERIFY(user.trigger("run.run"));
        QVERIFY(user.window->focus().latest() != shown);
    }

    void anAuditPlotsTheErrorOfEachLayer() {
        const WindowDriver user;
        QVERIFY(user.trigger("file.new"));
        QVERIFY(user.paste(R"(import torch
class Flat(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t):
        return t.as_strided(t.shape, (t.size(1), 1)).clone()
class Turn(torch.nn.Module):
    def forward(self, t):
        return Flat.apply(t.t())
net = torch.nn.Sequential(torch.nn.Linear(4, 3), Turn())
y = net(torch.rand(4, 2).t())
)"));
        QVERIFY(user.trigger("run.audit"));
        QVERIFY(user.label("verdict").contains("Flat in 1 goes wrong"));
        QVERIFY(user.isInFront("layers"));
        const panels::ChartData& chart = user.find<panels::Chart>("chart", "layers").chartData();
        QCOMPARE(chart.xTicks.size(), 2);
        QCOMPARE(chart.series[2].points.size(), 1);
        QCOMPARE(chart.series[2].points[0].x, 1);
    }

    void aDecimalCommaChangesNothing() {
        const QTemporaryDir folder;
        if (execute("localedef", {"-i", "de_DE", "-f", "UTF-8", folder.filePath("de_DE.UTF-8")}).status != 0)
            QSKIP("the package `locales` is needed for a locale with a decimal comma");
        const auto seen = [&](const QString& locale) {
            const ScopedVariable place("LOCPATH", folder.path());
            const ScopedVariable chosen("LC_ALL", locale);
            const ScopedVariable report("STRIDESCOPE_TEST_REPORT", folder.filePath(locale + ".txt"));
            execute(QApplication::applicationFilePath(), {"data_window", "showsNumbersWithAPoint"});
            return readFile(folder.filePath(locale + ".txt"));
        };
        const std::string plain = seen("C.UTF-8");
        QVERIFY(plain.starts_with(".") && plain.find("1234.5") != std::string::npos);
        SS_COMPARE_TEXT(seen("de_DE.UTF-8"), "," + plain.substr(1));
    }

    /// The test above runs this in each locale.
    void showsNumbersWithAPoint() {
        const QTemporaryDir folder;
        const WindowDriver user;
        QVERIFY(user.trigger("file.new") &&
                user.paste("x = torch.full((1200, 3), float('1234.5')) * 1.0\nprint(f'{x[0, 0]:.2f}')"));
        saveAs(user, "file.saveValues", folder.filePath("x.csv"));
        QTRY_VERIFY(readFileIfThere(folder.filePath("x.csv")).starts_with("1234.5,1234.5,1234.5\n"));
        user.pointAtElement({0, 1});
        const QString trace = user.traceText();
        QVERIFY(user.clickTab("Tensor builder"));
        writeFile(qEnvironmentVariable("STRIDESCOPE_TEST_REPORT", folder.filePath("report")),
                  (QLocale::system().decimalPoint() + user.label("layoutSummary") + trace +
                   user.find<QLineEdit>("qt_spinbox_lineedit", "size0").text())
                          .toUtf8() +
                      user.window->focus().latest()->run().output.c_str());
    }
};

SS_SUITE(DataWindowTest, "data_window");
#include "test_data_window.moc"
