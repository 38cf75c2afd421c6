#include "views/heat_map/heat_map_panel.h"

#include "core/base/text.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/heat_map/heat_plot.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QSpinBox>

namespace stridescope {

HeatMapPanel::HeatMapPanel(Focus& focus, TileSource& tiles, Subject subject)
    : m_focus(focus), m_tiles(tiles), m_subject(subject),
      m_tensor(named(new QComboBox, "tensor", tr("Tensor to show"))),
      m_summary(named(makeLabel({}, "muted"), "summary", tr("Range of the values"))),
      m_matrix(named(new QSpinBox, "matrix", tr("First matrix shown"))),
      m_notice(named(makeLabel({}, "muted"), "notice", tr("Why there is no heat map"))),
      m_plot(named(new HeatPlot, "plot", tr("Heat map"))) {
    named(this, subject == Gradient ? "gradients" : "values", subject == Gradient ? tr("Gradients") : tr("Values"));
    m_tensor->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_tensor->setMaximumWidth(fontMetrics().averageCharWidth() * 30);
    m_summary->setWordWrap(true);
    m_matrix->setPrefix(tr("matrix "));
    m_notice->setWordWrap(true);
    m_notice->setAlignment(Qt::AlignCenter);
    auto* header = new QHBoxLayout;
    header->addWidget(m_tensor);
    header->addWidget(m_summary, 1);
    header->addWidget(m_matrix);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 8, 10, 4);
    column->addLayout(header);
    column->addWidget(m_plot, 1);
    column->addWidget(m_notice, 1);

    connect(m_tensor, &QComboBox::activated, this,
            [this] { m_focus.setTensor(m_tensor->currentData().toString().toStdString()); });
    connect(m_matrix, &QSpinBox::valueChanged, this, &HeatMapPanel::showMatrices);
    connect(&focus, &Focus::tensorChanged, this, &HeatMapPanel::showTensor);
    connect(&focus, &Focus::elementChanged, this,
            [this] { m_plot->mark(m_shownName == m_focus.tensorName() ? m_focus.element() : std::nullopt); });
    connect(m_plot, &HeatPlot::pointedAt, this, [this](const Dims& index, double value) {
        if (m_shownName == m_focus.tensorName())
            m_focus.setElement(index);
        m_plot->mark(index);
        m_plot->setToolTip(
            QStringLiteral("<nobr>%1%2 %3 %4</nobr>")
                .arg(m_tensor->currentText().toHtmlEscaped(), toQt(indexText(index)),
                     m_plot->grid().isReduced() ? tr("starts a block that reaches") : QStringLiteral("="),
                     toQt(briefNumber(value, 7))));
    });
    showTensor();
}

const TensorSnapshot* HeatMapPanel::snapshotOf(const NamedTensor& tensor) const {
    if (m_subject == Gradient)
        return tensor.grad ? &*tensor.grad : nullptr;
    const std::optional<Failure>& failure = m_focus.pictured()->run.failure;
    return failure && failure->rejected && &tensor == &m_focus.tensors().back() ? nullptr : &tensor;
}

/// The current one if it has something to show; else one over the same storage, the one shown before, or the first.
const NamedTensor* HeatMapPanel::chooseTensor() const {
    const NamedTensor* current = m_focus.tensor();
    const auto closeness = [&](const NamedTensor& tensor) {
        return !snapshotOf(tensor)                             ? 0
               : &tensor == current                            ? 4
               : current && tensor.storage == current->storage ? 3
               : tensor.name == m_shownName                    ? 2
                                                               : 1;
    };
    const std::vector<NamedTensor>& tensors = m_focus.tensors();
    const auto best = std::max_element(tensors.begin(), tensors.end(), [&](const NamedTensor& a, const NamedTensor& b) {
        return closeness(a) < closeness(b);
    });
    return best != tensors.end() && closeness(*best) > 0 ? &*best : nullptr;
}

