#include "core/checks/gradcheck/gradcheck.h"
#include "core/report/reproducer.h"
#include "gpu/native/user_kernel.h"
#include "gpu/nvcc/compilation.h"
#include "gpu/nvcc/toolkit.h"
#include "tests/support/engine.h"
#include "tests/support/kernel_scripts.h"
#include "tests/support/sweeps.h"

#include <QDir>
#include <dlfcn.h>

#include <cstring>

using namespace stridescope;
using namespace stridescope::record;
using namespace stridescope::targets;
using namespace stridescope::test;
using namespace stridescope::trials;
using namespace std::chrono_literals;

/// `stridescope.kernel` with nvcc and the PTX machine. Each new kernel costs a second, so tests share theirs.
class NvccKernelsTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder{QDir::tempPath() + "/a folder, with $signs XXXXXX"};
    ScopedVariable m_cache{"XDG_CACHE_HOME", m_folder.filePath("cache")};
    std::optional<TrialRunner> m_sim;

    QString write(const QString& name, const QByteArray& text) const {
        QDir().mkpath(QFileInfo(m_folder.filePath(name)).path());
        return writeFile(m_folder.filePath(name), text);
    }

    /// The script has the kernel as `k`, and 64 ones as `x`.
    Request withKernel(const QByteArray& source, const std::string& script, const std::string& options = "'k'") const {
        write("k.cu", source);
        return {.script =
                    fmt::format("import torch, stridescope\nk = stridescope.kernel('k.cu', {})\nx = torch.ones(64)\n{}",
                                options, script),
                .origin = {m_folder.filePath("script.py").toStdString(), true}};
    }

    Request withTable(const std::string& script) const {
        return withKernel("__global__ void k(float** table) {\n table[blockIdx.x][threadIdx.x] = 7; }",
                          "a = torch.zeros(4)\nb = torch.zeros(8)[::2]\n"
                          "table = torch.tensor([a.data_ptr(), b.data_ptr()])\n" +
                              script);
    }

    Request withStructGradient(const char* step) const {
        return withKernel(
            "struct Job { const float* g; const float* x; float* y; long step; };\n"
            "__global__ void k(Job job) { int i = threadIdx.x; job.y[i] = 2 * job.x[i] * job.g[i * job.step]; }",
            fmt::format(R"(
class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x.contiguous())
        return x * x
    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx, g):
        y = torch.empty(len(g), dtype=g.dtype)
        if len(g):
            k[1, len(g)]((g, ctx.saved_tensors[0], y, {}))
        return y
v = torch.rand(4, requires_grad=True)
Square.apply(v).backward(torch.rand(8)[::2]))",
                        step));
    }

