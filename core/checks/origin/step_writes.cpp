#include "core/checks/origin/step_writes.h"

#include <algorithm>
#include <set>

namespace stridescope::origin {
namespace {

using namespace record;

TensorPlace placeOfInfo(const TensorInfo& tensor) {
    return {tensor.storage, tensor.dtype, tensor.layout};
}

void addWritesOf(const Run& run, int number, int stepsBegun, std::set<int64_t>& written, std::vector<Write>& writes) {
    const Step& step = run.steps[number];
    const bool isLaunch = step.kernel || std::ranges::count(step.calls, "launch", &BackendCall::kind) > 0;
    Write write{.rule = isLaunch ? Write::Launches : Write::Opaque,
                .step = number,
                .stepsBegun = stepsBegun,
                .line = step.span.line,
                .statementLine = step.statement.line};
    for (const TensorInfo& input : step.inputs)
        write.sources.push_back({placeOfInfo(input)});
    for (const TensorInfo& saved : step.saved)
        write.sources.push_back({placeOfInfo(saved)});
    const std::set<int64_t> writtenInside = written;
    const auto add = [&](const TensorInfo& tensor) {
        if (writtenInside.contains(tensor.storage))
            return;
        written.insert(tensor.storage);
        writes.push_back(write);
        writes.back().output = placeOfInfo(tensor);
        for (const TensorSnapshot& output : step.outputs) {
            if (output.values && output.storage == tensor.storage && output.layout == tensor.layout)
                writes.back().values = {tensor.dtype, 0, output.values->size(), output.values};
        }
    };
    std::for_each(step.written.begin(), step.written.end(), add);
    for (const TensorSnapshot& output : step.outputs) {
        const auto isItsStorage = [&](const TensorInfo& other) { return other.storage == output.storage; };
        if (std::ranges::any_of(step.inputs, isItsStorage) || std::ranges::any_of(step.written, isItsStorage))
            continue;
        if (step.leavesUnwritten)
            write.sources.clear();
        add(output);
    }
}

} // namespace

std::vector<Write> writesOfSteps(const Run& run) {
    std::vector<Write> writes;
    std::vector<std::pair<int, std::set<int64_t>>> open; // with the storages that have been written inside
    for (int number = 0; number <= std::ssize(run.steps); ++number) {
        const int parent = number < std::ssize(run.steps) ? run.steps[number].parent : -1;
        while (!open.empty() && open.back().first != parent) {
            auto [ended, written] = std::move(open.back());
            open.pop_back();
            addWritesOf(run, ended, number, written, writes);
            if (!open.empty())
                open.back().second.merge(written);
        }
        open.push_back({number, {}});
    }
    return writes;
}

} // namespace stridescope::origin
