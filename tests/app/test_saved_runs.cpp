#include "core/checks/compare/saved_result.h"
#include "core/targets/programs.h"
#include "tests/fuzz/readers.h"
#include "tests/support/engine.h"
#include "tests/support/processes.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QTemporaryDir>

using namespace stridescope;
using namespace stridescope::record;
using namespace stridescope::test;

class SavedRunsTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    const QString m_saved = m_folder.filePath("größe 1.stridescope");
    const QString m_wrongGradient = sourcePath("resources/examples/5-gradient-read-as-dense.py");

    static Finished program(const QStringList& words) {
        return execute(QString::fromStdString(targets::mainProgram()), words);
    }

    std::string refusalOf(const std::string& bytes) const {
        const Finished finished =
            program({"run", writeFile(m_folder.filePath("bad.stridescope"), QByteArray::fromStdString(bytes))});
        return finished.status == 2 ? finished.errors.toStdString() : "it was accepted";
    }

private slots:
    void eachCommandSaysTheSameFromItsFile_data() {
        QTest::addColumn<QStringList>("words");
        QTest::newRow("run") << QStringList{"run", sourcePath("resources/examples/kernels/no-strides.py"),
                                            "--allow-native"};
        QTest::newRow("compare") << QStringList{"compare", m_wrongGradient, "--on", "cpu", "--on", "cpu,dense"};
        QTest::newRow("sweep") << QStringList{"sweep", m_wrongGradient};
        QTest::newRow("audit") << QStringList{"audit", m_wrongGradient};
    }

    void eachCommandSaysTheSameFromItsFile() {
        QFETCH(QStringList, words);
        const Finished live = program(words + QStringList{"--json", "--save", m_saved});
        const Finished saved = program({words[0], m_saved, "--json"});
        QCOMPARE(live.status, 1);
        QCOMPARE(saved.status, 1);
        QCOMPARE(saved.output, live.output);
    }

    void everyExampleComesBackAsTheSameRun() {
        for (const char* folder : {"resources/examples", "resources/examples/kernels", "tests/models"}) {
            for (const QFileInfo& file : QDir(sourcePath(folder)).entryInfoList({"*.py"}).mid(0, 6)) {
                const Request request{.script = readFile(file.filePath()),
                                      .recording = Recording::History,
                                      .origin = {file.filePath().toStdString(), true},
                                      .measuresTensors = true};
                Run run = runRequest(request);
                Run read = savedRunIn(framesOf({.script = request.script, .targets = {"auto"}, .runs = {run}})).runs[0];
                QCOMPARE(read.steps.size(), run.steps.size());
                for (size_t i = 0; i < run.steps.size(); ++i) {
                    QVERIFY(!run.steps[i].kernel || *read.steps[i].kernel == *run.steps[i].kernel);
                    read.steps[i].kernel = run.steps[i].kernel;
                    if (const std::optional<Scalar>& norm = run.steps[i].norm; norm && std::isnan(norm->toDouble()))
                        read.steps[i].norm = run.steps[i].norm = std::nullopt;
                }
                QVERIFY2(read == run, qPrintable(file.fileName()));
            }
        }
    }

    void largeValuesAreSavedAndTheRestIsNamed() {
        const QString script =
            writeFile(m_folder.filePath("large.py"),
                      "x = torch.arange(600_000.).view(600, 1000).t()\nhuge = torch.zeros(1).expand(100_000_000)\n");
        SS_CONTAINS(program({"run", script, "--save", m_saved}).errors.toStdString(), "lacks those of huge");
        const Run run = readSavedRun(m_saved.toStdString()).runs[0];
        const NamedTensor& x = *run.tensor("x");
        QCOMPARE(numbersOf(savedTile(run, {x.storage, x.dtype, x.layout, 2, 1}).values),
                 (std::vector<double>{599'499, 599'999}));
        QCOMPARE(savedTile(run, {x.storage + 100, x.dtype, x.layout, 2, 1}).rows, 0);
    }

    void commandsThatWouldRunItRefuse() {
        program({"run", m_wrongGradient, "--save", m_saved});
        for (const char* command : {"gradcheck", "shrink", "bench"})
            SS_CONTAINS(program({command, m_saved}).errors.toStdString(), "would have to run its script");
        QCOMPARE(program({"explain", m_saved}).output, program({"explain", m_wrongGradient}).output);
        SS_CONTAINS(program({"run", m_wrongGradient, "--save", m_folder.filePath("x.py")}).errors.toStdString(),
                    "must end in .stridescope");
    }

    void aDamagedFileGetsItsCause() {
        program({"run", m_wrongGradient, "--save", m_saved});
        const std::string whole = readFile(m_saved);
        SS_CONTAINS(refusalOf("import torch\n"), "is not a saved run");
        SS_CONTAINS(refusalOf(""), "ends after 0 bytes");
        SS_CONTAINS(refusalOf(whole.substr(0, whole.size() - 100)), "its last 100 bytes are missing");
        SS_CONTAINS(refusalOf(std::string(whole).replace(whole.size() / 2, 4, "oops")), "does not match its checksum");
        SS_CONTAINS(refusalOf(std::string(whole).replace(16, 1, "\2")), "has format 2");
    }

    void changedDigitsNeverBreakTheReader() {
        program({"compare", m_wrongGradient, "--on", "sim", "--on", "sim,dense", "--save", m_saved});
        const std::string frames = framesOf(readSavedRun(m_saved.toStdString()));
        QVERIFY(feedReader("saved", frames));
        SS_CONTAINS(frames, R"("phase":"backward")");
        std::mt19937 random(21);
        int refused = 0;
        for (int round = 0; round < 1000; ++round) {
            std::string changed = frames;
            for (int change = 0; change < 3; ++change) {
                if (const size_t at = changed.find_first_of("0123456789", random() % changed.size());
                    at != std::string::npos)
                    changed[at] = "0123456789-"[random() % 11];
            }
            refused += feedReader("saved", changed) ? 0 : 1;
        }
        QVERIFY(refused > 100);
    }

    void aFileOfFormatOneOpens() {
        const compare::SavedResult saved =
            compare::readSavedResult(sourcePath("tests/data/format-1.stridescope").toStdString());
        SS_CONTAINS(saved.result->summary.headline, "strides");
        QVERIFY(std::ranges::any_of(saved.result->run().steps,
                                    [](const Step& step) { return step.kernel && !step.kernel->accesses.empty(); }));
    }
};

SS_SUITE(SavedRunsTest, "saved_runs");

#include "test_saved_runs.moc"
