#include "views/trace/trace_panel.h"

#include "core/analysis/step_text.h"
#include "core/analysis/verdict.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/trace/trace_model.h"

#include <QAbstractTextDocumentLayout>
#include <QBoxLayout>
#include <QCheckBox>
#include <QHeaderView>
#include <QScrollBar>
#include <QTextBrowser>
#include <QTimer>
#include <QTreeView>

namespace stridescope {
namespace {

constexpr int mostRowsUnfolded = 500;
constexpr int mostDetailLines = 8;

QString paragraph(const QString& html, const QColor& colour = {}) {
    return QStringLiteral("<div style='margin-left:14px; text-indent:-14px;%1'>%2</div>")
        .arg(colour.isValid() ? "color:" + colour.name() : QString(), html);
}

} // namespace

TracePanel::TracePanel(Focus& focus)
    : m_focus(focus), m_model(new TraceModel(this)),
      m_tree(named(new QTreeView, "trace", tr("Forward and backward steps"))),
      m_innerSteps(named(new QCheckBox(tr("inner steps")), "innerSteps", tr("Show the steps inside each op"))),
      m_details(named(new QTextBrowser, "traceDetails", tr("The error's trace, or the current step"))) {
    m_tree->setModel(m_model);
    m_tree->setFont(codeFont());
    m_tree->setFrameShape(QFrame::NoFrame);
    m_tree->setUniformRowHeights(true);
    m_tree->setIndentation(fontMetrics().height());
    m_tree->header()->setFont(font());
    m_tree->header()->setResizeContentsPrecision(100);
    auto* corner = new QHBoxLayout(m_tree->header());
    corner->setContentsMargins(0, 0, 4, 0);
    corner->addWidget(m_innerSteps, 0, Qt::AlignRight);
    m_innerSteps->setFont(font());
    m_details->setFont(codeFont());
    m_details->setProperty("role", QStringLiteral("inset"));
    m_details->setOpenLinks(false);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(6, 4, 6, 6);
    column->addWidget(m_tree, 1);
    column->addWidget(m_details);

    connect(&focus, &Focus::resultChanged, this, &TracePanel::showSteps);
    connect(&focus, &Focus::stepChanged, this, &TracePanel::showCurrentStep);
    connect(m_innerSteps, &QCheckBox::toggled, this, &TracePanel::showSteps);
    connect(m_tree, &QTreeView::expanded, this, [this](const QModelIndex& parent) {
        for (int row = 0; row < std::min(m_model->rowCount(parent), mostRowsUnfolded); ++row) {
            if (m_model->index(row, TraceModel::DetailColumn, parent).data().toString().isEmpty())
                m_tree->setFirstColumnSpanned(row, parent, true);
        }
    });
    connect(m_tree->selectionModel(), &QItemSelectionModel::currentChanged, this, [this](const QModelIndex& current) {
        const int step = current.data(TraceModel::StepRole).toInt();
        if (!current.isValid() ||
            (current.siblingAtColumn(0) == m_model->indexOfStep(m_focus.step()) && !m_tree->hasFocus()))
            return;
        m_focus.setStep(step);
        if (!m_focus.isPictureStale())
            emit m_focus.lineRequested(m_focus.traced()->run.steps[step].span.line);
    });
    connect(m_details, &QTextBrowser::anchorClicked, this,
            [this](const QUrl& link) { emit m_focus.lineRequested(link.fragment().toInt()); });
    connect(m_details->document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            [this](const QSizeF& size) {
                m_details->setFixedHeight(
                    std::min(qRound(size.height()) + 4, m_details->fontMetrics().lineSpacing() * mostDetailLines + 12));
            });
    showSteps();
}

void TracePanel::showSteps() {
    const int scrolled = m_tree->verticalScrollBar()->value();
    m_model->setResult(m_focus.traced(), m_innerSteps->isChecked());
    int budget = mostRowsUnfolded;
    unfold({}, budget);
    m_tree->doItemsLayout();
    m_tree->verticalScrollBar()->setValue(scrolled);
    m_tree->setColumnWidth(TraceModel::StepColumn, std::max(m_tree->width() * 2 / 5, fontMetrics().height() * 14));
    showCurrentStep();
}

void TracePanel::unfold(const QModelIndex& parent, int& budget) {
    for (int row = 0; row < m_model->rowCount(parent) && --budget > 0; ++row) {
        const QModelIndex child = m_model->index(row, 0, parent);
        m_tree->expand(child);
        unfold(child, budget);
    }
}

void TracePanel::showCurrentStep() {
    const int step = m_focus.step();
    if (const QModelIndex row = m_model->indexOfStep(step);
        row.isValid() && m_tree->currentIndex().data(TraceModel::StepRole) != step) {
        const QSignalBlocker quiet(m_tree->selectionModel());
        m_tree->setCurrentIndex(row);
        m_tree->viewport()->update();
    }
    const ResultPointer& latest = m_focus.latest();
    if (latest && latest->run.failure &&
        (step < 0 || (step == latest->run.failure->step && m_focus.traced() == latest)))
        m_details->setHtml(errorHtml());
    else if (step >= 0)
        m_details->setHtml(stepHtml(m_focus.traced()->run.steps[step]));
    else
        m_details->setHtml(paragraph(m_model->rowCount() > 0 ? tr("Select a step to see its operands and calls.")
                                                             : tr("Each op that runs is listed here."),
                                     Theme::of(palette()).muted));
    // Once the box below has taken its new height.
    QTimer::singleShot(0, m_tree, [this] { m_tree->scrollTo(m_tree->currentIndex()); });
}

QString TracePanel::errorHtml() const {
    const Theme& theme = Theme::of(palette());
    const Result& result = *m_focus.latest();
    QString html;
    for (const ErrorLink& link : errorTrace(result.run, result.request.script)) {
        const bool hasLine = link.kind == ErrorLink::ScriptLine || link.kind == ErrorLink::BackwardNode;
        const QString text =
            (link.kind == ErrorLink::ScriptLine ? tr("at ") : tr("in ")) + asHtml(link.text.substr(0, 300));
        html += paragraph(
            hasLine ? QStringLiteral("<a href='#%1' style='text-decoration:none'>%2</a>").arg(link.line).arg(text)
                    : text);
    }
    return html +
           paragraph(QStringLiteral("<b>%1</b> %2")
                         .arg(asHtml(result.run.failure->type), asHtml(result.run.failure->message.substr(0, 600))),
                     theme.bad);
}

QString TracePanel::stepHtml(const Step& step) const {
    const Theme& theme = Theme::of(palette());
    QString html = paragraph(QStringLiteral("<b>%1</b> %2")
                                 .arg(asHtml(step.node.empty() ? step.op : step.node), asHtml(operandsText(step))));
    if (!step.outputs.empty())
        html += paragraph(QStringLiteral("→ ") + asHtml(resultsText(step)));
    for (const BackendCall& call : step.calls) {
        html += paragraph(asHtml(callText(call)), theme.accent);
        for (const std::string& remark : callRemarks(call))
            html += paragraph(asHtml(remark), theme.doubtful);
    }
    return html + paragraph((step.phase == Phase::Backward ? tr("in the backward pass of line %1") : tr("line %1"))
                                .arg(step.span.line),
                            theme.muted);
}

void TracePanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        showCurrentStep();
}

} // namespace stridescope
