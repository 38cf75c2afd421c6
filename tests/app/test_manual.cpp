#include "core/targets/programs.h"
#include "gpu/nvcc/toolkit.h"
#include "tests/support/processes.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QRegularExpression>
#include <QTemporaryDir>

using namespace stridescope::test;

namespace {

QString textOf(const QString& path) {
    return QString::fromStdString(readFile(path));
}

QStringList anchorsIn(const QString& page) {
    QStringList anchors;
    for (const QString& line : textOf(page).split(u'\n').filter(QRegularExpression("^#+ ")))
        anchors << line.section(u' ', 1).toLower().remove(QRegularExpression("[^\\w -]")).replace(u' ', u'-');
    return anchors;
}

} // namespace

/// A fenced block marked `file=NAME` is saved under that name, each `stridescope` line of an `sh` block is run, and the
/// lines of a block marked `output` must be among what the block before it printed.
class ManualTest : public QObject {
    Q_OBJECT

    static void addPages() {
        QTest::addColumn<QString>("page");
        QTest::newRow("README.md") << sourcePath("README.md");
        for (const QFileInfo& page : QDir(sourcePath("docs")).entryInfoList({"*.md"}))
            QTest::newRow(qPrintable(page.fileName())) << page.filePath();
    }

    static void fill(const QTemporaryDir& folder) {
        QFile::link(sourcePath("resources"), folder.filePath("resources"));
        QFile::copy(sourcePath("resources/examples/kernels/no-strides.py"), folder.filePath("kernel.py"));
        QFile::copy(sourcePath("resources/examples/kernels/no-strides.cu"), folder.filePath("no-strides.cu"));
        QFile::copy(sourcePath("tests/data/checkpoint.pt"), folder.filePath("checkpoint.pt"));
        QFile::copy(sourcePath("tests/data/fortran.npy"), folder.filePath("input.npy"));
        writeFile(folder.filePath("case.py"),
                  "import torch\nx = torch.rand(3, 4, requires_grad=True)\ny = x.t() * 2\ny.sum().backward()\n");
        writeFile(folder.filePath("crash.py"), "import torch\nx = torch.rand(3, 4)\nz = x + 1\ny = x.t().view(12)\n");
    }

    /// Empty if it can be run here.
    static QString obstacleTo(const QString& command) {
        if (command.contains(QRegularExpression("host=|~/|samples/|--on cuda|^stridescope \\S+\\.\\w+")))
            return "it needs a display, a GPU, another machine or the reader's own files";
        if (command.contains(QRegularExpression("^stridescope (run \\S+\\.cu |origin .*--allow-native)")) &&
            !stridescope::gpu::nvcc::hasToolkit())
            return "it needs nvcc";
        const bool needsPytorch = command.contains("--on torch") || command.startsWith("stridescope exec ");
        return needsPytorch && pytorchPython().isEmpty() ? "it needs STRIDESCOPE_TEST_PYTHON" : "";
    }

    /// Empty if the command ended well, or found a fault in the example. Status 1 alone does not show which it was.
    static QString troubleWith(const Finished& finished) {
        if (finished.status != 0 && finished.status != 1)
            return QStringLiteral("it exits with %1").arg(finished.status);
        const QString printed = finished.output + finished.errors;
        if (finished.status == 1 && printed.isEmpty())
            return "it fails without a word";
        static const QRegularExpression accident(
            R"(\b(SIG[A-Z]{3,4}|NameError|FileNotFoundError|ImportError|ModuleNotFoundError|SyntaxError|ProtocolError|OSError|Timeout|Exit)\b)");
        return finished.status == 1 ? accident.match(printed).captured() : QString();
    }

private slots:
    void aCrashedWorkerIsNotAccepted() {
        const QString program = QString::fromStdString(stridescope::targets::mainProgram());
        const QString crashing = sourcePath("resources/examples/bugs/empty-scalar.py");
        QCOMPARE(troubleWith(execute(program, {"run", crashing, "--on", "cpu,without=empty-scalar"})), "SIGSEGV");
    }

    void commandsWork_data() { addPages(); }
    void commandsWork() {
        QFETCH(QString, page);
        const QTemporaryDir folder;
        fill(folder);
        const ScopedVariable settings("XDG_CONFIG_HOME", folder.path());
        const ScopedVariable path("PATH",
                                  QFileInfo(QString::fromStdString(stridescope::targets::mainProgram())).path() + u':' +
                                      (pytorchPython().isEmpty() ? "" : QFileInfo(pytorchPython()).path() + u':') +
                                      qEnvironmentVariable("PATH"));
        const QRegularExpression fence("^(`{3,})(\\w*) ?(.*?)\\n(.*?)^\\1$",
                                       QRegularExpression::MultilineOption |
                                           QRegularExpression::DotMatchesEverythingOption);
        QString printed;
        bool hasSkipped = false;
        for (const QRegularExpressionMatch& block : fence.globalMatch(textOf(page))) {
            const QString mark = block.captured(3);
            const QStringList lines = block.captured(4).split(u'\n', Qt::SkipEmptyParts);
            if (mark.startsWith("file="))
                writeFile(folder.filePath(mark.mid(5)), block.captured(4).toUtf8());
            for (const QString& line : mark == "output" && !hasSkipped ? lines : QStringList())
                QVERIFY2(printed.contains(line.trimmed()), qPrintable(line + " is not in " + printed.right(900)));
            if (block.captured(2) != "sh")
                continue;
            printed.clear();
            hasSkipped = false;
            for (const QString& command : lines.filter(QRegularExpression("^stridescope "))) {
                if (const QString obstacle = obstacleTo(command); !obstacle.isEmpty()) {
                    qInfo("skipped `%s`: %s", qPrintable(command.section(u'#', 0, 0).trimmed()), qPrintable(obstacle));
                    hasSkipped = true;
                    continue;
                }
                const Finished finished = execute("bash", {"-c", "cd \"$0\"; " + command, folder.path()});
                printed += finished.output + finished.errors;
                const QString trouble = troubleWith(finished);
                QVERIFY2(trouble.isEmpty(), qPrintable(command + ": " + trouble + u'\n' + printed.right(900)));
            }
        }
    }

    void thoseForPyTorchAreNotSkipped() {
        SS_NEEDS_PYTORCH();
        QVERIFY(obstacleTo("stridescope run case.py --on torch").isEmpty());
    }

    void linksLeadSomewhere_data() { addPages(); }
    void linksLeadSomewhere() {
        QFETCH(QString, page);
        for (const QRegularExpressionMatch& link :
             QRegularExpression(R"(\]\(([\w./-]*)(?:#([\w-]+))?\))").globalMatch(textOf(page))) {
            const QString file = link.captured(1).isEmpty() ? page : QFileInfo(page).dir().filePath(link.captured(1));
            QVERIFY2(QFile::exists(file) && (link.captured(2).isEmpty() || anchorsIn(file).contains(link.captured(2))),
                     qPrintable(link.captured()));
        }
    }
};

SS_SUITE(ManualTest, "manual");
#include "test_manual.moc"
