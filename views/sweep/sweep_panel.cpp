#include "views/sweep/sweep_panel.h"

#include "core/base/text.h"
#include "views/common/outdated_veil.h"
#include "views/common/picture_actions.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QProgressBar>
#include <QTableView>
#include <QTextBrowser>
#include <QToolButton>

namespace stridescope::panels {
namespace {

using namespace sweep;
using namespace trials;

constexpr int mostRowsInView = 5;

const char* toneOf(const SweepReport* report) {
    const inspect::Verdict verdict = report ? report->conclusion().verdict : inspect::Verdict::Unsupported;
    if (verdict == inspect::Verdict::Fault)
        return "bad";
    return verdict == inspect::Verdict::Clean && report->findings.empty() && !report->isCutShort ? "good" : "doubtful";
}

QTableView* makeGrid(GridModel* model) {
    auto* grid = named(new QTableView, "sweepGrid", SweepPanel::tr("Operands by layouts"));
    grid->setModel(model);
    grid->setFrameShape(QFrame::NoFrame);
    grid->setSelectionMode(QAbstractItemView::SingleSelection);
    grid->setTabKeyNavigation(false);
    grid->setCornerButtonEnabled(false);
    grid->setWordWrap(false);
    grid->viewport()->setCursor(Qt::PointingHandCursor);
    grid->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    grid->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    grid->verticalHeader()->setDefaultSectionSize(grid->fontMetrics().height() * 3 / 2);
    grid->verticalHeader()->setFont(codeFont());
    for (QHeaderView* header : {grid->horizontalHeader(), grid->verticalHeader()})
        header->setSectionsClickable(false);
    return grid;
}

} // namespace

SweepPanel::SweepPanel()
    : m_model(new GridModel(this)),
      m_button(named(makeButton({}, "small"), "sweepButton", tr("Start or stop the sweep"))),
      m_summary(named(makeLabel({}), "sweepSummary", tr("How the sweep stands"))),
      m_progress(named(new QProgressBar, "sweepProgress", tr("Progress of the sweep"))), m_grid(makeGrid(m_model)),
      m_findings(named(new QTextBrowser, "sweepFindings", tr("What the sweep has found"))), m_notice(makeNotice()) {
    named(this, "sweep", tr("Sweep"));
    m_veils = {new OutdatedVeil(*m_grid), new OutdatedVeil(*m_findings)};
    new PictureActions(*m_grid, [this] { return drawingOf(*m_grid, QStringLiteral("sweep"), m_summary->text()); });
    m_summary->setWordWrap(true);
    m_progress->setTextVisible(false);
    m_progress->setFixedSize(fontMetrics().height() * 8, 6);
    m_findings->setFrameShape(QFrame::NoFrame);
    m_findings->setOpenLinks(false);
    auto* header = new QHBoxLayout;
    header->addWidget(m_summary, 1);
    header->addWidget(m_progress);
    header->addWidget(m_button);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 6, 10, 4);
    column->addLayout(header);
    column->addWidget(m_grid);
    column->addWidget(m_findings, 1);
    column->addWidget(m_notice, 1);

    connect(m_button, &QToolButton::clicked, this,
            [this] { m_isRunning ? emit stopRequested() : emit startRequested(); });
    for (const auto chosen : {&QTableView::clicked, &QTableView::activated}) {
        connect(m_grid, chosen, this, [this](const QModelIndex& index) {
            if (const GridCell& cell = m_model->cellAt(index); cell.example)
                emit caseChosen(*cell.example, cell.caseName);
        });
    }
    connect(m_findings, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        if (isStale())
            refresh();
        const size_t number = link.fragment().toUInt();
        if (!m_report || number >= m_report->findings.size())
            return;
        const SweepFinding& finding = m_report->findings[number];
        link.path() == QLatin1String("export") ? emit exportRequested(finding)
                                               : emit caseChosen(finding.fault.example, finding.caseName);
    });
    invalidate();
}

void SweepPanel::showSweep(SweepPointer report, bool isRunning, const QString& summary) {
    m_isOutdated &= report != nullptr; // a sweep starts without one
    m_report = std::move(report);
    m_isRunning = isRunning;
    m_summaryText = summary;
    m_savedReport.clear();
    invalidate();
}

