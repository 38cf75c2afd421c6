#include "views/debugger/variables_panel.h"

#include "core/base/text.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/debugger/cell_sheets.h"
#include "views/debugger/variables_model.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QSpinBox>
#include <QStyledItemDelegate>
#include <QTableView>

namespace stridescope::panels {
namespace {

constexpr int warpThreads = 32;

/// Draws a frame around the cells of the debugger's own thread.
class OwnLaneDelegate final : public QStyledItemDelegate {
public:
    OwnLaneDelegate(const Focus& focus, QObject* parent) : QStyledItemDelegate(parent), m_focus(focus) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        if (!m_focus.stop() || index.column() != m_focus.stop()->lane())
            return;
        painter->save();
        painter->setPen(QPen(Theme::of(option.palette).accent, 2));
        painter->drawRect(option.rect.adjusted(1, 1, -1, -1));
        painter->restore();
    }

private:
    const Focus& m_focus;
};

QSpinBox* makeChoice(const char* id, const QString& name) {
    auto* box = named(new QSpinBox, id, name);
    box->setPrefix(name + u' ');
    box->setKeyboardTracking(false);
    return box;
}

CellSheets::Cell tileCell(const record::AccessTile& tile, int64_t number, bool showsAddress, const Theme& theme) {
    const QString address = QString::number(tile.cells[number].toInt());
    const QString place = VariablesPanel::tr("Cell %1 of %2").arg(address, toQt(tile.name));
    if (!tile.mask[number].toBool())
        return {showsAddress ? address : QStringLiteral("·"),
                {},
                theme.muted,
                VariablesPanel::tr("%1 is masked off.").arg(place),
                showsAddress};
    const auto verdict = static_cast<KernelAccess::Verdict>(tile.verdicts[number].toInt());
    const QString value = toQt(briefNumber(tile.values[number].toDouble()));
    const QString text = showsAddress ? address : value;
    if (verdict == KernelAccess::Fine)
        return {text, theme.plainWash, {}, place + ": " + value};
    return {"✕" + text, theme.badWash, theme.bad,
            place + ": " + value + " (" + toQt(inspect::verdictWord(verdict)) + ")"};
}

} // namespace

