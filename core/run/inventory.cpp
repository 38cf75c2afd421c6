#include "core/run/inventory.h"

#include "core/base/text.h"
#include "core/run/worker_process.h"

#include <fmt/core.h>

namespace stridescope {
namespace {

/// The driver may first have to compile the kernels for this GPU.
constexpr std::chrono::minutes timeLimit{5};

TargetStatus statusOf(const std::string& name) {
    constexpr int productLine = 3;
    const Run run = workerRunner(Target::parse(name),
                                 timeLimit)({"import torch\nx = torch.ones(2, 2) + 1\nx @ x\n", 0, Recording::Trace});
    const std::string devices = join(run.devices, " and ");
    if (!run.failure)
        return {name, true, devices};
    if (run.failure->statement.line == productLine)
        return {name, true, fmt::format("{}, but {}", devices, run.failure->message), run.failure->hint};
    return {name, false, run.failure->message, run.failure->hint};
}

} // namespace

std::vector<TargetStatus> surveyTargets() {
    std::vector<TargetStatus> targets{statusOf("cpu"), statusOf("sim"), statusOf("cuda")};
    targets.push_back(
        {"auto", true,
         fmt::format("the script's devices, with its GPU tensors on {}", targets[2].isAvailable ? "cuda" : "sim")});
    return targets;
}

} // namespace stridescope
