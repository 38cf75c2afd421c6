#include "views/findings/findings_panel.h"

#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"

#include <QEvent>

#include <array>

namespace stridescope {

FindingsPanel::FindingsPanel(Focus& focus) : m_focus(focus) {
    named(this, "findings", tr("Findings"));
    setFrameShape(QFrame::NoFrame);
    setOpenLinks(false);
    document()->setDocumentMargin(10);
    setPlaceholderText(tr("Nothing found. Overlapping writes, the first NaN and hidden copies are listed here."));
    connect(this, &QTextBrowser::anchorClicked, this,
            [this](const QUrl& link) { emit m_focus.lineRequested(link.fragment().toInt()); });
    connect(&focus, &Focus::resultChanged, this, &FindingsPanel::showFindings);
}

void FindingsPanel::showFindings() {
    const Theme& theme = Theme::of(palette());
    std::vector<Finding> findings = m_focus.latest() ? m_focus.latest()->run.findings : std::vector<Finding>{};
    std::stable_sort(findings.begin(), findings.end(),
                     [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
    QString html;
    for (const Finding& finding : findings) {
        const QColor colour = std::array{theme.muted, theme.doubtful, theme.bad}[static_cast<size_t>(finding.severity)];
        html += QStringLiteral("<p><b style='color:%1'>%2 · %3</b> &nbsp;<a href='#%4'>%5</a><br>%6</p>")
                    .arg(colour.name(), toQt(severityName(finding.severity)), asHtml(finding.kind),
                         QString::number(finding.line), tr("line %1").arg(finding.line), asHtml(finding.message));
    }
    setHtml(html);
}

void FindingsPanel::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        showFindings();
}

} // namespace stridescope
