#include "core/report/cpp_program.h"

#include "core/base/error.h"
#include "core/checks/inspect/kernel_accesses.h"
#include "core/report/kernel_program.h"
#include "core/report/scratch_run.h"
#include "core/script/edit/python_text.h"
#include "core/targets/programs.h"

#include <fmt/args.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace stridescope::report {
namespace {

using namespace edit;
using namespace inspect;
using namespace record;
using namespace shrink;
using namespace targets;
using namespace trials;

constexpr std::string_view cblasProgram = R"(// c++ reproducer.cpp -lopenblas && ./a.out
#include <cblas.h>

#include <cstdio>
#include <vector>

static int refusedArgument = 0;

// BLAS reports a bad argument by calling this, and then leaves C as it was.
extern "C" int xerbla_(const char*, int* position, int) {{
    refusedArgument = *position;
    return 0;
}}

int main() {{
    const int m = {m}, n = {n}, k = {k}, lda = {lda}, ldb = {ldb}, ldc = {ldc};
    std::vector<{type}> a({cells_a}, 1), b({cells_b}, 1), c({cells_c}, -1);
    cblas_{letter}gemm(CblasColMajor, {cblas_a}, {cblas_b}, m, n, k, 1, a.data(), lda, b.data(), ldb, 0, c.data(), ldc);
    if (refusedArgument != 0) {{
        std::fprintf(stderr, "gemm refuses its argument number %d\n", refusedArgument);
        return 1;
    }}
    for (long j = 0; j < n; ++j) {{
        for (long i = 0; i < m; ++i) {{
            if (c[j * ldc + i] != k) {{
                std::fprintf(stderr, "C(%ld, %ld) is %g, not %d\n", i, j, c[j * ldc + i], k);
                return 1;
            }}
        }}
    }}
}}
)";

constexpr std::string_view cublasProgram = R"(// nvcc reproducer.cu -lcublas && ./a.out
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <cstdio>

int main() {{
    const int m = {m}, n = {n}, k = {k}, lda = {lda}, ldb = {ldb}, ldc = {ldc};
    const {type} alpha = 1, beta = 0;
    {type} *a, *b, *c;
    cublasHandle_t handle;
    if (cudaMalloc(&a, {cells_a} * sizeof *a) || cudaMalloc(&b, {cells_b} * sizeof *b) || cudaMalloc(&c, {cells_c} * sizeof *c) ||
        cublasCreate(&handle)) {{
        std::fprintf(stderr, "there is no GPU to run on\n");
        return 2;
    }}
    const cublasStatus_t status =
        cublas{LETTER}gemm(handle, CUBLAS_OP_{transa}, CUBLAS_OP_{transb}, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc);
    std::fprintf(stderr, "%s\n", cublasGetStatusName(status));
    return status == CUBLAS_STATUS_SUCCESS ? 0 : 1;
}}
)";

constexpr std::string_view launchProgram = R"(// nvcc reproducer.cu && ./a.out
#include <cuda_runtime.h>

#include <cstdio>

// The launch is refused before any kernel runs, so an empty one will do.
__global__ void kernel() {{}}

int main() {{
    if (cudaFree(nullptr) != cudaSuccess) {{
        std::fprintf(stderr, "there is no GPU to run on\n");
        return 2;
    }}
    kernel<<<dim3({grid}), dim3({block})>>>();
    const cudaError_t status = cudaGetLastError();
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    return status == cudaSuccess ? 0 : 1;
}}
)";

template <class T>
T argumentOf(const BackendCall& call, std::string_view name) {
    for (const auto& [each, value] : call.arguments) {
        if (const T* held = std::get_if<T>(&value); held && each == name)
            return *held;
    }
    throw Unsupported("C++ cannot express this case: the call {} has no argument {}", call.kind, name);
}

std::string gemmProgram(const BackendCall& call, bool isOnGpu) {
    fmt::dynamic_format_arg_store<fmt::format_context> fields;
    const auto number = [&](const char* name) { return argumentOf<Scalar>(call, name).toInt(); };
    for (const char* name : {"m", "n", "k", "lda", "ldb", "ldc"})
        fields.push_back(fmt::arg(name, number(name)));
    const bool isTransposedA = argumentOf<std::string>(call, "transa") == "T";
    const bool isTransposedB = argumentOf<std::string>(call, "transb") == "T";
    const auto cells = [&](const char* ld, const char* rows, const char* columns) {
        return number(ld) * number(columns) + number(rows) + 1;
    };
    // The rules for arguments are the same for every type.
    const bool isDouble = argumentOf<std::string>(call, "dtype") == "float64";
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::string>>{
             {"type", isDouble ? "double" : "float"},
             {"letter", isDouble ? "d" : "s"},
             {"LETTER", isDouble ? "D" : "S"},
             {"transa", isTransposedA ? "T" : "N"},
             {"transb", isTransposedB ? "T" : "N"},
             {"cblas_a", isTransposedA ? "CblasTrans" : "CblasNoTrans"},
             {"cblas_b", isTransposedB ? "CblasTrans" : "CblasNoTrans"},
             {"cells_a", std::to_string(isTransposedA ? cells("lda", "k", "m") : cells("lda", "m", "k"))},
             {"cells_b", std::to_string(isTransposedB ? cells("ldb", "n", "k") : cells("ldb", "k", "n"))},
             {"cells_c", std::to_string(cells("ldc", "m", "n"))}})
        fields.push_back(fmt::arg(name, value));
    return fmt::vformat(isOnGpu ? cublasProgram : cblasProgram, fields);
}

