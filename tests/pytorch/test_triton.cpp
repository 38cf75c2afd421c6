#include "core/checks/inspect/kernel_accesses.h"
#include "core/checks/inspect/verdict.h"
#include "core/targets/session.h"
#include "tests/support/engine.h"
#include "tests/support/processes.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QRegularExpression>
#include <QTemporaryDir>

using namespace stridescope;
using namespace stridescope::inspect;
using namespace stridescope::record;
using namespace stridescope::targets;
using namespace stridescope::test;

/// Each script in tests/pytorch/triton checks its own values. A line on which a finding is expected ends in a comment
/// such as `# error: race`.
class TritonTest : public QObject {
    Q_OBJECT

    static constexpr const char* copyKernel = R"(import torch, triton, triton.language as tl
@triton.jit
def copy_rows(x, y, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    cells = tl.program_id(0) * width + columns
    values = tl.load(x + cells, mask=columns < width)
    tl.store(y + cells, values, mask=columns < width)
)";

    Run run(const std::string& script, const QString& path = {}, Recording recording = Recording::History) {
        return session.run(Target::parse("torch=" + pytorchPython().toStdString()),
                           {.script = script, .recording = recording, .origin = {path.toStdString()}}, {});
    }

    static std::string failureOf(const Run& run) {
        return run.failure ? run.failure->message + run.failure->traceback : "";
    }

    static const Finding* firstError(const Run& run) {
        const auto found = std::find_if(run.findings.begin(), run.findings.end(), std::mem_fn(&Finding::isFault));
        return found == run.findings.end() ? nullptr : &*found;
    }

    Session session;

private slots:
    void initTestCase() {
        SS_NEEDS_PYTORCH();
        if (execute(pytorchPython(), {"-c", "import triton"}).status != 0)
            QSKIP("that Python has no Triton");
    }

    void scriptsHaveTheFindingsThatTheyState_data() {
        QTest::addColumn<QString>("path");
        for (const QFileInfo& file : QDir(sourcePath("tests/pytorch/triton")).entryInfoList({"*.py"}))
            QTest::newRow(qPrintable(file.baseName())) << file.filePath();
    }
    void scriptsHaveTheFindingsThatTheyState() {
        QFETCH(QString, path);
        const std::string script = readFile(path);
        const QStringList lines = QString::fromStdString(script).split(u'\n');
        QStringList expected;
        for (int i = 0; i < lines.size(); ++i) {
            if (const auto mark = QRegularExpression("# ((error|warning): [a-z-]+)$").match(lines[i]); mark.hasMatch())
                expected << QStringLiteral("%1:%2 %3").arg(QFileInfo(path).fileName()).arg(i + 1).arg(mark.captured(1));
        }

        const Run ran = run(script, path, Recording::Values);
        SS_COMPARE_TEXT(failureOf(ran), "");
        QVERIFY(!launchesOf(ran).empty());
        QStringList found;
        for (const Finding& finding : ran.findings) {
            // A bad read gives a NaN, which is then found too.
            if (finding.severity != Severity::Note && (expected.isEmpty() || finding.kind != FindingKind::NonFinite))
                found << QString::fromStdString(fmt::format("{}:{} {}: {}", finding.file, finding.fileLine,
                                                            finding.isFault() ? "error" : "warning",
                                                            kindName(finding.kind)));
        }
        found.sort();
        expected.sort();
        QCOMPARE(found, expected);
    }

