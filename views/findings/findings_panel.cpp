#include "views/findings/findings_panel.h"

#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/findings/replay_offer.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QTextBrowser>

namespace stridescope::panels {

using namespace compare;
using namespace record;

FindingsPanel::FindingsPanel(Focus& focus)
    : m_focus(focus), m_list(named(new QTextBrowser, "findings", tr("Findings"))) {
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setOpenLinks(false);
    m_list->document()->setDocumentMargin(10);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(m_list);
    connect(m_list, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        const Entry entry = m_entries[link.fragment().toInt()];
        if (link.path() == QLatin1String("replay")) {
            emit replayRequested(exampleOf(entry.finding));
            return;
        }
        if (isStale())
            return;
        if (link.path() == QLatin1String("debug"))
            return m_focus.debugFinding(entry.finding);
        if (entry.side >= 0)
            return m_focus.showFinding(entry.finding, entry.side);
        if (m_focus.traced() == m_focus.latest())
            m_focus.setRow(entry.row);
        emit m_focus.lineRequested(entry.finding.line);
    });
    connect(&focus, &Focus::resultChanged, this, &Panel::invalidate);
}

std::vector<FindingsPanel::Entry> FindingsPanel::entriesOf(const Result& result) {
    std::vector<Entry> entries;
    for (const Difference& each : result.comparison.differences)
        entries.push_back({{each.kind, each.severity, each.message, each.line}, each.row});
    for (int side = 0; side < std::ssize(result.runs); ++side) {
        for (const Finding& finding : result.runs[side].findings) {
            const auto twin = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
                return entry.finding.line == finding.line && entry.finding.message == finding.message;
            });
            if (twin == entries.end()) {
                const QString remark = result.isPair() ? tr("only on %1").arg(toQt(result.title(side))) : QString();
                entries.push_back({finding, result.rowOfStep(finding.step, side), side, remark});
            } else if (twin->side != side && side == result.subject) {
                *twin = {finding, result.rowOfStep(finding.step, side), side};
            } else if (twin->side != side) {
                twin->remark.clear();
            }
        }
    }
    std::stable_sort(entries.begin(), entries.end(),
                     [](const Entry& a, const Entry& b) { return a.finding.severity > b.finding.severity; });
    return entries;
}

void FindingsPanel::refresh() {
    const Theme& theme = Theme::of(palette());
    m_entries = m_focus.latest() ? entriesOf(*m_focus.latest()) : std::vector<Entry>();
    const bool hasEnded = m_focus.latest() && !m_focus.latest()->run().failure;
    m_list->setPlaceholderText((hasEnded ? tr("Nothing was found.") : tr("The script has not run to its end.")) + u' ' +
                               tr("Differences, bad accesses in kernels, overlapping writes, the first NaN and hidden "
                                  "copies are listed here."));
    QString html;
    for (size_t i = 0; i < m_entries.size(); ++i) {
        const Finding& finding = m_entries[i].finding;
        const QColor colour = std::array{theme.muted, theme.doubtful, theme.bad}[static_cast<size_t>(finding.severity)];
        QString text = asHtml(finding.message);
        if (isReplayOffer(finding))
            text += QStringLiteral("<br><a href='replay#%1'>%2</a>")
                        .arg(QString::number(i), tr("Replay the bug on this script"));
        if (m_focus.canDebug(finding))
            text += QStringLiteral(" <a href='debug#%1'>%2</a>").arg(QString::number(i), tr("Step through"));
        const QString sign = QString::fromUtf8(std::array{"", "!", "✕"}[static_cast<size_t>(finding.severity)]);
        const QString place = finding.fileLine > 0 ? tr("%1, line %2")
                                                         .arg(QFileInfo(toQt(finding.file)).fileName().toHtmlEscaped(),
                                                              QString::number(finding.fileLine))
                                                   : tr("line %1").arg(finding.line);
        html += QStringLiteral("<p><b style='color:%1'>%2 %3 · %4</b> &nbsp;<a href='#%5'>%6</a> &nbsp;%7<br>%8</p>")
                    .arg(colour.name(), sign, toQt(severityName(finding.severity)), asHtml(kindName(finding.kind)),
                         QString::number(i), place, m_entries[i].remark.toHtmlEscaped(), text);
    }
    m_list->setHtml(html);
}

} // namespace stridescope::panels
