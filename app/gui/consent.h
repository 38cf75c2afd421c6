#pragma once

#include "app/gui/notice_bar.h"
#include "core/record/run.h"
#include "core/record/target.h"

#include <set>

namespace stridescope::gui {

/// What the user has allowed for one script. It is never saved.
struct Grants {
    static Grants covering(const record::Target& target, bool allowsKernels);

    std::set<QString> programs; ///< Interpreters and hosts, as the question named them.
    bool allowsKernels = false;
};

/// Asks before a script first runs as real Python or leaves this machine. A file can name its own targets, so the
/// answer is for one file and for the interpreters and hosts that it was asked about.
class Consent final : public QWidget {
    Q_OBJECT

public:
    Consent();

    /// If not, it asks, and calls one of the two on the answer.
    bool covers(const std::vector<record::Target>& targets, const std::function<void()>& onYes,
                const std::function<void()>& onNo);
    void grant(const std::vector<record::Target>& targets);
    /// Whether the run has stopped at a kernel, and the user has not allowed kernels since.
    bool isWantedFor(const record::Run& run) const;
    void askAboutKernels(const std::function<void()>& onYes, bool isWholeProgram);
    bool allowsKernels() const { return m_grants.allowsKernels; }
    const Grants& grants() const { return m_grants; }
    /// For another script. Any open question goes.
    void reset(const Grants& grants);

private:
    NoticeBar* m_question;
    Grants m_grants;
};

} // namespace stridescope::gui