    void aLaunchIsAStepWithItsAccesses() {
        const Run ran = run(copyKernel + std::string(R"(x = torch.rand(3, 6, device="cuda")[:, :4]
y = torch.empty(3, 4, device="cuda")
copy_rows[(3,)](x, y, 4, BLOCK=4, num_warps=2))"));
        QCOMPARE(launchesOf(ran).size(), 1);
        const Step& step = ran.steps[launchesOf(ran)[0]];
        SS_COMPARE_TEXT(step.op, "copy_rows");
        QCOMPARE(step.span.line, 10);
        QCOMPARE(step.kernel->grid, Dims({3, 1, 1}));
        QCOMPARE(step.kernel->block, Dims({64, 1, 1}));
        QCOMPARE(step.written.size(), 1);
        QCOMPARE(step.written[0].storage, ran.tensor("y")->storage);
        QCOMPARE(cellsAccessed(*step.kernel, *ran.tensor("y"), true, {}).size(), 12);

        const Finding* gap = firstError(ran);
        QVERIFY(gap);
        SS_CONTAINS(gap->message, "program (1, 0, 0) reads cell 4 of x's storage, which is not one of its elements");
        QCOMPARE(gap->fileLine, 6);
        QCOMPARE(gap->line, 10);
        QCOMPARE(gap->step, launchesOf(ran)[0]);
        const AccessFilter program = AccessFilter::around(*step.kernel, gap->thread);
        SS_COMPARE_TEXT(program.text(*step.kernel), "program (1, 0, 0)");
        const auto read = cellsAccessed(*step.kernel, *ran.tensor("x"), false, program);
        QCOMPARE(read.size(), 4);
        QCOMPARE(read.at(5), KernelAccess::Gap);
    }

    void aFindingNamesTheFileThatWasImportedAndNotACopyInTheCache() {
        const QTemporaryDir folder;
        for (const char* name : {"first", "second"}) {
            const QString path = writeFile(folder.filePath(name + QStringLiteral(".py")), copyKernel);
            const Run ran = run(fmt::format("import torch, {0}\nx = torch.ones(3, device='cuda')\n"
                                            "{0}.copy_rows[(1,)](x, torch.zeros(4, device='cuda'), 4, BLOCK=4)",
                                            name),
                                folder.filePath("main.py"));
            const Finding* finding = firstError(ran);
            QVERIFY2(finding && finding->step >= 0, failureOf(ran).c_str());
            SS_COMPARE_TEXT(pathOfFinding(*ran.steps[finding->step].kernel, *finding), path.toStdString());
        }
    }

    void aHugeLaunchRunsAFewProgramsAndSaysSo() {
        const auto launch = [this](int rows) {
            return run(copyKernel + fmt::format("x = torch.empty({0}, 1024, dtype=torch.int8, device='cuda')\n"
                                                "copy_rows[({0},)](x, torch.empty_like(x), 1024, BLOCK=1024)",
                                                rows));
        };
        const Run fits = launch(1 << 21);
        SS_CONTAINS(findingsOf(fits, "limit"), "the first, the last and 6 others of its");
        QCOMPARE(conclusionOf(fits, "").verdict, Verdict::Inconclusive);
        SS_CONTAINS(findingsOf(launch((1 << 21) + 1), "out-of-bounds"), "a 32-bit offset has wrapped around");
    }

    void aBadLaunchSaysWhy_data() {
        QTest::addColumn<QString>("launch");
        QTest::addColumn<QString>("reason");
        QTest::newRow("a tensor on the CPU") << "copy_rows[(1,)](x.cpu(), x, 4, BLOCK=4)"
                                             << "argument x cannot be accessed";
        QTest::newRow("too large a grid") << "copy_rows[(1, 70000)](x, x, 4, BLOCK=4)"
                                          << "(1, 70000, 1)";
        QTest::newRow("a negative grid") << "copy_rows[(-1,)](x, x, 4, BLOCK=4)"
                                         << "(-1, 1, 1)";
    }
    void aBadLaunchSaysWhy() {
        QFETCH(QString, launch);
        QFETCH(QString, reason);
        const Run ran = run(copyKernel + ("x = torch.ones(4, device='cuda')\n" + launch).toStdString());
        QCOMPARE(ran.status, Status::Error);
        SS_CONTAINS(ran.failure->message, reason.toStdString());
        QCOMPARE(ran.failure->span.line, 9);
    }

    void anInstructionThatWeLackIsUnsupported() {
        const Run ran = run(R"(import torch, triton, triton.language as tl
@triton.jit
def video(x):
    tl.store(x, tl.inline_asm_elementwise("vshr.u32.u32.u32.clamp $0, $1, $1;", "=r,r", [tl.load(x)], tl.int32, True, 1))
video[(1,)](torch.ones(1, dtype=torch.int32, device="cuda")))");
        QCOMPARE(ran.status, Status::Unsupported);
        SS_CONTAINS(ran.failure->message, "vshr");
    }
};

SS_SUITE(TritonTest, "triton");
#include "test_triton.moc"
