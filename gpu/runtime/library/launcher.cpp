#include "gpu/runtime/library/launcher.h"

#include "gpu/capture/captured_launch.h"
#include "gpu/ptx/machine.h"
#include "gpu/ptx/program.h"
#include "gpu/runtime/library/fat_binary.h"
#include "gpu/runtime/library/launch_operands.h"
#include "gpu/runtime/library/sampled_launch.h"
#include "gpu/runtime/library/unwritten_reads.h"
#include "gpu/runtime/library/unwritten_tensors.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace stridescope::gpu::runtime {
namespace {

/// Between two looks at the clock.
constexpr uint64_t instructionsInSlice = 1 << 18;

Dims dimsOf(const CudaDim3& sizes) {
    return {sizes.x, sizes.y, sizes.z};
}

ptx::Launch machineLaunch(const ptx::Kernel& kernel, const LaunchRequest& request, void** arguments) {
    require(arguments || kernel.parameters.empty());
    ptx::Launch launch{.grid = {request.grid.x, request.grid.y, request.grid.z},
                       .block = {request.block.x, request.block.y, request.block.z},
                       .dynamicSharedBytes = static_cast<int64_t>(std::min<size_t>(request.sharedBytes, INT64_MAX / 2)),
                       .parameters = std::vector<std::byte>(kernel.parameterBytes),
                       .isCooperative = request.isCooperative};
    for (size_t i = 0; i < kernel.parameters.size(); ++i)
        std::memcpy(launch.parameters.data() + kernel.parameters[i].offset, arguments[i], kernel.parameters[i].bytes);
    return launch;
}

CudaError errorOf(const ptx::Refusal& refusal) {
    switch (refusal.cause) {
    case ptx::Refusal::Configuration: return CudaError::InvalidConfiguration;
    case ptx::Refusal::CooperativeGridTooLarge: return CudaError::CooperativeLaunchTooLarge;
    default: return CudaError::InvalidValue;
    }
}

void noteOverlappingStreams(Runtime& runtime, const LaunchRequest& request) {
    static const Handle firstStream = request.stream;
    if (request.stream != firstStream)
        runtime.reporter.noteLimit("kernels in different streams ran one after another, in the order of their "
                                   "launches, so races between streams were not checked",
                                   request.line);
}

/// Returns false if the time ran out first.
bool runUntilDeadline(const Runtime& runtime, ptx::Machine& machine) {
    while (!machine.run(instructionsInSlice)) {
        if (std::chrono::steady_clock::now() >= runtime.deadline) {
            machine.abandon();
            return false;
        }
    }
    return true;
}

/// The words through which the blocks of a cooperative launch meet at a grid barrier.
class GridWorkspace {
public:
    explicit GridWorkspace(checker::Memory& memory) : m_memory(memory) {
        memory.add({.kind = checker::Allocation::Variable,
                    .name = "the grid's barrier",
                    .address = address(),
                    .bytes = sizeof m_words,
                    .host = reinterpret_cast<std::byte*>(&m_words),
                    .reach = 0});
    }
    ~GridWorkspace() { m_memory.remove(address()); }
    GridWorkspace(const GridWorkspace&) = delete;
    GridWorkspace& operator=(const GridWorkspace&) = delete;

