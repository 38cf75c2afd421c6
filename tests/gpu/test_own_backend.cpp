// Runs the CUDA worker's own host code and PTX, as nvcc compiled them for real GPUs, on the simulated GPU. The worker
// here differs from stridescope-cuda only in being linked to the stand-in runtime, which also stands in for cuBLAS.

#include "core/checks/selftest/selftest.h"
#include "core/targets/programs.h"
#include "core/targets/worker_process.h"
#include "gpu/ptx/module.h"
#include "gpu/runtime/settings.h"
#include "tests/support/engine.h"
#include "tests/support/processes.h"
#include "tests/support/suite.h"

#include <QCoreApplication>
#include <QDir>
#include <QRegularExpression>
#include <QTemporaryFile>

#include <QTemporaryDir>
#include <set>

using namespace stridescope;
using namespace stridescope::test;

namespace {

/// Two rows that lie more than 2^31 elements apart need the kernels with 64-bit indices. That is up to 16 GiB of
/// addresses, which the self-test cannot ask of a real GPU, but which cost nothing here while they are untouched.
constexpr const char* farRowsScript = R"(
def main():
    values = torch.randint(-3, 4, (2, 40)).to(dtype)
    x = torch.empty_strided((2, 40), (apart, 1), dtype=dtype).copy_(values)
    i = torch.randint(2, (5, 40))
    results = [x + 1, x.clone(), x.sum(0), x.amax(0), x.gather(0, i)]
    if dtype.is_floating_point:
        results.append(F.dropout(x, 0.5))
    x.scatter_add_(0, i, torch.ones(5, 40, dtype=dtype))
    results.append(x.clone())
    x.scatter_(0, i, torch.arange(200).view(5, 40).to(dtype))
    return results + [x.clone()]
print([result.tolist() for result in main()])
)";

QString standInFolder() {
    return QDir(QCoreApplication::applicationDirPath()).filePath("../tests/stand-in");
}

} // namespace

class OwnBackendTest : public QObject {
    Q_OBJECT

    QTemporaryFile m_reports;
    std::optional<targets::WorkerProcess> m_worker;
    std::set<std::string> m_launched;
    int m_productCount = 0;

    /// `setting` is one more variable for the worker, as NAME=VALUE.
    void startWorker(int capability, const QString& setting = "TEST_NOTHING=") {
        const std::string folder = standInFolder().toStdString();
        m_worker.emplace(targets::WorkerCommand{
            {"sh", "-c", R"(exec env "$@" 9>>"$0")", m_reports.fileName().toStdString(),
             fmt::format("{}=9", gpu::runtime::descriptorVariable),
             fmt::format("{}={}", gpu::runtime::capabilityVariable, capability), "LD_LIBRARY_PATH=" + folder,
             "STRIDESCOPE_MEMORY_LIMIT=64G", "STRIDESCOPE_TRACE_LIMIT=100000000", "LD_PRELOAD=libruntime_faults.so",
             setting.toStdString(), folder + "/stridescope-cuda", "worker"}});
    }

    record::Run runOnStandIn(const record::Request& request) {
        m_worker->revive();
        return m_worker->run(record::Target::parse("cuda"), request, {std::chrono::minutes(10)});
    }

    /// Reads what the runtime has reported since the last call, and returns the errors among its findings.
    std::string takeReports() {
        const QByteArray bytes = m_reports.readAll();
        std::string_view rest(bytes.data(), bytes.size());
        std::string errors;
        while (const std::optional<record::protocol::Message> message = record::protocol::decode(rest)) {
            if (const auto* began = std::get_if<record::protocol::StepBegan>(&*message))
                m_launched.insert(began->step.op);
            if (const auto* called = std::get_if<record::protocol::Called>(&*message))
                m_productCount += called->call.kind == "cublas" ? 1 : 0;
            if (const auto* found = std::get_if<record::protocol::Found>(&*message); found && found->finding.isFault())
                errors += found->finding.message + "\n";
            if (const auto* finished = std::get_if<record::protocol::Finished>(&*message))
                errors += finished->run.failure->message + "\n";
        }
        return errors;
    }

private slots:
    void initTestCase() {
        if (!QFile::exists(standInFolder() + "/stridescope-cuda"))
            QSKIP("the CUDA worker is built only with the CUDA toolkit");
        QVERIFY(m_reports.open());
        startWorker(80);
    }

    void cleanupTestCase() { m_worker.reset(); }

    void theSelfTestPasses_data() {
        QTest::addColumn<QString>("only");
        QTest::addColumn<int>("capability");
        // cuBLAS has no bfloat16 on sm_75, so there a kernel of ours multiplies.
        QTest::newRow("large_product on sm_75") << "large_product" << 75;
        QStringList globs{"large_*", "add", "sum", "softmax", "gather", "dropout", "mm", "bmm", "addmm"};
        if (qEnvironmentVariableIsSet("STRIDESCOPE_TEST_WHOLE_SELFTEST"))
            globs = QStringList{"[_a-b]*", "[c-d]*", "[e-k]*", "l*", "m*", "[n-r]*", "s*", "[!_a-s]*"};
        for (const QString& only : globs)
            QTest::newRow(qPrintable(only)) << only << 80;
    }