void SweepPanel::showSavedReport(const QString& report) {
    showSweep(nullptr, false, tr("This is the report of the saved sweep."));
    m_savedReport = report;
}

void SweepPanel::markOutdated() {
    if (!m_isOutdated && (m_report || m_isRunning)) {
        m_isOutdated = true;
        invalidate();
    }
}

void SweepPanel::refresh() {
    m_model->show(m_report, Theme::of(palette()));
    const int rows = m_model->rowCount();
    const bool hasFindings = (m_report && !m_report->findings.empty()) || !m_savedReport.isEmpty();
    m_button->setText(m_isRunning ? tr("Stop") : m_summaryText.isEmpty() ? tr("Sweep") : tr("Sweep again"));
    m_summary->setText(
        m_isOutdated
            ? tr("Out of date: the script, a kernel or the target has changed since this sweep. %1").arg(m_summaryText)
            : m_summaryText);
    setStyleProperty(m_summary, "tone", m_isRunning || m_isOutdated ? "" : toneOf(m_report.get()));
    for (OutdatedVeil* veil : m_veils)
        veil->setVisible(m_isOutdated);
    m_progress->setVisible(m_isRunning);
    m_progress->setRange(0, m_report ? static_cast<int>(m_report->planned) : 0);
    m_progress->setValue(m_report ? static_cast<int>(m_report->cases) : 0);
    m_grid->setVisible(rows > 0);
    m_grid->setFixedHeight(m_grid->horizontalHeader()->sizeHint().height() +
                           std::min(rows, mostRowsInView) * m_grid->verticalHeader()->defaultSectionSize() + 2);
    m_findings->setVisible(hasFindings);
    m_notice->setVisible(!hasFindings);
    m_notice->setText(notice());
    listFindings();
}

QString SweepPanel::notice() const {
    if (m_isRunning)
        return tr("Nothing found so far.");
    if (!m_report)
        return tr("A sweep runs the script with its inputs in thousands of layouts, sizes and dtypes,\nand finds those "
                  "that give another result than contiguous copies do.");
    if (m_isOutdated)
        return tr("Sweep again to check the script as it is now.");
    const inspect::Conclusion conclusion = m_report->conclusion();
    if (conclusion.verdict == inspect::Verdict::Fault)
        return tr("Fix the script's own error first, and then sweep again.");
    if (conclusion.verdict == inspect::Verdict::Inconclusive)
        return tr("Nothing wrong was seen, but this is not a pass: a part of the script was not checked.");
    return tr("No layout, size or dtype that was tried gave another result than contiguous copies do.\nClick a cell to "
              "see its case.");
}

void SweepPanel::listFindings() {
    const Theme& theme = Theme::of(palette());
    QString html =
        m_savedReport.isEmpty()
            ? QString()
            : QStringLiteral("<pre style='white-space:pre-wrap'>%1</pre>").arg(m_savedReport.toHtmlEscaped());
    for (size_t i = 0; m_report && i < m_report->findings.size(); ++i) {
        const SweepFinding& finding = m_report->findings[i];
        const CaseFailure& failure = finding.fault.failure;
        QString more = finding.shrunk.mattered.empty()
                           ? QString()
                           : tr("What matters: %1. ").arg(asHtml(join(finding.shrunk.mattered, "; ")));
        more += finding.op.empty() ? QString() : asHtml(finding.placeSentence()) + u' ';
        more += finding.verification.isVerified ? tr("The reproducer is verified.") : QString();
        html += QStringLiteral("<p><b style='color:%1'>%2</b> &nbsp;<a href='open#%3'>%4</a> &nbsp;<a "
                               "href='export#%3'>%5</a><br>%6.<br><span style='color:%7'>%8</span></p>")
                    .arg((failure.severity == Severity::Error ? theme.bad : theme.doubtful).name(),
                         asHtml(kindName(failure.kind)), QString::number(i), tr("Show side by side"),
                         tr("Export reproducer"), asHtml(finding.fault.sentence()), theme.muted.name(), more);
    }
    if (std::exchange(m_listed, html) != html) // or each round would scroll it back
        m_findings->setHtml(html);
}

} // namespace stridescope::panels
