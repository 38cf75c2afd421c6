#include "app/cli/gpus.h"
#include "core/checks/inspect/step_text.h"
#include "core/checks/selftest/large_cases.h"
#include "core/checks/selftest/selftest.h"
#include "core/engine/worker/engine_run.h"
#include "core/targets/worker_process.h"
#include "gpu/launch/gpu_device.h"
#include "gpu/sim/sim_driver.h"
#include "tests/support/engine.h"
#include "tests/support/suite.h"

#include <set>

using namespace stridescope;
using namespace stridescope::engine;
using namespace stridescope::inspect;
using namespace stridescope::record;
using namespace stridescope::selftest;
using namespace stridescope::targets;
using namespace stridescope::test;
using namespace std::chrono_literals;

namespace {

/// The simulator, with each launch passing through a hook first.
class TamperedDriver final : public gpu::Driver {
public:
    explicit TamperedDriver(std::function<void(gpu::Launch&)> tamper) : m_tamper(std::move(tamper)) {}

    std::string description() const override { return m_sim->description(); }
    const gpu::KernelTable& kernels() const override { return m_sim->kernels(); }
    bool isLost() const override { return m_sim->isLost(); }
    void synchronize() override { m_sim->synchronize(); }
    std::byte* allocate(int64_t bytes, Contents contents) override { return m_sim->allocate(bytes, contents); }
    void release(std::byte* address) override { m_sim->release(address); }
    void upload(std::byte* to, const std::byte* from, int64_t bytes) override { m_sim->upload(to, from, bytes); }
    void download(std::byte* to, const std::byte* from, int64_t bytes) override { m_sim->download(to, from, bytes); }
    void copy(std::byte* to, const std::byte* from, int64_t bytes) override { m_sim->copy(to, from, bytes); }
    bool multiplies(DType dtype) const override {
        return m_sim->multiplies(dtype) && dtype != DType::BFloat16;
    } // as sm_75
    void gemm(const GemmPlan& plan) override { m_sim->gemm(plan); }

    void launch(const gpu::Launch& launch) override {
        gpu::Launch changed = launch;
        m_tamper(changed);
        m_sim->launch(changed);
    }

private:
    std::shared_ptr<gpu::Driver> m_sim = gpu::simulatedDriver();
    std::function<void(gpu::Launch&)> m_tamper;
};

GpuOpeners tampered(const std::function<void(gpu::Launch&)>& tamper) {
    return {{}, [tamper](const Guards& guards) {
                return std::make_unique<gpu::GpuDevice>(std::make_shared<TamperedDriver>(tamper), guards);
            }};
}

SelftestReport selftestWith(const GpuOpeners& gpus, const std::string& only) {
    return selftest::selftest([&](const Request& request) { return runInProcess(Target::parse("sim"), request, gpus); },
                              runRequest, only);
}

/// The calls and fallbacks of the steps from `line` on, a line each.
std::string callsFrom(const Run& run, int line) {
    std::string text;
    for (const Step& step : run.steps) {
        for (const BackendCall& call : step.calls)
            text += step.statement.line >= line ? callText(call) + "\n" : "";
        text += step.statement.line >= line && !step.fallback.empty() ? "fallback: " + step.fallback + "\n" : "";
    }
    return text;
}

} // namespace

class GpuDeviceTest : public QObject {
    Q_OBJECT

private slots:
    void anyLayoutsGiveWhatTheCpuGives() {
        std::mt19937 random(11);
        const std::array statements{"a * b - a",
                                    "a.copy_(b)",
                                    "a.add_(b)",
                                    "a.sum(0)",
                                    "a.max(-1)[1]",
                                    "a.cumsum(0)",
                                    "a.flip(0).float()",
                                    "a.scatter(0, b.abs().long() % len(a), b)",
                                    "a.sort(-1, stable=True)[1]",
                                    "torch.where(a > b, a, 1)"};
        for (int trial = 0; trial < 500; ++trial) {
            Dims sizes(1 + random() % 3);
            std::generate(sizes.begin(), sizes.end(),
                          [&] { return std::array{1, 2, 3, 4, 8, 9, 12, 33}[random() % (sizes.size() == 3 ? 6 : 8)]; });
            const auto view = [&] {
                Dims strides(sizes.size());
                std::generate(strides.begin(), strides.end(),
                              [&] { return std::array{0, 1, 1, 1, 2, 4, 12, 36, 37, 160}[random() % 10]; });
                const Layout layout{sizes, strides, static_cast<int64_t>(random() % 3 * 2)};
                return fmt::format("torch.randint(-4, 5, ({},)).to(dtype).as_strided({}, {}, {})", layout.cellsNeeded(),
                                   tupleText(sizes), tupleText(strides), layout.offset);
            };
            const std::string first = view();
            const std::string script =
                fmt::format("dtype = torch.{}\na = {}\nb = {}\ny = {}",
                            std::array{"int8", "int64", "float32", "float64", "int16"}[random() % 5], first, view(),
                            statements[trial % statements.size()]);
            const Run cpu = runScript(script, "cpu");
            const Run sim = runScript(script, "sim");
            QVERIFY2(cpu.status == sim.status && cpu.tensors.size() == sim.tensors.size(), script.c_str());
            for (size_t i = 0; i < cpu.tensors.size(); ++i)
                QVERIFY2(numbersOf(cpu.tensors[i].values) == numbersOf(sim.tensors[i].values), script.c_str());
        }
    }