    void theSelfTestPasses() {
        QFETCH(QString, only);
        QFETCH(int, capability);
        startWorker(capability);
        const selftest::SelftestReport report = selftest::selftest(
            [this](const record::Request& request) { return runOnStandIn(request); }, runRequest, only.toStdString());
        const std::string errors = takeReports();
        QVERIFY2(errors.empty(), errors.c_str());
        for (const auto& [name, problem] : report.failures)
            QFAIL((name + ": " + problem).c_str());
        QVERIFY(report.cases > 0);
        SS_CONTAINS(report.devices.at(0), fmt::format("simulated GPU (sm_{})", capability));
        qInfo("%lld cases", static_cast<long long>(report.cases));
    }

    void rowsPast32BitsGiveTheCpusResults_data() {
        QTest::addColumn<QString>("dtype");
        for (const char* dtype : {"int32", "int64", "float32", "float64"})
            QTest::newRow(dtype) << dtype;
    }

    void rowsPast32BitsGiveTheCpusResults() {
        QFETCH(QString, dtype);
        const auto request = [&](const char* apart) {
            return record::Request{
                fmt::format("dtype = torch.{}\napart = {}{}", dtype.toStdString(), apart, farRowsScript), 0,
                record::Recording::Outcome};
        };
        const record::Run far = runOnStandIn(request("2**31 + 1"));
        const std::string errors = takeReports();
        QVERIFY2(errors.empty(), errors.c_str());
        SS_COMPARE_TEXT(far.failure ? far.failure->message : "", "");
        SS_COMPARE_TEXT(far.output, runRequest(request("41")).output);
    }

    void subnormalNumbersSurviveAScatterAdd() {
        const record::Request request{"print(torch.full((2,), 1e-41).scatter_add(0, torch.tensor([0, 0, 1]), "
                                      "torch.tensor([1e-40, 1e-40, 0])).tolist())"};
        SS_COMPARE_TEXT(runOnStandIn(request).output, runRequest(request).output);
    }

    void anOldDriverIsNamedAndAutoFallsBack() {
        startWorker(80, "TEST_OLD_DRIVER=1");
        const record::Request request{"print(torch.ones(2, device='cuda').sum().item())"};
        const record::Run refused = runOnStandIn(request);
        QVERIFY(refused.failure);
        SS_CONTAINS(refused.failure->message, "the driver cannot compile its kernels");
        const record::Run fallback = m_worker->run(record::Target::parse("auto"), request, {std::chrono::minutes(1)});
        SS_COMPARE_TEXT(fallback.output, "2.0\n");
        SS_CONTAINS(findingsOf(fallback, "device"), "computed on the simulated GPU: this build has no machine code");
    }

    void anIdleWorkerGivesItsMemoryBack() {
        const QTemporaryDir folder;
        startWorker(80, "TEST_TRIM_LOG=" + folder.filePath("trimmed"));
        QVERIFY(!runOnStandIn({"torch.ones(100).sum()"}).failure);
        QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(folder.filePath("trimmed")), 60'000);
        SS_COMPARE_TEXT(runOnStandIn({"print(torch.ones(3).sum().item())"}).output, "3.0\n");
    }

    /// The stand-in runtime has no driver API, so the part for users' kernels has to fail here.
    void theGpuCheckReportsEachPart() {
        const QTemporaryDir bundle;
        QVERIFY(QDir(bundle.path()).mkdir("bin") && QDir(bundle.path()).mkdir("share"));
        QVERIFY(QFile::copy(QString::fromStdString(targets::mainProgram()), bundle.filePath("bin/stridescope")));
        QVERIFY(QFile::link(standInFolder() + "/stridescope-cuda", bundle.filePath("bin/stridescope-cuda")));
        QVERIFY(QFile::copy(sourcePath("packaging/gpu_check.sh"), bundle.filePath("bin/gpu-check")));
        QVERIFY(QFile::link(sourcePath("resources/examples"), bundle.filePath("share/examples")));
        const ScopedVariable libraries("LD_LIBRARY_PATH", standInFolder());

        const Finished finished = execute(bundle.filePath("bin/gpu-check"),
                                          {"--quick", "--python", "false", "--report", bundle.filePath("report"),
                                           "assumptions", "selftest", "bandwidth", "pytorch", "kernels"});
        const std::string report = readFile(bundle.filePath("report"));
        for (const char* line : {"assumptions: passed", "selftest: passed", "bandwidth: passed", "pytorch: skipped",
                                 "kernels: FAILED", "no-strides.py fails on cuda", "simulated GPU"})
            SS_CONTAINS(report, line);
        QCOMPARE(finished.status, 1);
    }

    /// Last, since it judges what the others have launched.
    void everyKernelWasReached() {
        const std::string worker = readFile(standInFolder() + "/stridescope-cuda");
        std::set<std::string> kernels;
        for (const auto& entry : QRegularExpression(R"(\.entry (\w+)\()")
                                     .globalMatch(QString::fromLatin1(worker.data(), std::ssize(worker))))
            kernels.insert(gpu::ptx::sourceName(entry.captured(1).toStdString()));
        QCOMPARE(kernels.size(), 66);
        std::string missed;
        for (const std::string& kernel : kernels)
            missed += m_launched.contains(kernel) ? "" : kernel + "\n";
        QVERIFY2(missed.empty(), missed.c_str());
        QVERIFY(m_productCount > 0);
    }
};

SS_SUITE(OwnBackendTest, "own_backend");

#include "test_own_backend.moc"
