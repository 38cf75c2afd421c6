#include "gpu/debug/server.h"

#include "core/base/error.h"
#include "core/record/channel.h"
#include "gpu/debug/navigator.h"
#include "gpu/nvcc/debug_build.h"

#include <fstream>
#include <poll.h>
#include <sys/prctl.h>

namespace stridescope::gpu::debug {
namespace {

using namespace record;

/// A worker numbers storages in its own way, so the launch's operands are matched to those of its step.
void takeRunsNumbers(capture::CapturedLaunch& captured, const std::vector<TensorInfo>& operands) {
    KernelTrace& trace = captured.trace;
    std::map<int64_t, int64_t> numbers;
    std::vector<bool> isTaken(operands.size());
    for (const bool wantsSameNumber : {true, false}) {
        for (const KernelArgument& argument : trace.arguments) {
            for (size_t i = 0; argument.region >= 0 && i < operands.size(); ++i) {
                const KernelRegion& region = trace.regions[argument.region];
                const auto known = numbers.find(region.storage);
                const int64_t expected = known == numbers.end() ? region.storage : known->second;
                const bool fitsNumber = operands[i].storage == expected || (!wantsSameNumber && known == numbers.end());
                if (isTaken[i] || operands[i].layout != argument.layout || !fitsNumber)
                    continue;
                isTaken[i] = true;
                numbers[region.storage] = operands[i].storage;
                break;
            }
        }
    }
    const bool isRenumbered =
        std::any_of(numbers.begin(), numbers.end(), [](const auto& each) { return each.first != each.second; });
    const auto renumbered = [&](int64_t storage) {
        constexpr int64_t firstUnknown = int64_t{1} << 50;
        return numbers.contains(storage) ? numbers[storage] : storage + (isRenumbered ? firstUnknown : 0);
    };
    for (KernelRegion& region : trace.regions)
        region.storage = renumbered(region.storage);
    for (capture::CapturedAllocation& allocation : captured.memory) {
        allocation.storage = renumbered(allocation.storage);
        for (capture::CapturedView& view : allocation.views) {
            for (const TensorInfo& operand : operands) {
                if (operand.storage == allocation.storage && operand.layout == view.layout && !operand.name.empty())
                    view.name = operand.name;
            }
        }
        if (!allocation.views.empty())
            allocation.name = allocation.views.front().name;
    }
}

class LaunchDebugger {
public:
    explicit LaunchDebugger(const DebuggerSetup& setup) {
        capture::CapturedLaunch captured = capture::readCapture(setup.capture);
        takeRunsNumbers(captured, setup.operands);
        std::vector<std::string> notes;
        try {
            if (setup.isForStepping && !captured.trace.hasPrograms)
                m_replica.emplace(captured, nvcc::debugPtxFor(captured.buildKey), false);
        } catch (const Error& error) {
            notes.push_back(fmt::format("There are no variables, since {} cannot be built with -G: {}. This is the "
                                        "optimised build.",
                                        captured.trace.name, error.message));
        }
        if (!m_replica)
            m_replica.emplace(captured, "", !setup.isForStepping);
        captured = {};
        m_history.emplace(*m_replica, protocol::workerDescriptor);
        if (setup.isForStepping)
            m_navigator.emplace(*m_replica, *m_history, setup.findings, std::move(notes));
    }

    DebuggerAnswer answer(const DebuggerQuestion& question) {
        if (question.command && m_navigator)
            return {.state = m_navigator->perform(*question.command)};
        if (question.query && !m_navigator)
            return {.flow = m_history->flowOf(*question.query)};
        return {"the debugger was not started for this kind of question"};
    }

    void replayWhole() { m_history->complete(); }

private:
    std::optional<Replica> m_replica;
    std::optional<LaunchHistory> m_history;
    std::optional<Navigator> m_navigator;
};

/// False if the program has something else to say first, or has gone.
bool awaitCapture(const std::string& file) {
    constexpr int intervalMilliseconds = 2;
    pollfd program{protocol::workerDescriptor, POLLIN, 0};
    std::error_code ignored;
    while (!std::filesystem::exists(file, ignored)) {
        if (poll(&program, 1, intervalMilliseconds) > 0)
            return false;
    }
    return true;
}

} // namespace

int serveDebugger() {
    // If memory runs out, the kernel should pick this and not the user's other programs.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); // a checkpoint would copy 2 MiB for each byte that changes
    protocol::Channel channel(protocol::workerDescriptor, protocol::workerDescriptor);
    std::optional<LaunchDebugger> debugger;
    while (const std::optional<protocol::Message> message = channel.receive()) {
        const auto question =
            protocol::decodeValue<DebuggerQuestion>(std::get<protocol::Enclosed>(*message).content.bytes);
        const bool wantsAnswer = question.command || question.query;
        if (!wantsAnswer && !awaitCapture(question.setup.value().capture))
            continue;
        DebuggerAnswer answer;
        try {
            if (!debugger)
                debugger.emplace(question.setup.value());
            if (wantsAnswer)
                answer = debugger->answer(question);
            else
                debugger->replayWhole();
        } catch (const Error& error) {
            answer.error = error.message; // without an answer, the next question meets it again
        }
        if (!wantsAnswer)
            continue;
        channel.post(protocol::Enclosed{{protocol::encodeValue(answer)}});
        channel.flush();
    }
    return 0;
}

} // namespace stridescope::gpu::debug