    void theLaunchSuitsTheLayout_data() {
        QTest::addColumn<QString>("statement");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* statement, const char* expected) {
            QTest::newRow(statement) << statement << expected;
        };
        row("x + x", "launch Add grid=4 block=256 sizes=(8192,) vector=4\n");
        row("x.view(-1)[1:65] * 2", "launch Mul grid=1 block=32 sizes=(64,)\n");
        row("x.view(-1)[:4099] * 2", "sizes=(4096,) vector=4\nlaunch Mul grid=1 block=32 sizes=(3,)\n");
        row("x.t().contiguous()", "launch CopyTiled grid=8 block=(32, 4, 1)");
        row("x.sum()", "launch Sum grid=1 block=256");
        row("x.expand(9, 64, 128).sum()", "launch Sum grid=(1, 4, 1)");
        row("F.dropout(x)", "launch FusedDropout grid=8 block=256");
        row("x.int() @ x.int().t()", "launch Product");
        row("torch.empty_strided((2,), (2**31,), dtype=torch.int8).zero_()", "index_bits=64");
        row("x.sort()", "fallback: there is no GPU kernel for sorting");
        row("x[:, 1:].copy_(x[:, :-1])", "fallback: cells are written twice or read after being written");
        row("x.nonzero()", "fallback: the size of the result depends on the values");
    }

    void theLaunchSuitsTheLayout() {
        QFETCH(QString, statement);
        QFETCH(QString, expected);
        SS_CONTAINS(callsFrom(runScript("x = torch.ones(64, 128)\n" + statement.toStdString(), "sim"), 2),
                    expected.toStdString());
    }

    void forwardAndBackwardStayOnTheDevice() {
        const Run run = runScript("x = torch.rand(2, 3, 8, 8, requires_grad=True)\nnet = nn.Sequential(nn.Conv2d(3, 4, "
                                  "3), nn.ReLU(), nn.MaxPool2d(2), "
                                  "nn.Flatten(), nn.LayerNorm(36), nn.Linear(36, 5))\nlabels = torch.tensor([1, "
                                  "4])\nF.cross_entropy(net(x), labels).backward()",
                                  "sim");
        QCOMPARE(run.status, Status::Ok);
        const std::string calls = callsFrom(run, 4);
        SS_CONTAINS(calls, "launch LogSoftmaxBackward");
        QVERIFY2(calls.find("loop ") == std::string::npos && calls.find("fallback") == std::string::npos,
                 calls.c_str());
    }

    void autoMovesValuesBetweenTheScriptsDevices() {
        const Run run = runScript("x = torch.arange(4.).requires_grad_()\ny = (x.cuda() * "
                                  "torch.tensor(2.))[torch.tensor([3, 3, 0])]\ny.cpu().sum().backward()",
                                  "auto");
        QCOMPARE(numbersOf(run.tensor("x")->grad->values), (std::vector<double>{2, 0, 0, 4}));
        QCOMPARE(run.devices, (std::vector<std::string>{"the CPU", "the simulated GPU"}));
        SS_CONTAINS(findingsOf(run, "device"), "2: tensors on cuda are computed on the simulated GPU: ");
    }

    void aBroadcastProductGetsNoWarning() {
        const record::Run run = runScript("torch.ones(2, 2) @ torch.ones(3, 2, 2)", "sim");
        QCOMPARE(std::ranges::count(run.findings, Severity::Warning, &Finding::severity), 0);
    }

    void aSmallScatterIntoAWideTableNeedsLittleMemory() {
        const record::Run run = runScript(R"(
x = torch.empty_strided((2, 40), (2**30, 1), dtype=torch.int8).zero_()
x.scatter_(0, torch.arange(200).view(5, 40) % 7 % 2, torch.arange(200).view(5, 40).to(torch.int8))
y = torch.zeros(2, 40, dtype=torch.int8)
y.scatter_(0, torch.arange(200).view(5, 40) % 7 % 2, torch.arange(200).view(5, 40).to(torch.int8))
print(torch.equal(x, y))
)",
                                          "sim");
        SS_COMPARE_TEXT(run.failure ? run.failure->message : "", "");
        SS_COMPARE_TEXT(run.output, "True\n");
    }

    void aBatchStrideOf0IsNoted() {
        const std::string script = "torch.bmm(torch.ones(3, 2, 2), torch.ones(2, 2).expand(3, 2, 2))";
        SS_CONTAINS(findingsOf(runScript(script, "sim"), "blas"), "batch stride of 0 for A");
        SS_COMPARE_TEXT(findingsOf(runScript(script, "cpu"), "blas"), "");
    }

    void theSelftestLaunchesEveryKernelAndNoticesWhenOneDoesNothing() {
        std::set<std::pair<std::string, std::string>> launched;
        for (const LargeCase& large : largeCases()) {
            const GpuOpeners watching =
                tampered([&](gpu::Launch& launch) { launched.emplace(launch.kernel, large.family); });
            if (large.dtype == DType::Float32 || large.dtype == DType::BFloat16)
                runInProcess(Target::parse("sim"), {large.script, 0, Recording::Outcome}, watching);
        }
        for (const auto& wanted : std::vector<std::pair<std::string, std::string>>{{"Where", "large_map"},
                                                                                   {"CopyTiled", "large_copy"},
                                                                                   {"Min", "large_reduce"},
                                                                                   {"CumProd", "large_scan"},
                                                                                   {"SoftmaxBackward", "large_softmax"},
                                                                                   {"FusedDropout", "large_dropout"},
                                                                                   {"ScatterClaim", "large_index"},
                                                                                   {"ScatterMul", "large_index"},
                                                                                   {"Product", "large_product"}}) {
            QVERIFY2(launched.contains(wanted), wanted.first.c_str());
            const auto skip = [&](gpu::Launch& launch) {
                launch.entry =
                    launch.kernel == wanted.first ? reinterpret_cast<void (*)()>(+[](const void*) {}) : launch.entry;
            };
            QVERIFY2(!selftestWith(tampered(skip), wanted.second).failures.empty(), wanted.first.c_str());
        }
        QCOMPARE(selftestWith(tampered([](gpu::Launch&) {}), "large_product").failures.size(), 0);
    }

    void aStickyErrorIsAResultAndSpendsTheWorker() {
        gpu::MapArguments overrun;
        const GpuOpeners gpus = tampered([&](gpu::Launch& launch) {
            if (launch.kernel != "Neg")
                return;
            overrun = *static_cast<const gpu::MapArguments*>(launch.arguments);
            ++overrun.loop.count;
            launch.arguments = &overrun;
        });
        RunBuilder builder;
        bool isSpent = false;
        const EngineRun engine(Target::parse("sim"), {"x = torch.ones(3)\ny = -x"}, gpus,
                               [&](protocol::Message message, bool) {
                                   const auto* finished = std::get_if<protocol::Finished>(&message);
                                   isSpent = finished && finished->isWorkerSpent;
                                   builder.take(std::move(message));
                               });
        const Run run = std::move(builder).finish();
        SS_CONTAINS(findingsOf(run, "out-of-bounds"), "2: in the kernel Neg, thread (3, 0, 0)");
        QVERIFY(isSpent && run.failure->span.line == 2 && !run.tensor("x")->values);
    }

    void cudaIsARealGpuOrAnErrorThatSaysWhatIsMissing() {
        const Runner cuda = workerRunner(Target::parse("cuda"), 300s);
        if (const Run run = cuda({"x = torch.ones(1)"}); run.failure) {
            QVERIFY(run.isUnavailable());
            QVERIFY(run.tensors.empty() && run.devices.empty() && !run.failure->hint.empty());
            QSKIP(("there is no GPU to run on: " + run.failure->message).c_str());
        }
        QCOMPARE(selftest::selftest(cuda, runRequest, "large_*").failures.size(), 0);
    }
};

SS_SUITE(GpuDeviceTest, "gpu_device");
#include "test_gpu_device.moc"
