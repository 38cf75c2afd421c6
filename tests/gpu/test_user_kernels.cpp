#include "core/checks/gradcheck/gradcheck.h"
#include "core/checks/inspect/kernel_accesses.h"
#include "core/report/reproducer.h"
#include "core/targets/programs.h"
#include "gpu/nvcc/toolkit.h"
#include "tests/support/engine.h"
#include "tests/support/kernel_scripts.h"
#include "tests/support/suite.h"
#include "tests/support/sweeps.h"

#include <QDir>
#include <QTemporaryDir>

using namespace stridescope;
using namespace stridescope::gradcheck;
using namespace stridescope::inspect;
using namespace stridescope::record;
using namespace stridescope::report;
using namespace stridescope::sweep;
using namespace stridescope::targets;
using namespace stridescope::trials;
using namespace stridescope::test;
using namespace std::chrono_literals;

/// `stridescope.kernel` on the g++ path. The suite nvcc_kernels has the other.
class UserKernelsTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    ScopedVariable m_cache{"XDG_CACHE_HOME", m_folder.filePath("cache")};
    std::string m_nvcc = gpu::nvcc::hasToolkit() ? gpu::nvcc::toolkit().nvcc : "";
    ScopedVariable m_withoutNvcc{"STRIDESCOPE_NVCC", "none"};
    std::optional<TrialRunner> m_sim;

    /// The script has the kernel as `k`, and 64 ones as `x`.
    Request withKernel(const QByteArray& source, const std::string& script, const std::string& name = "k",
                       const std::string& file = "k.cu") const {
        writeFile(m_folder.filePath(file.c_str()), source);
        return {.script = fmt::format("import stridescope\nk = stridescope.kernel('{}', '{}')\nx = torch.ones(64)\n{}",
                                      file, name, script),
                .origin = {m_folder.filePath("script.py").toStdString(), true}};
    }

