#include "views/debugger/variables_model.h"

#include "views/common/qt_text.h"

#include <QFont>
#include <QTextDocument>

namespace stridescope::panels {

using record::LaneValue;

void VariablesModel::show(const record::DebugState& state, const Theme& theme) {
    beginResetModel();
    m_variables = state.variables;
    m_theme = &theme;
    m_firstThread = state.position.thread - state.lane();
    m_firstInBlock = static_cast<int>(m_firstThread % state.threadsInBlock());
    m_lanes = m_variables.empty() ? 0 : static_cast<int>(m_variables.front().lanes.size());
    m_activeLanes = state.activeLanes;
    listRows();
    endResetModel();
}

void VariablesModel::toggle(int row) {
    if (m_rows[row].variable->parts.empty())
        return;
    beginResetModel();
    if (!m_opened.erase(m_rows[row].path))
        m_opened.insert(m_rows[row].path);
    listRows();
    endResetModel();
}

void VariablesModel::listRows() {
    m_rows.clear();
    for (const record::DebugVariable& variable : m_variables)
        addRow(variable, variable.name, 0);
}

void VariablesModel::addRow(const record::DebugVariable& variable, const std::string& path, int depth) {
    m_rows.push_back({&variable, path, depth});
    for (size_t i = 0; m_opened.contains(path) && i < variable.parts.size(); ++i)
        addRow(variable.parts[i], path + (variable.parts[i].name.starts_with('[') ? "" : ".") + variable.parts[i].name,
               depth + 1);
}

const LaneValue& VariablesModel::valueAt(const QModelIndex& index) const {
    return m_rows[index.row()].variable->lanes[index.column()];
}

int VariablesModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int VariablesModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : m_lanes;
}

QVariant VariablesModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const LaneValue& value = valueAt(index);
    const bool isActive = (m_activeLanes >> index.column() & 1U) != 0;
    const bool isBad = value.state == LaneValue::Faulty || value.state == LaneValue::NotFinite;
    switch (role) {
    case Qt::DisplayRole:
        if (value.state <= LaneValue::Unset)
            return value.state == LaneValue::Unset ? QStringLiteral("?") : QStringLiteral("–");
        return toQt(value.text);
    case Qt::TextAlignmentRole: return Qt::AlignCenter;
    case Qt::ForegroundRole:
        if (!isActive || value.state <= LaneValue::Unset)
            return m_theme->muted;
        return isBad ? m_theme->bad : QVariant();
    case Qt::BackgroundRole: return isBad ? m_theme->badWash : isActive ? m_theme->plainWash : QVariant();
    case Qt::FontRole: { // so that colour is not the only sign
        QFont font = codeFont();
        font.setItalic(!isActive);
        font.setUnderline(isBad);
        return font;
    }
    case Qt::AccessibleDescriptionRole:
    case Qt::ToolTipRole: {
        QStringList lines{toQt(m_rows[index.row()].path) + " = " + data(index, Qt::DisplayRole).toString()};
        if (!value.target.empty())
            lines.append(
                tr("It points %1.")
                    .arg(value.state == LaneValue::Faulty ? toQt(value.target) : tr("to %1").arg(toQt(value.target))));
        else if (value.state == LaneValue::Faulty)
            lines.append(tr("It was computed from a faulty access, or from a NaN in memory."));
        else if (value.state <= LaneValue::Unset)
            lines.append(value.state == LaneValue::Unset
                             ? tr("It has no value yet.")
                             : tr("This thread is not in the call, or the compiler has not kept the variable."));
        if (!isActive)
            lines.append(tr("This thread has not run all of the line."));
        return role == Qt::ToolTipRole ? Qt::convertFromPlainText(lines.join(u'\n')) : lines.join(u' ');
    }
    default: return {};
    }
}

QVariant VariablesModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Horizontal)
        return role == Qt::DisplayRole ? QString::number(m_firstInBlock + section) : QVariant();
    if (section >= rowCount())
        return {};
    const Row& row = m_rows[section];
    const record::DebugVariable& variable = *row.variable;
    if (role == Qt::ToolTipRole) {
        const QString omitted = variable.omittedParts > 0
                                    ? tr("; its last %L1 parts are not listed").arg(variable.omittedParts)
                                    : QString();
        return Qt::convertFromPlainText(toQt(variable.type + " " + row.path) +
                                        (variable.isParameter ? tr(", a parameter") : QString()) + omitted);
    }
    if (role != Qt::DisplayRole)
        return {};
    const QString mark = variable.parts.empty()        ? QString()
                         : m_opened.contains(row.path) ? QStringLiteral("▾ ")
                                                       : QStringLiteral("▸ ");
    return QString(2 * row.depth, u' ') + mark + toQt(variable.name);
}

} // namespace stridescope::panels
