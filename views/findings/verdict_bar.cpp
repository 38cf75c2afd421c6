#include "views/findings/verdict_bar.h"

#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/findings/replay_offer.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QMenu>
#include <QToolButton>
#include <QWidgetAction>

namespace stridescope::panels {
namespace {

using namespace compare;
using namespace inspect;
using namespace record;

constexpr int bannerMargin = 5;

struct Look {
    const char* sign;
    const char* tone;
    const char* meaning;
};

constexpr Look neutralLook{"·", "", QT_TRANSLATE_NOOP("VerdictBar", "No verdict")};

Look lookOf(const Summary& summary) {
    switch (summary.tone) {
    case Summary::Bad: return {"✕", "bad", QT_TRANSLATE_NOOP("VerdictBar", "Error")};
    case Summary::Doubtful: return {"!", "doubtful", QT_TRANSLATE_NOOP("VerdictBar", "Warning")};
    case Summary::Good: break;
    }
    return summary.hasChecked ? Look{"✓", "good", QT_TRANSLATE_NOOP("VerdictBar", "No fault")} : neutralLook;
}

/// A script can raise with a message of any length. The Errors panel has all of it.
QString oneLine(const std::string& text) {
    constexpr qsizetype longest = 1000;
    QString line = toQt(text).simplified();
    if (line.startsWith(QLatin1String("the ")))
        line[0] = u'T';
    return line.size() > longest ? line.left(longest) + u'…' : line;
}

bool needsPyTorch(const Result& result) {
    return std::ranges::any_of(result.runs, [](const Run& run) {
        return run.status == Status::Unsupported && !run.isUnavailable() &&
               run.failure->cause != ErrorCause::NativeNotAllowed;
    });
}

/// A pasted report of an old bug runs well here. A plain pass would suggest that there never was a bug.
const Finding* replayToOffer(const Result& result) {
    if (result.summary.tone != Summary::Good || std::ranges::any_of(result.targets, &Target::lacksGuard))
        return nullptr;
    const auto offer = std::ranges::find_if(result.run().findings, isReplayOffer);
    return offer == result.run().findings.end() ? nullptr : &*offer;
}

} // namespace

VerdictBar::VerdictBar(Focus& focus)
    : m_focus(focus), m_sign(named(makeLabel({}), "verdictSign", tr("Kind of verdict"))),
      m_headline(named(new ElidedLabel, "verdict", tr("Verdict"))),
      m_detail(named(new ElidedLabel, "verdictDetail", tr("More on the verdict"))),
      m_more(named(makeButton(tr("More"), "link"), "verdictMore", tr("Show the whole verdict"))),
      m_show(named(makeButton({}, "small"), "showTrouble", tr("Show the place that the verdict is about"))),
      m_debug(
          named(makeButton(tr("Step through"), "small"), "debugTrouble", tr("Stop the kernel debugger at this fault"))),
      m_runOnTorch(named(makeButton(tr("Run on PyTorch"), "small"), "runOnTorch",
                         tr("Run it on PyTorch, as real Python with your rights"))),
      m_replay(named(makeButton(tr("Replay the bug"), "small"), "replayBug",
                     tr("Run the script with and without the guard, side by side"))),
      m_runAgain(named(makeButton(tr("Run again"), "small"), "runAgain", tr("Run the script as it is now"))) {
    setProperty("role", QStringLiteral("card"));
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    QFont bold = font();
    bold.setBold(true);
    m_sign->setFont(bold);
    m_headline->setFont(bold);
    auto* lines = new QVBoxLayout;
    lines->setSpacing(0);
    lines->addWidget(m_headline, 1);
    lines->addWidget(m_detail, 1);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(12, bannerMargin - 1, 10, bannerMargin - 1);
    row->addWidget(m_sign);
    row->addLayout(lines, 1);
    for (QToolButton* button : {m_more, m_runAgain, m_runOnTorch, m_replay, m_show, m_debug}) {
        button->setToolTip(button->accessibleName());
        row->addWidget(button);
    }

    connect(m_more, &QToolButton::clicked, this, &VerdictBar::showWholeText);
    connect(m_runAgain, &QToolButton::clicked, this, &VerdictBar::runRequested);
    connect(m_runOnTorch, &QToolButton::clicked, this, &VerdictBar::pyTorchRequested);
    connect(m_replay, &QToolButton::clicked, this, [this] {
        if (const Finding* offer = replayToOffer(*m_focus.latest()))
            emit replayRequested(exampleOf(*offer));
    });
    connect(m_debug, &QToolButton::clicked, this, [this] { m_focus.debugFinding(*m_focus.latest()->summary.finding); });
    connect(m_show, &QToolButton::clicked, this, [this] { m_focus.showTrouble(); });
    connect(&focus, &Focus::resultChanged, this, &VerdictBar::showVerdict);
    connect(&focus, &Focus::outdatedChanged, this, &VerdictBar::showVerdict);
    showVerdict();
}

QSize VerdictBar::sizeHint() const {
    return {0, 2 * (m_detail->fontMetrics().lineSpacing() + bannerMargin + 1)};
}

void VerdictBar::setOnlyForFaults(bool isOnlyForFaults) {
    m_isOnlyForFaults = isOnlyForFaults;
    show();
    showVerdict();
}

void VerdictBar::showVerdict() {
    const ResultPointer& latest = m_focus.latest();
    const bool isOutdated = latest && m_focus.isOutdated();
    const bool isCurrent = latest && !isOutdated;
    const Finding* offer = isCurrent ? replayToOffer(*latest) : nullptr;
    Look look = neutralLook;
    QString headline = tr("Running…");
    QString detail;
    if (isOutdated) {
        headline = tr("Out of date: the panels still show the previous run.");
        detail = tr("That run said: %1").arg(oneLine(latest->summary.headline));
    } else if (offer) {
        headline = tr("This runs here, because a guard prevents a bug that PyTorch once had.");
        detail = tr("Line %1: %2").arg(offer->line).arg(oneLine(offer->message));
    } else if (latest) {
        look = lookOf(latest->summary);
        headline = oneLine(latest->summary.headline);
        detail = oneLine(latest->summary.detail);
    }
    m_sign->setText(QString::fromUtf8(look.sign));
    m_sign->setToolTip(QCoreApplication::translate("VerdictBar", look.meaning));
    m_sign->setMinimumWidth(fontMetrics().height());
    m_headline->setText(headline);
    m_detail->setText(detail);
    for (QWidget* toned : std::initializer_list<QWidget*>{this, m_sign, m_headline})
        setStyleProperty(toned, "tone", look.tone);

    const bool hasLine = isCurrent && !offer && latest->summary.line > 0;
    if (hasLine)
        m_show->setText(latest->summary.tone == Summary::Good ? tr("Go to line %1").arg(latest->summary.line)
                                                              : tr("Show me"));
    m_show->setVisible(hasLine);
    m_debug->setVisible(isCurrent && latest->summary.finding && m_focus.canDebug(*latest->summary.finding));
    m_replay->setVisible(offer != nullptr);
    m_runAgain->setVisible(isOutdated);
    m_runOnTorch->setVisible(isCurrent && needsPyTorch(*latest));
    if (m_isOnlyForFaults)
        setVisible(latest && latest->summary.tone == Summary::Bad);
    offerWhatIsCut();
}

void VerdictBar::offerWhatIsCut() {
    layout()->activate();
    const int freed = m_more->isHidden() ? 0 : m_more->width() + layout()->spacing();
    const auto isCut = [freed](const QLabel* label) {
        return label->fontMetrics().horizontalAdvance(label->text()) > label->width() + freed;
    };
    m_more->setVisible(isCut(m_headline) || isCut(m_detail));
}

void VerdictBar::showWholeText() {
    QLabel* text = named(makeLabel(m_headline->text() + QStringLiteral("\n\n") + m_detail->text()), "verdictText",
                         tr("The whole verdict"));
    text->setWordWrap(true);
    text->setMargin(fontMetrics().height() / 2);
    text->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    text->setFixedWidth(m_headline->width());
    text->setFixedHeight(text->heightForWidth(text->width()));
    auto* popup = new QMenu(this);
    popup->setAttribute(Qt::WA_DeleteOnClose);
    auto* content = new QWidgetAction(popup);
    content->setDefaultWidget(text);
    popup->addAction(content);
    popup->popup(mapToGlobal(QPoint(m_headline->x(), height())));
}

void VerdictBar::resizeEvent(QResizeEvent* /*event*/) {
    offerWhatIsCut();
}

} // namespace stridescope::panels
