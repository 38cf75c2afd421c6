#include "views/debugger/shared_panel.h"

#include "core/base/text.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/debugger/cell_sheets.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QTableView>
#include <cmath>

namespace stridescope::panels {
namespace {

enum SharedColouring { SharedByValue, SharedByWriter, SharedByBank };

constexpr int sharedCellCharacters = 5;

QString sharedCellName(const record::SharedArray& array, int64_t cell) {
    std::string name = array.name;
    for (const int64_t position : unravel(cell, array.sizes))
        name += indexText({position});
    return toQt(name);
}

CellSheets::Cell sharedCell(const record::SharedArray& array, int64_t number, int colouring, double reach,
                            const Theme& theme) {
    const QString name = sharedCellName(array, number);
    const int bank = array.bankOf(number);
    const int64_t writer = array.writers[number].toInt();
    const double value = array.values[number].toDouble();
    CellSheets::Cell cell{QStringLiteral("?"), theme.plainWash, theme.muted,
                          SharedPanel::tr("%1 has not been written yet.").arg(name)};
    if (writer >= 0) {
        cell = {toQt(picture::fittedNumber(value, sharedCellCharacters)),
                QColor::fromRgba(theme.ink().ofValue(value, reach)),
                {},
                SharedPanel::tr("%1 = %2, written by thread %3 on line %4, in bank %5.")
                    .arg(name, toQt(briefNumber(value, 7)), QString::number(writer),
                         QString::number(array.writerLines[number].toInt()), QString::number(bank))};
    }
    if (colouring == SharedByBank)
        std::tie(cell.text, cell.fill) =
            std::pair(QString::number(bank) + (writer < 0 ? "?" : ""), QColor::fromRgba(theme.ink().ofGroup(bank)));
    else if (colouring == SharedByWriter && writer >= 0) // a colour for each warp
        std::tie(cell.text, cell.fill) =
            std::pair(QString::number(writer), QColor::fromRgba(theme.ink().ofGroup(writer / 32)));
    return cell;
}

} // namespace

SharedPanel::SharedPanel(Focus& focus)
    : m_focus(focus), m_notice(makeNotice()), m_footer(new QWidget),
      m_colouring(named(new QComboBox, "sharedColouring", tr("What the cells show"))),
      m_detail(named(new ElidedLabel, "sharedDetail", tr("More on the current cell"))), m_cells(new CellSheets(this)),
      m_table(makeCellTable(m_cells, "sharedTable", tr("The cells of shared memory"))) {
    named(this, "shared", tr("Shared memory"));
    m_colouring->addItems({tr("By value"), tr("By last writer"), tr("By bank")});
    m_detail->setProperty("role", QStringLiteral("muted"));
    m_table->horizontalHeader()->hide();
    auto* row = new QHBoxLayout(m_footer);
    row->setContentsMargins({});
    row->addWidget(m_detail, 1);
    row->addWidget(m_colouring);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(6, 3, 6, 2);
    column->setSpacing(2);
    column->addWidget(m_table, 1);
    column->addWidget(m_footer);
    column->addWidget(m_notice, 1);

    connect(m_colouring, &QComboBox::activated, this, &Panel::invalidate);
    connect(m_table->selectionModel(), &QItemSelectionModel::currentChanged, this, &SharedPanel::choose);
    connect(&focus, &Focus::stopChanged, this, &Panel::invalidate);
    invalidate();
}

void SharedPanel::choose(const QModelIndex& index) {
    if (!index.isValid() || isStale() || !m_focus.stop())
        return;
    const auto [sheet, cell] = m_cells->placeOf(index);
    if (cell < 0)
        return;
    const record::SharedArray& array = m_focus.stop()->shared[sheet];
    m_focus.chooseCell(record::MemoryCell{array.name, -1, cell * itemSize(array.values.dtype)},
                       sharedCellName(array, cell));
    m_detail->setText(index.data(Qt::AccessibleDescriptionRole).toString());
}

void SharedPanel::refresh() {
    constexpr int64_t usualColumns = 16;
    constexpr int64_t mostColumns = 256;
    const record::DebugState* stop = m_focus.stop();
    const bool hasCells = stop && !stop->shared.empty();
    m_table->setVisible(hasCells);
    m_footer->setVisible(hasCells);
    m_notice->setVisible(!hasCells);
    if (!stop)
        m_notice->setText(tr("While you step through a kernel, its block's shared memory is shown here."));
    else
        m_notice->setText(stop->hasPrograms ? tr("Triton's compiler manages shared memory by itself.")
                                            : tr("This kernel has no shared memory."));

    const Theme& theme = Theme::of(palette());
    std::vector<CellSheets::Sheet> sheets;
    for (size_t i = 0; hasCells && i < stop->shared.size(); ++i) {
        const auto array = std::make_shared<const record::SharedArray>(stop->shared[i]);
        double reach = 0;
        for (int64_t cell = 0; cell < array->values.size(); ++cell) {
            const double value = array->values[cell].toDouble();
            reach = std::isfinite(value) ? std::max(reach, std::abs(value)) : reach;
        }
        const bool hasRows = array->sizes.size() > 1 && array->sizes.back() <= mostColumns;
        sheets.push_back({array->values.size(), hasRows ? array->sizes.back() : usualColumns,
                          [array](int64_t first) { return sharedCellName(*array, first); },
                          [array, reach, &theme, colouring = m_colouring->currentIndex()](int64_t cell) {
                              return sharedCell(*array, cell, colouring, reach, theme);
                          }});
    }
    m_cells->show(std::move(sheets));
    m_table->horizontalHeader()->setDefaultSectionSize(
        m_table->fontMetrics().horizontalAdvance(QString(sharedCellCharacters, u'0')) + 3);
    const QModelIndex current = m_table->currentIndex();
    m_detail->setText(current.isValid() ? current.data(Qt::AccessibleDescriptionRole).toString()
                                        : tr("? has not been written yet."));
}

} // namespace stridescope::panels