void HeatMapPanel::showTensor() {
    m_tensor->clear();
    for (const NamedTensor& tensor : m_focus.tensors()) {
        if (const TensorSnapshot* snapshot = snapshotOf(tensor))
            m_tensor->addItem(toQt(snapshot->name), toQt(tensor.name));
    }
    const NamedTensor* tensor = chooseTensor();
    m_tensor->setVisible(tensor != nullptr);
    const int64_t lastFirst =
        tensor ? HeatGrid::matrixCount(tensor->layout) - HeatGrid::matricesShown(*snapshotOf(*tensor)) : 0;
    const QSignalBlocker quiet(m_matrix);
    m_matrix->setMaximum(static_cast<int>(std::min<int64_t>(lastFirst, INT32_MAX)));
    m_matrix->setVisible(lastFirst > 0);
    m_plot->mark(std::nullopt);
    if (tensor) {
        m_shownName = tensor->name;
        m_tensor->setCurrentIndex(m_tensor->findData(toQt(tensor->name)));
    }
    showMatrices();
}

void HeatMapPanel::showMatrices() {
    const int request = ++m_requestCount;
    const NamedTensor* tensor = chooseTensor();
    if (!tensor) {
        const bool hasFailed = m_focus.pictured() && m_focus.pictured()->run.failure;
        showNotice(hasFailed ? tr("The script stopped before there was anything to show here.")
                   : m_subject == ValuesOfTensor
                       ? tr("The values of the script's tensors show here.")
                       : tr("No gradients yet. Let an input require grad, and end the script with a line such "
                            "as\ny.sum().backward()"));
        return;
    }
    const TensorSnapshot& snapshot = *snapshotOf(*tensor);
    if (snapshot.layout.isEmpty()) {
        showNotice(
            tr("%1 has sizes %2, and so no values.").arg(toQt(snapshot.name), toQt(tupleText(snapshot.layout.sizes))));
    } else if (snapshot.values) {
        showGrid({snapshot, m_matrix->value()});
    } else {
        m_summary->setText(tr("reading %1 elements…").arg(snapshot.layout.numel()));
        const TensorInfo info = snapshot;
        m_tiles.requestTile(this, m_focus.pictured(), HeatGrid::tileRequest(info, m_matrix->value()),
                            [this, request, info](const protocol::Tile& tile) {
                                if (request != m_requestCount)
                                    return;
                                if (tile.rows > 0)
                                    showGrid({info, m_matrix->value(), tile});
                                else
                                    showNotice(
                                        tr("The values could not be read from the worker. Run the script again."));
                            });
    }
}

void HeatMapPanel::showGrid(const HeatGrid& grid) {
    const HeatGrid::Summary summary = grid.summary();
    QStringList parts;
    if (summary.lowest == summary.highest)
        parts.append((summary.nans + summary.infinities > 0 ? tr("%1 where finite") : tr("all %1"))
                         .arg(toQt(briefNumber(summary.lowest))));
    else if (summary.lowest < summary.highest)
        parts.append(tr("from %1 to %2").arg(toQt(briefNumber(summary.lowest)), toQt(briefNumber(summary.highest))));
    if (summary.nans > 0)
        parts.append(tr("%1 NaN").arg(summary.nans));
    if (summary.infinities > 0)
        parts.append(tr("%1 infinite").arg(summary.infinities));
    if (grid.isReduced())
        parts.append(tr("extremes of blocks"));
    m_summary->setText(parts.join(QStringLiteral(" · ")));
    setStyleProperty(m_summary, "role", summary.nans + summary.infinities > 0 ? "bad" : "muted");
    m_notice->hide();
    m_plot->show();
    m_plot->setGrid(grid);
}

void HeatMapPanel::showNotice(const QString& text) {
    m_summary->clear();
    m_plot->hide();
    m_plot->setGrid({});
    m_notice->setText(text);
    m_notice->show();
}

} // namespace stridescope