private slots:
    void initTestCase() {
        if (!gpu::nvcc::hasToolkit())
            QSKIP("there is no nvcc");
        m_sim.emplace(Target::parse("sim"), 2min);
    }

    void eachExampleHasItsFinding_data() {
        QTest::addColumn<QString>("finding");
        for (const auto& [name, finding] : {std::pair{"no-strides", "gap-access no-strides.cu:3"},
                                            {"wrapped-offset", "a 32-bit offset has wrapped"},
                                            {"grid-of-zero", "launch :0 cannot launch wrong: grid.x is 0"},
                                            {"misaligned-load", "misaligned misaligned-load.cu:2"},
                                            {"uninitialized-sum", "uninitialized-read uninitialized-sum.cu:3"},
                                            {"unwritten-tail", "no thread writes 4 of the 20 elements of y"},
                                            {"missing-barrier", "race missing-barrier.cu:4"},
                                            {"divergent-barrier", "barrier divergent-barrier.cu:8"}})
            QTest::newRow(name) << finding;
    }
    void eachExampleHasItsFinding() {
        QFETCH(QString, finding);
        const Run run = m_sim->run(kernelExample(QTest::currentDataTag()));
        SS_CONTAINS(errorsOf(run), finding.toStdString());
        QVERIFY(findingsOf(run, "device").find("approximate") == std::string::npos);
    }

    void structsVectorsAndAccessorsArrive() {
        SS_COMPARE_TEXT(errorsOf(m_sim->run(kernelRequestFor(sourcePath("tests/kernels/parameters.py")))), "");
    }

    void aWrongFieldIsNamed() {
        Request request = kernelRequestFor(sourcePath("tests/kernels/parameters.py"));
        const std::string script = request.script + "job.update(low=0, high=0, half=0)\n";
        for (const auto& [call, message] :
             {std::pair{"spell[1, 1]({**job, 'step': 1}, ())", "is the struct Job (first, from, to, pair,"},
              {"del job['to']\nspell[1, 1](job, ())", "is given a dict without 'to'"},
              {"spell[1, 1]({**job, 'to': x}, ())",
               "job.to, is a pointer to float64, but is given a tensor of float32"},
              {"spell[1, 1]({**job, 'pair': (1, 2.5)}, ())", "job.pair.y, is a number of type int32, but is given 2.5"},
              {"spell[1, 1]({**job, 'sizes': [0] * 4}, ())", "is an array of 3 elements, but is given 4 values"},
              {"spell[1, 1]({**job, 'low': 8}, ())", "job.low, is a field of 3 bits, but is given 8"},
              {"spell[1, 1]((1, 2), ())", "but is given 2 values"},
              {"loop = []\nloop.append(loop)\nspell[1, 1](loop, ())", "is nested too deeply"},
              {"row_sums[1, 1](m[0], sums)", "an accessor of a 2-D tensor of float16, but is given a 1-D tensor"}}) {
            request.script = script + call;
            SS_CONTAINS(errorsOf(m_sim->run(request)), message);
        }
    }

    void aTableReachesTensorsAndTheirViews() {
        SS_COMPARE_TEXT(errorsOf(m_sim->run(withTable("k[1, 4](table)\nassert a.sum() == 28"))), "");
        SS_CONTAINS(errorsOf(m_sim->run(withTable("k[2, 4](table)"))), "gap-access k.cu:2");
        SS_CONTAINS(errorsOf(m_sim->run(withTable("k[1, 5](table)"))), "writes cell 4 of a's storage, which has 4");
        SS_CONTAINS(errorsOf(m_sim->run(withTable("k[1, 4](table * 3)"))), "out-of-bounds k.cu:2");
    }

    void aBuildFollowsItsHeadersMacrosAndUnsavedTexts() {
        const QString header = write("my headers/gain.h", "\xEF\xBB\xBF#define GAIN 2\r\n");
        Request request =
            withKernel("#include <gain.h>\n__global__ void k(float* x) { const int v[] = {LIST}; *x = GAIN * v[1]; }",
                       "k[1, 1](x)\nprint(int(x[0]))", "'k', include=['my headers'], define={'LIST': '1, 10'}");
        SS_COMPARE_TEXT(m_sim->run(request).output, "20\n");
        const QDir cache(m_folder.filePath("cache/stridescope/kernels"));
        const qsizetype entries = cache.entryList().size();
        SS_COMPARE_TEXT(m_sim->runInNewProcess(request).output, "20\n");
        QCOMPARE(QDir(cache.path()).entryList().size(), entries);

        writeFile(header, "#define GAIN 3\n");
        SS_COMPARE_TEXT(m_sim->run(request).output, "30\n");
        request.origin.unsavedFiles = {{header.toStdString(), "#define GAIN 4\n"}};
        SS_COMPARE_TEXT(m_sim->run(request).output, "40\n");
    }

    void anErrorInAHeaderIsPutAtTheUsersLine() {
        const Run run =
            m_sim->run(withKernel("#include <utility>\nstruct Fixed { const int n; };\n__global__ void k(Fixed* x) "
                                  "{\n std::exchange(x[0], x[1]); }",
                                  "k[1, 1](x)"));
        SS_CONTAINS(errorsOf(run), "compile k.cu:4");
        QVERIFY(run.status == Status::Error);
    }

    void theToolkitIsFoundBehindAScript() {
        const gpu::nvcc::Toolkit& real = gpu::nvcc::toolkit();
        if (real.root == "/usr")
            QSKIP("this toolkit's headers lie among the system's");
        const QTemporaryDir folder;
        const QByteArray script = "#!/bin/sh\nexec '" + QByteArray(real.nvcc.c_str()) + "' \"$@\"\n";
        const ScopedVariable compiler("STRIDESCOPE_NVCC", writeFile(folder.filePath("nvcc"), script, true));
        QVERIFY(gpu::nvcc::isToolkitHeader("cuda_runtime.h"));
        QVERIFY(!gpu::nvcc::isUsersFile(real.root / "include" / "cuda_runtime.h"));
    }

    void aNameThatIsNoKernelIsExplained() {
        const QByteArray source = "template <class T> __global__ void t(T* x) {}\n__device__ void d(float* x) {}";
        SS_CONTAINS(errorsOf(m_sim->run(withKernel(source, "k[1, 1](x)", "'t'"))), "a template needs its arguments");
        SS_CONTAINS(m_sim->run(withKernel(source, "k[1, 1](x)", "'d'")).failure->hint, "it has t");
    }

    void aHostFunctionMayShareTheKernelsName() {
        const QByteArray source =
            "__global__ void k(float* x) { *x = 5; }\nvoid k(float* x, int n) { k<<<1, n>>>(x); }";
        SS_COMPARE_TEXT(errorsOf(m_sim->run(withKernel(source, "k[1, 1](x)\nassert x[0] == 5"))), "");
    }

    void aMissingHostHeaderLeadsToGccOrAnExtract() {
        const QByteArray host = "#include <torch/extension.h>\ntorch::Tensor f(torch::Tensor x) { return x; }\n";
        const Run plain = m_sim->run(withKernel(host + "__global__ void k(float* x) { *x = 2; }", "k[1, 1](x)"));
        SS_COMPARE_TEXT(errorsOf(plain), "");
        SS_CONTAINS(findingsOf(plain, "device"), "approximate: k.cu:1 includes torch/extension.h, which was not found");

        const Run withPtx = m_sim->run(withKernel(host + "__global__ void k(at::Half* y) { int lane; asm(\"mov.u32 %0, "
                                                         "%%laneid;\" : \"=r\"(lane));\n y[lane] = lane; }",
                                                  "y = torch.zeros(2).half()\nk[1, 3](y)\nprint(y.tolist())"));
        SS_COMPARE_TEXT(withPtx.output, "[0.0, 1.0]\n");
        SS_CONTAINS(errorsOf(withPtx), "out-of-bounds k.cu:4");
    }

    void whatWeLackIsNotTheUsersFault() {
        const Run header =
            m_sim->run(withKernel("#include \"gain.h\"\n__global__ void k(float* x) { *x = GAIN; }", "k[1, 1](x)"));
        QVERIFY(header.status == Status::Unsupported);
        SS_CONTAINS(errorsOf(header), "k.cu:1 includes gain.h, which was not found");
        const Run texture = m_sim->run(withKernel(
            "__global__ void k(float* x, cudaTextureObject_t t) { *x = tex2D<float>(t, 0, 0); }", "k[1, 1](x, 0)"));
        QVERIFY(texture.status == Status::Unsupported);
        SS_CONTAINS(errorsOf(texture), "tex");
    }

    void aStructWorksWithGradcheckSweepAndExport() {
        for (const bool isCorrected : {false, true}) {
            const Request request = withStructGradient(isCorrected ? "g.stride(0)" : "1");
            const auto checked = gradcheck::gradcheck(request, [&](const Request& each) { return m_sim->run(each); });
            QCOMPARE(checked.checks.at(0).cellsWrong > 0, !isCorrected);
            std::deque<TrialRunner> runners{*m_sim};
            QCOMPARE(sweep::sweep(request, runners, {}).findings.empty(), isCorrected);
        }
        const std::string program =
            report::exportScript(report::ExportForm::Cpp, withStructGradient("1"), *m_sim, nullptr).text;
        SS_CONTAINS(program, "fields0.set(24, static_cast<long>(1)); // job.step");
        const QTemporaryDir plain;
        const QString source = writeFile(plain.filePath("reproducer.cu"), QByteArray::fromStdString(program));
        const Finished built =
            execute(gpu::nvcc::toolkit().nvcc.c_str(), {"-std=c++17", "-ptx", source, "-o", source + ".ptx"});
        QVERIFY2(built.status == 0, built.errors);
    }

    void aRealGpuGetsTheSameFileForItsOwnArchitecture() {
        const QString file =
            write("real.cu", "#include <cooperative_groups.h>\nusing namespace cooperative_groups;\n"
                             "struct Job { char tag[__CUDA_ARCH__ / 10]; int* to; };\n"
                             "__global__ void k(Job job) { *job.to = this_thread_block().size() + MORE; }");
        gpu::native::UserKernel kernel({file.toStdString(), "k", {.defines = {"MORE=1"}}});
        NativeCall call{.grid = {2, 3, 4},
                        .block = {32, 5, 6},
                        .arguments = {NativeTensor{.dtype = DType::Int32, .layout = {{4}, {1}, 2}, .address = 4096}},
                        .values = {{.parts = {{}, {.argument = 0}}}}};
        for (const auto& [architecture, offset] : {std::pair{"sm_75", 80}, {"sm_90", 96}}) {
            const gpu::native::GpuLaunch launch = kernel.prepareForGpu(call, architecture);
            QVERIFY(readFile(launch.cubin.c_str()).find(launch.symbol) != std::string::npos);
            QCOMPARE(std::ssize(launch.parameters.at(0)), offset + 8);
            uint64_t address = 0;
            std::memcpy(&address, &launch.parameters[0][offset], sizeof address);
            QCOMPARE(address, 4096 + 8);
        }

        // A library that is already loaded under the driver's name is the one that a launch finds.
        const QTemporaryDir plain;
        const QString driver = plain.filePath("libcuda.so.1");
        const Finished built = execute("g++", {"-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-I",
                                               (gpu::nvcc::toolkit().root / "include").c_str(),
                                               sourcePath("tests/kernels/mock_driver.cpp"), "-o", driver});
        QVERIFY2(built.status == 0, built.errors);
        void* mock = dlopen(qPrintable(driver), RTLD_NOW);
        QVERIFY(mock);
        call.mode = NativeCall::OnGpu;
        call.sharedBytes = 64;
        QVERIFY(!kernel.run(call).failure);
        SS_COMPARE_TEXT(reinterpret_cast<const char* (*)()>(dlsym(mock, "mockCalls"))(),
                        "load _Z1k3Job, allow 64, launch 2 3 4 32 5 6 64 with 4104, wait");
        SS_CONTAINS(kernel.run(call).failure.value_or(Finding()).message, "an illegal memory access");
    }

    void theSameScriptsRunInPyTorch() {
        SS_NEEDS_PYTORCH();
        TrialRunner torch(Target::parse("torch=" + pytorchPython().toStdString()), 3min);
        SS_COMPARE_TEXT(errorsOf(torch.run(withStructGradient("g.stride(0)"))), "");
        SS_CONTAINS(errorsOf(torch.run(withStructGradient("1"))), "gap-access k.cu:2");
        SS_COMPARE_TEXT(errorsOf(torch.run(withTable("k[1, 4](table)\nassert a.sum() == 28"))), "");
        const Run refused =
            torch.run(withKernel("#include \"gain.h\"\n__global__ void k(float* x) { *x = GAIN; }", "k[1, 1](x)"));
        QVERIFY(refused.status == Status::Unsupported);
    }
};

SS_SUITE(NvccKernelsTest, "nvcc_kernels");
#include "test_nvcc_kernels.moc"
