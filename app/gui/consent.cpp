#include "app/gui/consent.h"

#include "views/common/qt_text.h"

#include <QBoxLayout>

namespace stridescope::gui {
namespace {

using namespace panels;
using namespace record;

QString programOf(const Target& target) {
    const QString program =
        target.engine != Target::Torch
            ? Consent::tr("stridescope") + (target.bundle.empty() ? QString() : " in " + toQt(target.bundle))
        : target.python.empty() ? QStringLiteral("python")
                                : toQt(target.python);
    return target.host.empty() ? program : Consent::tr("%1 on %2").arg(program, toQt(target.host));
}

} // namespace

Grants Grants::covering(const Target& target, bool allowsKernels) {
    return {{programOf(target)}, allowsKernels};
}

Consent::Consent() : m_question(new NoticeBar) {
    m_question->setObjectName(QStringLiteral("consent"));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_question);
    hide();
}

bool Consent::covers(const std::vector<Target>& targets, const std::function<void()>& onYes,
                     const std::function<void()>& onNo) {
    QStringList unasked;
    bool isPython = false;
    for (const Target& target : targets) {
        if (target.needsConsent() && !m_grants.programs.contains(programOf(target))) {
            unasked.append(programOf(target));
            isPython |= target.engine == Target::Torch;
        }
    }
    unasked.removeDuplicates();
    setVisible(!unasked.isEmpty());
    if (unasked.isEmpty())
        return true;
    const QString question = isPython ? tr("Run this script with %1? As real Python, it can do all that you can.")
                                      : tr("Send this script over ssh to %1?");
    m_question->ask(question.arg(unasked.join(QStringLiteral(", "))), {{"consentYes", tr("Run it"),
                                                                        [=, this] {
                                                                            hide();
                                                                            grant(targets);
                                                                            onYes();
                                                                        }},
                                                                       {"consentNo", tr("No"), [=, this] {
                                                                            hide();
                                                                            onNo();
                                                                        }}});
    return false;
}

void Consent::grant(const std::vector<Target>& targets) {
    for (const Target& target : targets)
        m_grants.programs.insert(programOf(target));
}

bool Consent::isWantedFor(const Run& run) const {
    return run.failure && run.failure->cause == ErrorCause::NativeNotAllowed && !m_grants.allowsKernels;
}

void Consent::askAboutKernels(const std::function<void()>& onYes, bool isWholeProgram) {
    show();
    m_question->ask(isWholeProgram
                        ? tr("Compile and run this program? As native code, it can do all that you can.")
                        : tr("Compile and run this script's kernels? As native code, they can do all that you can."),
                    {{"kernelsYes", tr("Compile and run"),
                      [=, this] {
                          hide();
                          m_grants.allowsKernels = true;
                          onYes();
                      }},
                     {"kernelsNo", tr("No"), [this] { hide(); }}});
}

void Consent::reset(const Grants& grants) {
    m_grants = grants;
    hide();
}

} // namespace stridescope::gui
