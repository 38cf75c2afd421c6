#include "views/trace/trace_model.h"

#include "core/analysis/step_text.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

#include <QGuiApplication>
#include <QPalette>
#include <QRegularExpression>

namespace stridescope {

int TraceModel::addRow(int parent, int step, const BackendCall* call) {
    const auto row = static_cast<int>(m_rows.size());
    m_rows.push_back({step, call, parent, static_cast<int>(m_rows[parent].children.size())});
    m_rows[parent].children.push_back(row);
    return row;
}

void TraceModel::setResult(ResultPointer result, bool showsInnerSteps) {
    beginResetModel();
    m_result = std::move(result);
    m_rows = {Row{}};
    m_rowOfStep.clear();
    for (int i = 0; m_result && i < std::ssize(m_result->run.steps); ++i) {
        const Step& step = m_result->run.steps[i];
        const int around = step.parent < 0 ? 0 : m_rowOfStep[step.parent];
        m_rowOfStep.push_back(showsInnerSteps || isOuterStep(m_result->run, step) ? addRow(around, i, nullptr)
                                                                                  : around);
        for (const BackendCall& call : step.calls) {
            if (call.kind == "gemm")
                addRow(m_rowOfStep.back(), i, &call);
        }
    }
    endResetModel();
}

QModelIndex TraceModel::indexOfStep(int step) const {
    return step < 0 || step >= std::ssize(m_rowOfStep) ? QModelIndex() : indexOfRow(m_rowOfStep[step]);
}

QModelIndex TraceModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, rowAt(parent).children[row]) : QModelIndex();
}

QModelIndex TraceModel::parent(const QModelIndex& child) const {
    return child.isValid() ? indexOfRow(rowAt(child).parent) : QModelIndex();
}

int TraceModel::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : static_cast<int>(rowAt(parent).children.size());
}

QString TraceModel::text(const Row& row, int column) const {
    const Step& step = m_result->run.steps[row.step];
    static const QRegularExpression batchStrides(QStringLiteral(" batch_strides=[^)]*."));
    if (row.call) // the box under the tree has room for the batch strides too
        return column == StepColumn ? toQt(callText(*row.call)).remove(batchStrides) : QString();
    if (column == StepColumn)
        return QStringLiteral("%1 %2").arg(step.span.line, 2).arg(toQt(stepTitle(step)));
    if (!step.hasFinished)
        return tr("× did not finish");
    return toQt(step.outputs.empty() ? "" : "→ " + resultsText(step))
        .replace(QStringLiteral(", "), QStringLiteral(","))
        .replace(QStringLiteral("),("), QStringLiteral("), ("));
}

QVariant TraceModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const Row& row = rowAt(index);
    const Theme& theme = Theme::of(QGuiApplication::palette());
    switch (role) {
    case Qt::DisplayRole: return text(row, index.column());
    case Qt::ToolTipRole:
        return "<nobr>" + text(row, row.call ? StepColumn : index.column()).toHtmlEscaped() + "</nobr>";
    case Qt::ForegroundRole:
        if (!m_result->run.steps[row.step].hasFinished)
            return theme.bad;
        return row.call ? theme.accent : index.column() == DetailColumn ? theme.muted : QVariant();
    case Qt::FontRole: return row.call ? QGuiApplication::font() : QVariant(); // narrower, for a long line
    case StepRole: return row.step;
    default: return {};
    }
}

QVariant TraceModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
    return role != Qt::DisplayRole ? QVariant()
           : section == StepColumn ? tr("Line and step")
                                   : tr("Result sizes/strides");
}

} // namespace stridescope
