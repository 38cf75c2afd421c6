// Times the kernel debugger's steps and origins in launches of a million threads, from the question to the answer.

#include "core/base/temporary_folder.h"
#include "tests/support/replays.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

using namespace stridescope;
using namespace stridescope::record;

namespace {

constexpr const char* kernels = R"(__global__ void rows(const float* x, float* y) {
    __shared__ float s[256];
    int t = threadIdx.x;
    s[t] = x[blockIdx.x * 256 + t];
    __syncthreads();
    for (int h = 128; h > 0; h /= 2) {
        if (t < h) s[t] += s[t + h];
        __syncthreads();
    }
    if (t == 0) { y[blockIdx.x + 1] = s[0]; atomicAdd(y, s[0]); }
}
__global__ void product(const float* x, float* y) {
    int i = blockIdx.x * 256 + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < 32; ++k)
        sum += x[i / 1024 * 32 + k] * x[k * 1024 + i % 1024];
    y[i] = sum;
}
)";

double millisecondsOf(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

void measure(const TemporaryFolder& folder, const std::string& kernel, const std::vector<std::string>& elements) {
    const Request request = test::Replayed::withHistory(
        {.script = fmt::format("import torch, stridescope\nx = torch.rand(1 << 20)\ny = torch.zeros(1 << 20)\n"
                               "stridescope.kernel('k.cu', '{}')[4096, 256](x, y)\n",
                               kernel),
         .origin = {folder.pathOf("script.py"), true}});
    test::Replayed replayed(request);
    fmt::print("{}, 1,048,576 threads\n", kernel);
    // The window's run captures no launches, so its first question runs the script again.
    origin::Replay ofWindow(Target::parse("cpu"), request, std::make_shared<Run>(replayed.run()));
    const origin::Question question = origin::questionIn(replayed.run(), elements[0]);
    fmt::print("  origin with a new run {:6.0f} ms\n",
               millisecondsOf([&] { origin::originOf(ofWindow, question, replayed.means); }));
    for (const std::string& element : elements)
        fmt::print("  origin of {:10} {:7.0f} ms\n", element, millisecondsOf([&] { replayed.originOf(element); }));
    fmt::print("  start, with nvcc -G  {:7.0f} ms\n",
               millisecondsOf([&] { replayed.debug({.move = DebugMove::Restart}); }));
    std::vector<double> jumps;
    std::array<std::vector<double>, 2> steps;
    for (const uint64_t thread : {1048575, 5, 524288, 777777, 262200}) {
        jumps.push_back(millisecondsOf([&] { replayed.debug({.move = DebugMove::ToThread, .thread = thread}); }));
        for (const bool isBackward : {false, true}) {
            do
                steps[isBackward].push_back(
                    millisecondsOf([&] { replayed.debug({.move = DebugMove::Over, .isBackward = isBackward}); }));
            while (replayed.state.notice.empty());
        }
    }
    for (auto& [name, times] :
         {std::pair{"step forwards", &steps[0]}, {"step backwards", &steps[1]}, {"another block", &jumps}}) {
        std::sort(times->begin(), times->end());
        fmt::print("  {:20} {:7.1f} ms median, {:.1f} ms at most, of {}\n", name, (*times)[times->size() / 2],
                   times->back(), times->size());
    }
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark that cannot run may abort
int main() {
    const TemporaryFolder folder;
    std::ofstream(folder.pathOf("k.cu")) << kernels;
    measure(folder, "rows", {"y[4000]", "y[1]", "y[0]"});
    measure(folder, "product", {"y[1000000]", "y[7]"});
}
