#pragma once

#include "core/checks/origin/origin.h"
#include "core/targets/worker_process.h"

#include <set>
#include <utility>

namespace stridescope::test {

/// A script that has run on a worker, and can be looked into.
struct Replayed {
    explicit Replayed(record::Request request, const std::string& target = "cpu")
        : replay(record::Target::parse(target), withHistory(std::move(request)), means) {}

    static record::Request withHistory(record::Request request) {
        request.recording = record::Recording::History;
        return request;
    }

    const record::Run& run() const { return replay.run(); }
    origin::Chain originOf(const std::string& element) {
        return origin::originOf(replay, origin::questionIn(run(), element), means);
    }

    /// The positions of an input's elements that a chain lists.
    static std::set<int64_t> listedIn(const origin::Chain& chain, const std::string& input) {
        std::set<int64_t> listed;
        for (const origin::Link& link : chain.links) {
            for (size_t i = 0;
                 link.kind == origin::Link::Input && link.tensor.name == input && i < link.positions.ranges().size();
                 ++i) {
                for (int64_t each = link.positions.ranges()[i].begin; each < link.positions.ranges()[i].end; ++each)
                    listed.insert(each);
            }
        }
        return listed;
    }

    /// The step of the nth launch.
    int launch(int ordinal = 0) const {
        for (int step = 0; step < std::ssize(run().steps); ++step) {
            if (origin::launchNameOf(run(), step) && ordinal-- == 0)
                return step;
        }
        throw std::out_of_range(run().failure ? run().failure->message : "the run has no such launch");
    }

    /// Goes on from the last state, unless it is another launch's.
    const record::DebugState& debug(record::DebugCommand command, int ordinal = 0) {
        if (std::exchange(m_ordinal, ordinal) == ordinal && command.from == record::DebugPosition())
            command.from = state.position;
        return state = replay.debug(launch(ordinal), command, means);
    }

    const origin::Means means{
        [](const record::Target& target) { return targets::workerRunner(target, std::chrono::minutes(5)); }};
    origin::Replay replay;
    record::DebugState state;

private:
    int m_ordinal = 0;
};

} // namespace stridescope::test
