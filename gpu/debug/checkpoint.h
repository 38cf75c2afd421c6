#pragma once

#include "core/record/codec_reader.h"
#include "core/record/codec_writer.h"
#include "gpu/debug/replica.h"

/// A checkpoint is a paused process that was forked from the debugger. It holds the whole machine and the checker's
/// state, and costs only the pages that have changed since. Each task runs in a new fork of a checkpoint, which then
/// is a checkpoint itself, and ends when its handle does.
///
/// A task is a struct with `members`, a type `Answer` and `Answer perform(Replica&) const`.
namespace stridescope::gpu::debug {

class Checkpoint {
public:
    /// Forks this process, which must have one thread. The copy closes `ownDescriptor`.
    Checkpoint(Replica& replica, int ownDescriptor);
    Checkpoint(Checkpoint&& other) noexcept;
    Checkpoint& operator=(Checkpoint&& other) noexcept;
    ~Checkpoint();

    uint64_t moment() const { return m_facts.moment; }
    /// What its task has written of the process's memory, which its parent does not share.
    int64_t changedBytes() const { return m_facts.changedBytes; }
    int64_t residentBytes() const { return m_facts.residentBytes; }

    /// Throws what the task has thrown, as a `RuntimeError`.
    template <class Task>
    std::pair<typename Task::Answer, Checkpoint> branch(const Task& task) const {
        using namespace record::protocol;
        const Handler handler = [](Replica& replica, std::string_view bytes) {
            return encodeValue(decodeValue<Task>(bytes).perform(replica));
        };
        std::string answer;
        Checkpoint after = perform(handler, encodeValue(task), answer);
        return {decodeValue<typename Task::Answer>(answer), std::move(after)};
    }

    template <class Task>
    typename Task::Answer ask(const Task& task) const {
        return branch(task).first;
    }

private:
    /// It has the same address in every fork.
    using Handler = std::string (*)(Replica& replica, std::string_view task);

    struct Facts {
        uint64_t moment = 0;
        int64_t changedBytes = 0;
        int64_t residentBytes = 0;
        int64_t hasFailed = 0;
    };

    explicit Checkpoint(int socket) : m_socket(socket) {}
    Checkpoint perform(Handler handler, const std::string& task, std::string& answer) const;
    [[noreturn]] static void serve(Replica& replica, int socket);
    static void answerTask(Replica& replica, int socket);

    int m_socket = -1;
    Facts m_facts;
};

} // namespace stridescope::gpu::debug
