#include "views/debugger/cell_sheets.h"

#include "views/common/theme.h"
#include "views/common/widgets.h"

#include <QHeaderView>
#include <QTableView>
#include <QTextDocument>

namespace stridescope::panels {
namespace {

int rowsIn(const CellSheets::Sheet& sheet) {
    return static_cast<int>((sheet.count + sheet.columns - 1) / sheet.columns);
}

} // namespace

void CellSheets::show(std::vector<Sheet> sheets) {
    const auto hasSameShape = [](const Sheet& a, const Sheet& b) {
        return a.count == b.count && a.columns == b.columns;
    };
    if (!sheets.empty() && std::equal(sheets.begin(), sheets.end(), m_sheets.begin(), m_sheets.end(), hasSameShape)) {
        m_sheets = std::move(sheets);
        emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
        emit headerDataChanged(Qt::Vertical, 0, rowCount() - 1);
        return;
    }
    beginResetModel();
    m_sheets = std::move(sheets);
    endResetModel();
}

std::pair<int, int64_t> CellSheets::firstOfRow(int row) const {
    int sheet = 0;
    for (; row >= rowsIn(m_sheets[sheet]); ++sheet)
        row -= rowsIn(m_sheets[sheet]);
    return {sheet, row * m_sheets[sheet].columns};
}

std::pair<int, int64_t> CellSheets::placeOf(const QModelIndex& index) const {
    const auto [sheet, first] = firstOfRow(index.row());
    const bool isCell = index.column() < m_sheets[sheet].columns && first + index.column() < m_sheets[sheet].count;
    return {sheet, isCell ? first + index.column() : -1};
}

int CellSheets::rowCount(const QModelIndex& parent) const {
    int rows = 0;
    for (const Sheet& sheet : m_sheets)
        rows += rowsIn(sheet);
    return parent.isValid() ? 0 : rows;
}

int CellSheets::columnCount(const QModelIndex& parent) const {
    int64_t columns = 0;
    for (const Sheet& sheet : m_sheets)
        columns = std::max(columns, std::min(sheet.columns, sheet.count));
    return parent.isValid() ? 0 : static_cast<int>(columns);
}

QVariant CellSheets::data(const QModelIndex& index, int role) const {
    const auto [sheet, number] = index.isValid() ? placeOf(index) : std::pair<int, int64_t>(0, -1);
    if (number < 0)
        return {};
    const Cell cell = m_sheets[sheet].cellAt(number);
    switch (role) {
    case Qt::DisplayRole: return cell.text;
    case Qt::TextAlignmentRole: return Qt::AlignCenter;
    case Qt::BackgroundRole: return cell.fill.isValid() ? cell.fill : QVariant();
    case Qt::ForegroundRole: return cell.ink.isValid() ? cell.ink : QVariant();
    case Qt::ToolTipRole: return Qt::convertFromPlainText(cell.meaning);
    case Qt::AccessibleDescriptionRole: return cell.meaning;
    case Qt::FontRole: {
        QFont font = codeFont();
        font.setStrikeOut(cell.isStruckOut);
        return font;
    }
    default: return {};
    }
}

QVariant CellSheets::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role != Qt::DisplayRole || orientation == Qt::Horizontal || section >= rowCount())
        return {};
    const auto [sheet, first] = firstOfRow(section);
    return m_sheets[sheet].rowTitle(first);
}

QTableView* makeCellTable(QAbstractItemModel* model, const char* id, const QString& accessibleName) {
    auto* table = named(new QTableView, id, accessibleName);
    table->setModel(model);
    table->setFont(codeFont());
    table->setFrameShape(QFrame::NoFrame);
    table->setSelectionMode(QAbstractItemView::SingleSelection);
    table->setTabKeyNavigation(false);
    table->setWordWrap(false);
    table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    for (QHeaderView* header : {table->horizontalHeader(), table->verticalHeader()}) {
        header->setMinimumSectionSize(1);
        header->setSectionResizeMode(QHeaderView::Fixed);
        header->setHighlightSections(false);
    }
    table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 5);
    return table;
}

} // namespace stridescope::panels
