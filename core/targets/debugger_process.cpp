#include "core/targets/debugger_process.h"

#include "core/base/error.h"
#include "core/record/codec_reader.h"
#include "core/record/codec_writer.h"
#include "core/targets/programs.h"

namespace stridescope::targets {

void DebuggerProcess::send(record::DebuggerQuestion question) {
    using namespace record::protocol;
    if (!m_process || !m_process->isAlive()) {
        m_process.emplace(std::vector<std::string>{mainProgram(), "debugger"}, ChildProcess::OwnDescriptor);
        m_channel = {m_process->socket(), m_process->socket()};
    }
    question.setup = m_setup;
    m_channel.post(Enclosed{{encodeValue(question)}});
    m_channel.flush();
}

record::DebuggerAnswer DebuggerProcess::ask(record::DebuggerQuestion question, const std::stop_token& stop) {
    using namespace record::protocol;
    send(std::move(question));
    try {
        while (m_channel.isOpen() && !stop.stop_requested()) {
            const auto message = m_channel.receive(std::chrono::steady_clock::now() + std::chrono::milliseconds(10));
            if (const auto* enclosed = message ? std::get_if<Enclosed>(&*message) : nullptr) {
                auto answer = decodeValue<record::DebuggerAnswer>(enclosed->content.bytes);
                if (!answer.error.empty())
                    throw RuntimeError("{}", answer.error);
                return answer;
            }
        }
    } catch (const ProtocolError&) {
        // As good as gone.
    }
    m_process.reset();
    throw RuntimeError("{}", stop.stop_requested() ? "it was stopped" : "the debugger's process has ended");
}

} // namespace stridescope::targets