private slots:
    void initTestCase() { m_sim.emplace(Target::parse("sim"), 2min); }

    void eachExampleHasItsFindingAndItsCorrectionHasNone_data() {
        QTest::addColumn<QString>("finding");
        for (const auto& [name, finding] :
             {std::pair{"no-strides", "gap-access no-strides.cu:3"},
              {"last-stride-only", "gap-access last-stride-only.cu:5"},
              {"dense-gradient", "gap-access square.cu:6 in square_backward at square.cu:6, thread (4, 0, 0) of block "
                                 "(0, 0, 0) reads cell 4 of g's storage"},
              {"wrapped-offset", "a 32-bit offset has wrapped"},
              {"broadcast-overrun", "out-of-bounds broadcast-overrun.cu:3"},
              {"tail-mask", "writes cell 10 of y's storage, which has 10 cells"},
              {"grid-of-zero", "launch :0 cannot launch wrong: grid.x is 0"},
              {"dropped-offset", "gap-access dropped-offset.cu:3"},
              {"misaligned-load", "misaligned misaligned-load.cu:2"},
              {"uninitialized-sum", "uninitialized-read uninitialized-sum.cu:3"},
              {"unwritten-tail", "no thread writes 4 of the 20 elements of y"},
              {"missing-barrier", "race missing-barrier.cu:4"},
              {"divergent-barrier", "barrier divergent-barrier.cu:8"}})
            QTest::newRow(name) << finding;
    }
    void eachExampleHasItsFindingAndItsCorrectionHasNone() {
        QFETCH(QString, finding);
        SS_CONTAINS(errorsOf(m_sim->run(kernelExample(QTest::currentDataTag()))), finding.toStdString());
        SS_COMPARE_TEXT(errorsOf(m_sim->run(kernelExample(QTest::currentDataTag(), true))), "");
    }

    void aKernelThatStaysInsideItsResultShowsAgainstDense() {
        SS_CONTAINS(diagnoseAgainstDense(kernelExample("empty-like"), *m_sim).value().sentence(),
                    "y is wrong in 10 of 12 elements when x is transposed");
        QVERIFY(!diagnoseAgainstDense(kernelExample("empty-like", true), *m_sim));
        SS_COMPARE_TEXT(diagnoseAgainstDense(kernelExample("dense-gradient"), *m_sim).value().sentence(),
                        "x.grad is wrong in 8 of 12 elements: square_backward read g as if its strides were (4, 1), "
                        "but they are (6, 1)");
    }

    void realisticKernelsRunCleanAndMatchTheEngine() {
        const Run run = TrialRunner(Target(), 2min).run(kernelRequestFor(sourcePath("tests/kernels/realistic.py")));
        SS_COMPARE_TEXT(errorsOf(run), "");
        QCOMPARE(launchesOf(run).size(), 9);
    }

    void findsTheFault_data() {
        QTest::addColumn<QByteArray>("body");
        QTest::addColumn<QString>("expected");
        QTest::newRow("between blocks") << QByteArray("if (threadIdx.x == 0) x[0] += 1;") << "race k.cu:2";
        QTest::newRow("a write after a read of another warp")
            << QByteArray("__shared__ float s; if (i == 0) s = 1; __syncthreads(); float v = s; __syncwarp(); if (i == "
                          "63) s = v;")
            << "race";
        QTest::newRow("a warp without __syncwarp")
            << QByteArray("__shared__ volatile float s[64]; s[i] = 1; __syncthreads(); if (i < 16) s[i] += s[i + 1];")
            << "race";
        QTest::newRow("a plain write beside atomics")
            << QByteArray("__shared__ float s; if (i == 0) s = 0; atomicAdd(&s, 1.f);") << "race";
        QTest::newRow("shared memory of another block")
            << QByteArray(
                   "__shared__ float s; if (blockIdx.x == 1 && i == 0) s = 1; __syncthreads(); if (s < 0) x[i] = 0;")
            << "uninitialized-read";
        QTest::newRow("past dynamic shared memory") << QByteArray("extern __shared__ float s[]; s[i] = 1;")
                                                    << "writes byte 16 of the shared s, which has 16 bytes";
        QTest::newRow("past a local array")
            << QByteArray("float own[4]; own[i] = 1;") << "uses the index 4 in an array";
        QTest::newRow("a null pointer") << QByteArray("float* none = nullptr; none[i] = 1;")
                                        << "through a null pointer";
        QTest::newRow("a wild pointer") << QByteArray("x[1L << 50] = 1;") << "which belongs to no argument";
        QTest::newRow("a struct in a call")
            << QByteArray("if (i == 0) reinterpret_cast<float2*>(x)[32] = make_float2(1, 2);")
            << "out-of-bounds k.cu:2";
        QTest::newRow("two barriers") << QByteArray("if (i < 32) __syncthreads(); else __syncthreads();")
                                      << "barrier k.cu:2";
        QTest::newRow("a shuffle from a lane that has gone")
            << QByteArray("if (i >= 8) return; __shfl_down_sync(~0u, 1, 4);") << "shuffles from lane 8";
        QTest::newRow("a deadlock") << QByteArray("if (i < 8) __syncwarp(); else __syncthreads();") << "waits for ever";
        QTest::newRow("too much shared memory")
            << QByteArray("__shared__ float s[16384]; s[i] = 0;") << "take 65536 bytes";
        QTest::newRow("an assertion")
            << QByteArray("assert(i != 5);")
            << "RuntimeError: in k at k.cu:2, thread (5, 0, 0) of block (1, 0, 0) fails the assertion `i != 5`";
        QTest::newRow("a division by zero") << QByteArray("x[i] = 6 / (i - 7);")
                                            << "k.cu:2, thread (7, 0, 0) of block (1, 0, 0) divides an integer by zero";
        QTest::newRow("a compiler error")
            << QByteArray("x[i] = nothing;") << "compile k.cu:2 k.cu:2: 'nothing' was not declared";
        QTest::newRow("PTX") << QByteArray("asm volatile(\"exit;\");")
                             << "k.cu:2: without nvcc, the simulator does not support inline PTX";
        QTest::newRow("CUB") << QByteArray("cub::WarpReduce<float> reduce;") << "does not support CUB";
        QTest::newRow("tensor cores") << QByteArray("nvcuda::wmma::fill_fragment(x, 0);")
                                      << "does not support tensor cores";
    }
    void findsTheFault() {
        QFETCH(QByteArray, body);
        QFETCH(QString, expected);
        SS_CONTAINS(errorsOf(m_sim->run(withKernel(
                        "__global__ void k(float* x) { int i = threadIdx.x;\n" + body + "\n}", "k[2, 64, 16](x)"))),
                    expected.toStdString());
    }

    void badCallsAreErrorsBeforeTheLaunch() {
        const QByteArray source =
            "template <class T> __global__ void t(T* x) {}\n__global__ void k(float* x, int n) { x[0] = 2; }";
        for (const auto& [call, message] :
             {std::pair{"k[1, 1](x)", "takes 2 arguments (x, n), but is given 1"},
              {"k[1, 1](x.double(), 1)", "x, is a pointer to float32, but is given a tensor of float64"},
              {"k[1, 1](x, 1.5)", "n, is a number of type int32, but is given 1.5"},
              {"k[1, 1](x, 2**31)", "is given 2147483648"},
              {"k(x, 1)", "needs a grid and a block"},
              {"k[1, 2000](x, 1)", "block.x is 2000"}}) {
            const Run run = m_sim->run(withKernel(source, call));
            SS_CONTAINS(errorsOf(run), message);
            QCOMPARE(numbersOf(run.tensor("x")->values)[0], 1);
        }
        SS_CONTAINS(errorsOf(m_sim->run(withKernel(source, "k[1, 1](x)", "t"))), "a template needs its arguments");
        SS_CONTAINS(m_sim->run(withKernel(source, "k[1, 1](x)", "other")).failure->hint, "it has t, k");
        SS_CONTAINS(errorsOf(TrialRunner(Target(), 1min).run(withKernel(source, "k[1, 1](x, 1)"))),
                    "is on cpu, but a CUDA kernel needs");
    }

    void saysThatItIsApproximateAndFollowsTheBuildsOptions() {
        QDir().mkpath(m_folder.filePath("headers"));
        writeFile(m_folder.filePath("headers/gain.h"), "#pragma once\nconstexpr int gain = 3;\n");
        Request request =
            withKernel("#if 0\n#include <gain.h>\n#endif\n#include <gain.h>\nusing Host = void (*)(Stream);\n"
                       "__global__ void k(float* x) { float thrust = gain; *x = thrust + MORE; }",
                       "");
        request.script += "stridescope.kernel('k.cu', 'k', include='headers', define={'MORE': 4})[1, 1](x)";
        const Run run = m_sim->run(request);
        SS_COMPARE_TEXT(errorsOf(run), "");
        QCOMPARE(numbersOf(run.tensor("x")->values)[0], 7);
        SS_CONTAINS(findingsOf(run, "device"), "k.cu was compiled by g++, so its simulation is approximate");
    }

    void itsOwnGapsAreRefusals() {
        for (const auto& [source, message] :
             {std::pair{"#include \"absent.h\"\n__global__ void k(float* x) { *x = GAIN; }", "without absent.h"},
              {"__global__ void k(float* x) { *x = __isGlobal(x); }", "g++ has only a part of CUDA"},
              {"__global__ void k(int2 x) {}", "is a struct or a vector"}}) {
            const Run run = m_sim->run(withKernel(source, "k[1, 1](x)"));
            SS_CONTAINS(errorsOf(run), message);
            QVERIFY(run.status == Status::Unsupported);
        }
    }

    void nothingIsCompiledUnlessAllowed() {
        Request request = withKernel("__global__ void k(float* x) { x[1] = 5; }", "k[1, 1](x)");
        const QDir cache(m_folder.filePath("cache/stridescope/kernels"));
        const auto builds = [&] { return QDir(cache.path()).entryList(QDir::Dirs | QDir::NoDotAndDotDot).size(); };
        const qsizetype before = builds();
        request.origin.allowsNative = false;
        const Run refused = m_sim->run(request);
        QVERIFY(refused.status == Status::Unsupported && refused.failure->cause == ErrorCause::NativeNotAllowed &&
                builds() == before);
        request.origin.allowsNative = true;
        for (int time = 0; time < 2; ++time)
            QCOMPARE(numbersOf(m_sim->runInNewProcess(request).tensor("x")->values)[1], 5);
        QCOMPARE(builds(), before + 2); // the preprocessed file, and the library
    }

    void aTruncatedBuildIsMadeAgain() {
        const ScopedVariable cache("XDG_CACHE_HOME", m_folder.filePath("truncated"));
        const Request request = withKernel("__global__ void k(float* x) { x[1] = 6; }", "k[1, 1](x)");
        SS_COMPARE_TEXT(errorsOf(m_sim->runInNewProcess(request)), "");
        const QDir entries(m_folder.filePath("truncated/stridescope/kernels"));
        int truncated = 0;
        for (const QString& entry : entries.entryList(QDir::Dirs | QDir::NoDotAndDotDot)) {
            if (const QString library = entries.filePath(entry + "/kernel.so"); QFile::exists(library))
                truncated += QFile::resize(library, 5000) ? 1 : 0;
        }
        QCOMPARE(truncated, 1);
        SS_COMPARE_TEXT(errorsOf(m_sim->runInNewProcess(request)), "");
    }

    void aCacheThatCannotBeWrittenStopsNothing() {
        // A file in the folder's place stops even root, which permissions do not.
        const ScopedVariable cache("XDG_CACHE_HOME", writeFile(m_folder.filePath("no folder"), ""));
        const ScopedVariable temporary("TMPDIR", m_folder.path());
        const Run run = m_sim->runInNewProcess(withKernel("__global__ void k(float* x) { x[1] = 7; }", "k[1, 1](x)"));
        SS_COMPARE_TEXT(errorsOf(run), "");
        QCOMPARE(numbersOf(run.tensor("x")->values)[1], 7);
    }

    void aMillionBadAccessesMakeOneFindingAndACappedTrace() {
        const Run run = m_sim->run(withKernel(
            "__global__ void k(float* x) { x[64 + blockIdx.x * blockDim.x + threadIdx.x & 0xffff | 64] = 0; }",
            "k[1000, 1000](x)"));
        SS_CONTAINS(findingsOf(run, "out-of-bounds"), "(1000000 times in all)\n");
        SS_CONTAINS(findingsOf(run, "limit"), "of its 1000000 accesses");
        QCOMPARE(run.findings.size(), 4); // with the notes on the missing import and on g++
    }

    void anEndlessKernelTimesOutAtItsStep() {
        const Request request =
            withKernel("__global__ void k(volatile float* x) { while (x[0] > 0) {} }", "k[1, 1](x - 1)\nk[1, 1](x)");
        Request compiling = request;
        compiling.script.erase(compiling.script.rfind('\n'));
        QVERIFY(m_sim->run(compiling).isClean());
        const Run run = TrialRunner(Target::parse("sim"), 1s).run(request);
        QVERIFY(run.status == Status::Timeout && run.failure->span.line == 5 && run.steps[run.failure->step].op == "k");
    }

    void printsInOrderAndFillsAResultOverTwoLaunches() {
        const Run run = m_sim->run(
            withKernel("extern __shared__ float s[];\n__global__ void k(float* y, int from) { s[threadIdx.x] = from; "
                       "y[from + threadIdx.x] = s[threadIdx.x]; printf(\"%d \", from + threadIdx.x); }",
                       "y = torch.empty(4)\nk[1, 2, 8](y, 0)\nk[1, 2, 8](y, 2)\nz = y.sum()"));
        SS_COMPARE_TEXT(errorsOf(run) + run.output, "0 1 2 3 ");
        QCOMPARE(numbersOf(run.tensor("z")->values)[0], 4);
    }

    void aHelperMayReturnBeforeItsBarrier() {
        const QByteArray source = "C10_DEVICE void body(float* x) { if (threadIdx.x > 3) return; else x[threadIdx.x] = "
                                  "2; __syncthreads(); }\n"
                                  "__global__ void k(float* x, float* y) { body(x); }";
        SS_COMPARE_TEXT(errorsOf(m_sim->run(withKernel(source, "k[1, 8](x, None)"))), "");
        SS_CONTAINS(errorsOf(m_sim->run(withKernel(source, "k[1, 8](x, torch.empty(2))"))),
                    "no thread writes 2 of the 2 elements of y");
    }

    void checksAPlainCppFunction() {
        const QByteArray source =
            "#include <algorithm>\n#include <vector>\nvoid k(const float* x, float* y, long n) {\n    "
            "std::vector<float> copy(x, x + n);\n    std::copy(copy.begin(), copy.end(), y);\n}";
        SS_COMPARE_TEXT(errorsOf(m_sim->run(
                            withKernel(source, "y = torch.empty(8)\nk(x, y, 8)\nassert y.sum() == 8", "k", "k.cpp"))),
                        "");
        SS_CONTAINS(errorsOf(m_sim->run(withKernel(source, "k(x[::2], torch.empty(8), 8)", "k", "k.cpp"))),
                    "gap-access k.cpp:4 in k at k.cpp:4, the function reads cell 1 of x's storage");
    }

    void countsSectorsAndBankConflicts() {
        const Run run = m_sim->run(withKernel(
            "__global__ void k(const float* x) { __shared__ float s[1024]; int i = threadIdx.x;\n"
            "float v = x[i];\n v += x[i + 1];\n v += x[i * 8];\n s[i * 32] = v; __syncthreads();\n v = s[0]; }",
            "k[1, 32](torch.ones(256))"));
        std::string costs;
        for (const LineCost& cost : costsByLine(*run.steps.back().kernel))
            costs += fmt::format("{}: {} sectors, {}-way\n", cost.line.line, cost.sectors, cost.worstConflict);
        SS_COMPARE_TEXT(costs, "2: 4 sectors, 0-way\n3: 5 sectors, 0-way\n4: 32 sectors, 0-way\n5: 0 sectors, "
                               "32-way\n6: 0 sectors, 1-way\n");
    }

    void worksWithGradcheckAndSweep() {
        for (const bool isCorrected : {false, true}) {
            const Request request = kernelExample("dense-gradient", isCorrected);
            const GradcheckReport checked =
                gradcheck::gradcheck(request, [&](const Request& each) { return m_sim->run(each); });
            QCOMPARE(checked.checks.at(0).cellsWrong, isCorrected ? 0 : 8);
            std::deque<TrialRunner> runners{*m_sim};
            const SweepReport report = sweep::sweep(request, runners, {});
            QCOMPARE(report.findings.size(), isCorrected ? 0 : 1);
            QVERIFY(isCorrected || (report.findings[0].verification.isVerified && report.findings[0].fault.misread));
        }
    }

    void anExportedFunctionFailsUntilItIsMended() {
        const auto exported = [this](const QByteArray& index) {
            return exportScript(
                ExportForm::Cpp,
                withKernel("void k(const float* x, float* y, long step) { for (int i = 0; i < 4; ++i) y[i] = x[" +
                               index + "]; }",
                           "a = torch.arange(8.)[::2]\ny = torch.zeros(4)\nk(a, y, a.stride(0))", "k", "k.cpp"),
                *m_sim, nullptr);
        };
        SS_CONTAINS(exported("i").verification.remark,
                    "compiled and run, it fails with: cell 3 of storage1 is 3, but should be 6");
        SS_CONTAINS(exported("i * step").verification.remark, "compiled and run, it gives the same results");
    }

    void aPythonExportFailsAwayFromTheKernelsFiles() {
        QVERIFY(QDir(m_folder.path()).mkpath("include/deep") && QDir(m_folder.path()).mkpath("unused"));
        writeFile(m_folder.filePath("include/deep/at.h"), "#pragma once\n#include \"../empty.h\"\n"
                                                          "inline float at(const float* x, int i) { return x[i]; }\n");
        writeFile(m_folder.filePath("include/empty.h"), "");
        Request request = withKernel("#include <deep/at.h>\n#  include \"include/deep/at.h\"\n"
                                     "void k(const float* x, float* y) { y[0] = at(x, 1); }",
                                     "", "k", "k.cpp");
        request.script = "import stridescope\nk = stridescope.kernel('k.cpp', 'k', include=['include', 'unused'])\n"
                         "a = torch.arange(8.)[::2]\ny = torch.zeros(1)\nk(a, y)\n";
        const std::string text = exportScript(ExportForm::PyTorch, request, *m_sim, nullptr).text;
        QVERIFY2(text.find("This script needs") == std::string::npos, text.c_str());
        const QTemporaryDir elsewhere;
        const Run run = m_sim->run({.script = text, .origin = {elsewhere.filePath("r.py").toStdString(), true}});
        SS_CONTAINS(errorsOf(run), "at.h:3");
        SS_CONTAINS(errorsOf(run), "gap-access");

        // A name that is computed cannot be given its text, which is then listed.
        request.script = "import stridescope\nk = stridescope.kernel('k' + '.cpp', 'k', include='include')\n"
                         "a = torch.arange(8.)[::2]\ny = torch.zeros(1)\nk(a, y)\n";
        SS_CONTAINS(exportScript(ExportForm::Pytest, request, *m_sim, nullptr).text,
                    "# This script needs the file k.cpp:\n#\n# #include <deep/at.h>\n");
    }

    /// All in one file, since nvcc takes seconds to start.
    void nvccCompilesTheExamplesAndWhatIsMadeForIt() {
        if (m_nvcc.empty())
            QSKIP("there is no nvcc");
        const QDir examples(sourcePath("resources/examples/kernels"));
        std::string all = exportScript(ExportForm::Cpp, kernelExample("dense-gradient"), *m_sim, nullptr).text;
        SS_CONTAINS(all, "square_backward<<<dim3(1, 1, 1), dim3(32, 1, 1), 0>>>(Address{at0 + 0}");
        for (const QString& name : examples.entryList({"*.cu"}))
            all += fmt::format("namespace example{} {{\n{}\n}}\n", all.size(), readFile(examples.filePath(name)));
        const QString source = writeFile(m_folder.filePath("all.cu"), QByteArray::fromStdString(all));
        const Finished built = execute(m_nvcc.c_str(), {"-std=c++17", "-c", source, "-o", source + ".o"});
        QVERIFY2(built.status == 0, built.errors);
    }

    void theSameScriptsRunInPyTorch() {
        SS_NEEDS_PYTORCH();
        TrialRunner torch(Target::parse("torch=" + pytorchPython().toStdString()), 3min);
        Request request = kernelRequestFor(sourcePath("tests/kernels/realistic.py"));
        request.recording = Recording::Outcome;
        SS_COMPARE_TEXT(errorsOf(torch.run(request)), "");
        const Run wrong = torch.run(kernelExample("dense-gradient"));
        SS_CONTAINS(findingsOf(wrong, "gap-access"), "reads cell 4 of g's storage");
        QCOMPARE(numbersOf(wrong.tensor("x")->grad->values),
                 numbersOf(m_sim->run(kernelExample("dense-gradient")).tensor("x")->grad->values));
        request.origin.allowsNative = false;
        QCOMPARE(torch.run(request).status, Status::Unsupported);

        const ScopedVariable package("PYTHONPATH", sourcePath("app/python"));
        const ScopedVariable program("STRIDESCOPE_PROGRAM", QString::fromStdString(mainProgram()));
        const QString script = writeFile(
            m_folder.filePath("script.py"),
            QByteArray::fromStdString("import torch\n" + withKernel("__global__ void k(float* x) { x[64] = x[0] = 3; }",
                                                                    "k[1, 1](x)\nprint(x[0].item())")
                                                             .script));
        const Finished alone = execute(pytorchPython(), {script});
        QVERIFY2(alone.output == "3.0\n" && alone.errors.contains("KernelWarning: in k at k.cu:1"), alone.errors);
    }
};

SS_SUITE(UserKernelsTest, "user_kernels");
#include "test_user_kernels.moc"