VariablesPanel::VariablesPanel(Focus& focus)
    : m_focus(focus), m_notice(makeNotice()), m_header(new QWidget), m_block(makeChoice("debugBlock", tr("block"))),
      m_warp(makeChoice("debugWarp", tr("warp"))), m_thread(makeChoice("debugThread", tr("thread"))),
      m_tileContent(named(new QComboBox, "tileContent", tr("What the tiles show"))),
      m_variables(new VariablesModel(this)),
      m_table(makeCellTable(m_variables, "variableTable", tr("The variables in each thread of the warp"))),
      m_tiles(new CellSheets(this)),
      m_tileTable(makeCellTable(m_tiles, "tileTable", tr("The loads and stores of the line"))),
      m_detail(named(new ElidedLabel, "variableDetail", tr("More on the current cell"))) {
    named(this, "variables", tr("Variables"));
    m_tileContent->addItems({tr("Addresses"), tr("Values")});
    m_tileTable->horizontalHeader()->hide();
    m_table->setItemDelegate(new OwnLaneDelegate(focus, this));
    m_detail->setProperty("role", QStringLiteral("muted"));
    auto* row = new QHBoxLayout(m_header);
    row->setContentsMargins({});
    for (QWidget* choice : std::initializer_list<QWidget*>{m_block, m_warp, m_thread, m_tileContent})
        row->addWidget(choice);
    row->addWidget(m_detail, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(6, 3, 6, 2);
    column->setSpacing(2);
    column->addWidget(m_header);
    for (QWidget* part : std::initializer_list<QWidget*>{m_table, m_tileTable, m_notice})
        column->addWidget(part, 1);

    const auto goToChoice = [this](int inBlock) {
        const int64_t threads = m_focus.stop()->threadsInBlock();
        goToThread(static_cast<uint64_t>(m_block->value()) * threads + std::min<int64_t>(inBlock, threads - 1));
    };
    for (const QSpinBox* box : {m_block, m_thread})
        connect(box, &QSpinBox::valueChanged, this,
                [this, goToChoice] { m_focus.stop() ? goToChoice(m_thread->value()) : void(); });
    connect(m_warp, &QSpinBox::valueChanged, this, [this, goToChoice](int warp) {
        m_focus.stop() ? goToChoice(warp * warpThreads + m_thread->value() % warpThreads) : void();
    });
    connect(m_tileContent, &QComboBox::activated, this, &Panel::invalidate);
    connect(m_table, &QTableView::clicked, this, &VariablesPanel::choose);
    connect(m_table, &QTableView::activated, this, [this](const QModelIndex& index) {
        const QModelIndex same = index; // toggling resets the model
        m_variables->toggle(same.row());
        m_table->setCurrentIndex(m_variables->index(same.row(), same.column()));
        goToThread(m_variables->threadAt(same.column()));
    });
    connect(m_table->verticalHeader(), &QHeaderView::sectionClicked, m_variables, &VariablesModel::toggle);
    connect(m_table->horizontalHeader(), &QHeaderView::sectionClicked, this,
            [this](int lane) { goToThread(m_variables->threadAt(lane)); });
    for (const QTableView* table : {m_table, m_tileTable}) {
        connect(table->selectionModel(), &QItemSelectionModel::currentChanged, this, [this](const QModelIndex& index) {
            m_detail->setText(index.data(Qt::AccessibleDescriptionRole).toString());
        });
    }
    connect(&focus, &Focus::stopChanged, this, &Panel::invalidate);
    invalidate();
}

void VariablesPanel::goToThread(uint64_t thread) {
    if (m_focus.stop() && thread != m_focus.stop()->position.thread)
        m_focus.debug({.move = record::DebugMove::ToThread, .thread = thread});
}

void VariablesPanel::choose(const QModelIndex& index) {
    const record::LaneValue& value = m_variables->valueAt(index);
    if (value.cell)
        m_focus.chooseCell(value.cell, toQt(value.text));
    goToThread(m_variables->threadAt(index.column()));
}

void VariablesPanel::refresh() {
    const record::DebugState* stop = m_focus.stop();
    m_header->setVisible(stop != nullptr);
    m_table->setVisible(stop && !stop->variables.empty());
    m_tileTable->setVisible(stop && !stop->tiles.empty());
    m_notice->setVisible(m_table->isHidden() && m_tileTable->isHidden());
    if (!stop)
        return m_notice->setText(
            tr("Press Step through, above a kernel's source, to see its variables in each thread."));
    m_notice->setText(stop->hasPrograms ? tr("This line loads and stores nothing. Triton keeps no named variables.")
                                        : tr("No variable is known here."));
    showChoices(*stop);
    if (stop->hasPrograms)
        showTiles(*stop);
    else
        showVariables(*stop);
}

void VariablesPanel::showChoices(const record::DebugState& stop) {
    const auto threads = static_cast<int>(stop.threadsInBlock());
    const auto inBlock = static_cast<int>(stop.position.thread % threads);
    const auto show = [](QSpinBox* box, int64_t value, int64_t count) {
        const QSignalBlocker quiet(box);
        box->setMaximum(static_cast<int>(std::min<int64_t>(count - 1, INT32_MAX)));
        box->setValue(static_cast<int>(value));
    };
    show(m_block, static_cast<int64_t>(stop.position.thread / threads), stop.grid[0] * stop.grid[1] * stop.grid[2]);
    show(m_warp, inBlock / warpThreads, (threads + warpThreads - 1) / warpThreads);
    show(m_thread, inBlock, threads);
    m_block->setPrefix(stop.hasPrograms ? tr("program ") : tr("block "));
    m_warp->setVisible(!stop.hasPrograms);
    m_thread->setVisible(!stop.hasPrograms);
    m_tileContent->setVisible(stop.hasPrograms);
}

void VariablesPanel::showVariables(const record::DebugState& stop) {
    constexpr qsizetype mostCharacters = 14;
    const int row = m_table->currentIndex().row();
    const QPoint scrolled(m_table->horizontalScrollBar()->value(), m_table->verticalScrollBar()->value());
    m_variables->show(stop, Theme::of(palette()));
    qsizetype characters = 3;
    for (const record::DebugVariable& variable : stop.variables) {
        for (const record::LaneValue& value : variable.lanes)
            characters =
                std::max<qsizetype>(characters, std::min<qsizetype>(characterCount(value.text), mostCharacters));
    }
    m_table->horizontalHeader()->setDefaultSectionSize(
        m_table->fontMetrics().horizontalAdvance(QString(characters + 2, u'0')));
    m_table->doItemsLayout();
    m_table->horizontalScrollBar()->setValue(scrolled.x());
    m_table->verticalScrollBar()->setValue(scrolled.y());
    m_table->scrollTo(m_variables->index(std::max(m_table->rowAt(0), 0), stop.lane()));
    m_detail->clear();
    m_table->selectionModel()->setCurrentIndex(m_variables->index(row, stop.lane()), QItemSelectionModel::NoUpdate);
}

void VariablesPanel::showTiles(const record::DebugState& stop) {
    const bool showsAddresses = m_tileContent->currentIndex() == 0;
    const Theme& theme = Theme::of(palette());
    std::vector<CellSheets::Sheet> sheets;
    for (const record::AccessTile& each : stop.tiles) {
        const auto tile = std::make_shared<const record::AccessTile>(each);
        const QString title =
            std::array{tr("loads %1"), tr("stores %1"), tr("updates %1")}[tile->kind].arg(toQt(tile->name));
        sheets.push_back(
            {tile->cells.size(), tile->sizes[1], [title](int64_t first) { return first == 0 ? title : QString(); },
             [tile, showsAddresses, &theme](int64_t cell) { return tileCell(*tile, cell, showsAddresses, theme); }});
    }
    m_tiles->show(std::move(sheets));
    m_tileTable->horizontalHeader()->setDefaultSectionSize(
        m_tileTable->fontMetrics().horizontalAdvance(QString(8, u'0')));
    m_detail->setText(tr("A cell that is masked off is struck out."));
}

} // namespace stridescope::panels