Verification compileAndRun(const Exported& program, bool isOnGpu, bool shouldFail = true) {
    if (isOnGpu && !hasGpuDriver())
        return {false, "it could not be run, since this machine has no GPU"};
    const ScratchRun scratch;
    const std::string binary = scratch.pathOf("a.out");
    const std::string source = scratch.write(program.fileName, program.text);
    const ScratchRun::Ending built =
        isOnGpu ? scratch.execute({"nvcc", source, "-std=c++17", "-arch=native", "--expt-relaxed-constexpr", "-o",
                                   binary, "-lcublas"})
                : scratch.execute({"c++", source, "-std=c++17", "-fpermissive", "-o", binary, "-lopenblas"});
    if (built.status != 0)
        return {false, "it could not be compiled: " + built.lastErrorLine};
    const ScratchRun::Ending ending = scratch.execute({binary});
    if (ending.status == (shouldFail ? 1 : 0))
        return {true, shouldFail ? "compiled and run, it fails with: " + ending.lastErrorLine
                                 : "compiled and run, it gives the same results"};
    return {false, ending.status == 0 ? "it compiles, but ends well on this machine"
                                      : "it could not be run: " + ending.lastErrorLine};
}

Run tracedRun(const Reproduction& reproduction, const Case& one) {
    return reproduction.subject->run(
        {.script = caseScript(one).whole(), .recording = Recording::Values, .origin = reproduction.request.origin});
}

/// The launch with a finding, or else the first that is given the layout which matters.
Exported ownKernelProgram(const Reproduction& reproduction, const Run& run) {
    const std::vector<int> launches = launchesOf(run);
    int step = launchToShow(run, -1);
    for (auto each = launches.rbegin();
         each != launches.rend() && run.isClean() && reproduction.fault && !reproduction.fault->culprits.empty();
         ++each) {
        const std::vector<KernelArgument>& arguments = run.steps[*each].kernel->arguments;
        const Layout& odd = reproduction.example.operands[reproduction.fault->culprits[0]].layout;
        step = std::any_of(arguments.begin(), arguments.end(),
                           [&](const KernelArgument& argument) { return argument.layout == odd; })
                   ? *each
                   : step;
    }
    const KernelTrace& launch = *run.steps[step].kernel;
    if (launch.arguments.empty())
        throw Unsupported("C++ cannot express this case: {} has not run on the simulator", launch.name)
            .withHint("the form pytorch takes any script");
    if (!launch.files.empty())
        throw Unsupported("C++ cannot express this case: {} was launched by Triton or an extension", launch.name)
            .withHint("the form pytorch takes any script");
    const Run sound = reproduction.fault ? tracedRun(reproduction, reproduction.example.madeContiguous()) : run;
    const std::vector<int> twins = launchesOf(sound);
    const size_t position = std::find(launches.begin(), launches.end(), step) - launches.begin();
    const bool isOnGpu = !launch.grid.empty();
    Exported program{(reproduction.fault ? commentOf(reproduction.fault->sentence() + ".", "//") : "") +
                         kernelProgram(launch, sound.isClean() && position < twins.size()
                                                   ? sound.steps[twins[position]].kernel.get()
                                                   : nullptr),
                     {},
                     isOnGpu ? "reproducer.cu" : "reproducer.cpp"};
    program.verification = compileAndRun(program, isOnGpu, reproduction.fault.has_value());
    return program;
}

} // namespace

Exported exportCpp(const Reproduction& reproduction) {
    const auto refusal = [](std::string_view reason) {
        return Unsupported("C++ cannot express this case: {}", reason)
            .withHint("it is for your own kernel, or a refused GEMM or launch; the form pytorch takes any script");
    };
    const Run run = tracedRun(reproduction, reproduction.example);
    if (const int launch = launchToShow(run, -1);
        launch >= 0 && !(run.failure && run.steps[launch].kernel->arguments.empty()))
        return ownKernelProgram(reproduction, run);
    if (!reproduction.fault)
        throw refusal("the script shows no fault, and launches no kernel of its own");
    if (!run.seesInsideOps)
        throw refusal("PyTorch does not tell which library calls it makes");
    const bool isRefused = std::any_of(run.findings.begin(), run.findings.end(), [](const Finding& finding) {
        return finding.severity == Severity::Error &&
               (finding.kind == FindingKind::Blas || finding.kind == FindingKind::Launch);
    });
    if (!isRefused || !run.failure || run.failure->step < 0 || run.steps[run.failure->step].calls.empty())
        throw refusal("its fault is not in the arguments of a GEMM or a launch");
    const Step& step = run.steps[run.failure->step];
    const BackendCall& call = step.calls.back();
    const Target::Engine engine = reproduction.subject->target().engine;
    const bool isOnGpu = call.kind == "launch" || engine == Target::Sim || engine == Target::Cuda ||
                         (engine == Target::Auto && !step.inputs.empty() && step.inputs[0].device != "cpu");
    Exported program{
        commentOf(fmt::format("On {}: {}.", reproduction.fault->target, reproduction.fault->sentence()), "//"),
        {},
        isOnGpu ? "reproducer.cu" : "reproducer.cpp"};
    program.text +=
        call.kind == "gemm"
            ? gemmProgram(call, isOnGpu)
            : fmt::format(launchProgram,
                          fmt::arg("grid", fmt::format("{}", fmt::join(argumentOf<Dims>(call, "grid"), ", "))),
                          fmt::arg("block", fmt::format("{}", fmt::join(argumentOf<Dims>(call, "block"), ", "))));
    program.verification = compileAndRun(program, isOnGpu);
    return program;
}

} // namespace stridescope::report