    uint64_t address() const { return reinterpret_cast<uintptr_t>(&m_words); }

private:
    checker::Memory& m_memory;
    uint64_t m_words = 0;
};

/// A failed assertion, a trap, a deadlock or an endless loop.
void reportFailure(Runtime& runtime, const Finding& failure, bool isInTime) {
    if (!isInTime || failure.kind == FindingKind::Timeout)
        runtime.end(record::Status::Timeout,
                    {.type = "Timeout",
                     .message = failure.message,
                     .hint = isInTime ? "" : "the simulated GPU is far slower than a real one, so try smaller sizes"});
    runtime.reporter.report(failure);
    runtime.stickyError = failure.kind == FindingKind::Assert ? CudaError::Assert : CudaError::LaunchFailure;
    if (runtime.reporter.keepsMessages())
        runtime.reporter.reportEnding(record::Status::Error, {.type = "RuntimeError", .message = failure.message}, 0);
}

/// Is given a launch that is ready to run.
using LaunchWatcher = std::function<void(const ptx::Launch&, const KernelTrace&)>;

/// Empty unless the run captures its launches.
LaunchWatcher capturerFor(Runtime& runtime, const Symbol& symbol, const ptx::Kernel& kernel, const std::string& name) {
    const std::optional<record::CaptureTurn> turn = record::countLaunch(name);
    if (!turn)
        return {};
    return [&runtime, &symbol, &kernel, turn](const ptx::Launch& launch, const KernelTrace& trace) {
        const Binary& binary = *symbol.binary;
        const std::string_view compiled = binary.wrapper ? ptxInFatBinary(binary.wrapper) : std::string_view();
        capture::captureLaunch(
            *turn, {*binary.module, kernel, launch, runtime.memory, trace, compiled, runtime.registry.lineMoves()});
    };
}

void runChecked(Runtime& runtime, const ptx::Kernel& kernel, ptx::Launch launch, KernelTrace trace,
                LaunchOperands& operands, const LaunchWatcher& capturer) {
    Reporter& reporter = runtime.reporter;
    std::optional<GridWorkspace> workspace;
    if (launch.isCooperative)
        launch.gridWorkspace = workspace.emplace(runtime.memory).address();
    std::optional<SampledLaunch> sample;
    if (runtime.checksAddressesOnly || operands.mostElements() >= SampledLaunch::leastElements)
        launch.chosenBlocks = sample.emplace(launch.grid, launch.seed, !runtime.checksAddressesOnly).blocks();
    if (reporter.roomForAccesses() > 0 || capturer)
        operands.describeBefore(trace);
    if (capturer)
        capturer(launch, trace);
    checker::Checker checker(runtime.memory, trace, reporter.roomForAccesses());
    ptx::Machine machine(kernel, launch, runtime.memory, checker, trace);
    if (sample && sample->run(machine))
        sample.reset();
    const bool isInTime = sample || runUntilDeadline(runtime, machine);
    const std::optional<Finding> failure = sample ? std::nullopt : machine.failure();
    const bool masksUnwritten = trace.hasPrograms && !sample && !failure && checker.hasReadUnwritten() &&
                                !dependsOnUnwritten(kernel, launch, machine, runtime.memory, checker);
    std::vector<Finding> findings = checker.finish();
    if (sample)
        sample->filter(findings, trace);
    if (masksUnwritten)
        excuseUnwrittenReads(findings, trace);

    std::fwrite(machine.output().data(), 1, machine.output().size(), stdout);
    if (reporter.keepsMessages() && !machine.output().empty())
        std::fflush(stdout); // Python has a buffer of its own
    for (Finding& finding : findings)
        reporter.report(std::move(finding));
    for (TensorHeap::Block* block : operands.tensorBlocks(checker)) {
        if (sample)
            zeroUnwritten(*block);
        else if (!failure)
            suspectUnwritten(*block, checker, reporter.step());
    }
    std::vector<record::TensorSnapshot> written = operands.describeAfter(trace, checker);
    reporter.addTrace(trace);
    if (failure)
        reportFailure(runtime, *failure, isInTime);
    reporter.endStep(sample ? !sample->isCutOff() : !failure, std::move(written));
}

/// Mostly the line that defines the kernel.
KernelSite firstLineOf(const ptx::Program& program) {
    const auto first =
        std::find_if(program.sites.begin(), program.sites.end(), [](const KernelSite& site) { return site.line > 0; });
    return first == program.sites.end() ? KernelSite{} : *first;
}

/// Triton skips such a launch without a word, so its outputs stay unwritten.
void skipEmptyGrid(Runtime& runtime, const ptx::Kernel& kernel, KernelTrace trace, const LaunchOperands& operands) {
    trace.sites = {firstLineOf(*kernel.program)};
    const checker::Checker checker(runtime.memory, trace, 0);
    for (TensorHeap::Block* block : operands.tensorBlocks(checker))
        suspectUnwritten(*block, checker, runtime.reporter.step());
    runtime.reporter.addTrace(trace);
    runtime.reporter.endStep(true);
}

/// A whole program has one file, but the kernels of a PyTorch process come from anywhere.
void addPlace(const ptx::Program& program, KernelTrace& trace, BackendCall& call) {
    if (program.files.empty())
        return;
    trace.files = program.files;
    trace.path = program.files.front();
    call.arguments.emplace_back("file", trace.path);
    call.arguments.emplace_back("file_line", Scalar(int64_t{firstLineOf(program).line}));
}

} // namespace

void launchKernel(Runtime& runtime, const Symbol& symbol, const LaunchRequest& request, void** arguments) {
    const ptx::Kernel& kernel = runtime.registry.moduleOf(*symbol.binary).kernel(symbol.name);
    ptx::Launch launch = machineLaunch(kernel, request, arguments);
    launch.maxDynamicSharedBytes = symbol.maxDynamicSharedBytes;
    launch.seed = runtime.seed;
    KernelTrace trace{.name = ptx::sourceName(symbol.name),
                      .path = runtime.sourcePath,
                      .grid = dimsOf(request.grid),
                      .block = dimsOf(request.block),
                      .sharedBytes = launch.dynamicSharedBytes,
                      .hasPrograms = symbol.hasPrograms};
    BackendCall call{"launch",
                     {{"kernel", trace.name},
                      {"grid", trace.grid},
                      {"block", trace.block},
                      {"shared_bytes", Scalar(trace.sharedBytes)}}};
    if (runtime.reporter.keepsMessages())
        addPlace(*kernel.program, trace, call);
    LaunchOperands operands(runtime, kernel, launch.parameters);
    const LaunchWatcher capturer = capturerFor(runtime, symbol, kernel, trace.name);

    noteOverlappingStreams(runtime, request);
    runtime.reporter.beginStep(trace.name, request.line, operands.tensors(), std::move(call));
    if (symbol.hasPrograms && (request.grid.x == 0 || request.grid.y == 0 || request.grid.z == 0))
        return skipEmptyGrid(runtime, kernel, std::move(trace), operands);
    if (const std::optional<ptx::Refusal> refusal = ptx::refusalOf(kernel, launch)) {
        runtime.reporter.report({.kind = FindingKind::Launch,
                                 .severity = Severity::Error,
                                 .message = fmt::format("cannot launch {}: {}", trace.name, refusal->reason),
                                 .subject = runtime.reporter.keepsMessages() ? trace.name : ""});
        runtime.reporter.endStep(false);
        throw CallFailure{errorOf(*refusal)};
    }
    runChecked(runtime, kernel, std::move(launch), std::move(trace), operands, capturer);
}

} // namespace stridescope::gpu::runtime
