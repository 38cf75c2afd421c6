#include "views/numbers/numbers_panel.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checks/inspect/step_text.h"
#include "views/common/picture_actions.h"
#include "views/common/qt_text.h"
#include "views/common/slice_bar.h"
#include "views/common/widgets.h"
#include "views/plots/chart.h"
#include "views/plots/heat_maps.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QToolButton>

namespace stridescope::panels {
namespace {

using namespace compare;
using namespace picture;
using namespace record;

enum ChartKind { NoChart, ErrorChart, Histogram };

/// With fewer the heat map's own numbers say more.
constexpr int64_t leastForHistogram = 100;

HeatMaps::Map mapOf(const QString& title, HeatMaps::Map::Kind kind, FieldFeed& feed) {
    return {title, kind, [&feed](const Patch& patch) { return feed.over(patch); },
            [&feed] { return feed.range().reach(); }, [&feed] { return feed.obstacle(); }};
}

HeatMaps::Map mapOf(const QString& title, HeatMaps::Map::Kind kind, LargePairFeed& feed, int map) {
    return {title, kind, [&feed, map](const Patch& patch) { return feed.over(map, patch); },
            [&feed, map] { return feed.range(map).reach(); }, [&feed] { return feed.obstacle(); }};
}

/// A stored value costs one short read of a file that the system still has in memory.
QString elementText(const TensorValues& values, const Dims& index) {
    try {
        return toQt(briefNumber(values.read(ravel(index, values.info().layout.sizes), 1)[0].toDouble(), 7));
    } catch (const Error&) {
        return QStringLiteral("?");
    }
}

} // namespace

NumbersPanel::NumbersPanel(Focus& focus, Workers& workers, Part part)
    : m_focus(focus), m_part(part), m_feeds{FieldFeed(workers), FieldFeed(workers), FieldFeed(workers)},
      m_tensor(named(new QComboBox, "tensor", tr("Tensor to show"))),
      m_summary(named(new ElidedLabel, "summary", tr("Summary of the numbers"))),
      m_chartChoice(named(new QComboBox, "chartChoice", tr("Chart below the heat maps"))), m_slices(new SliceBar),
      m_maps(named(new HeatMaps, "maps", tr("Heat maps; arrow keys move, and plus and minus zoom"))),
      m_chart(named(new Chart, "chart", tr("Chart"))), m_notice(makeNotice()) {
    named(this, part == Gradient ? "gradients" : "values", part == Gradient ? tr("Gradients") : tr("Values"));
    for (QComboBox* box : {m_tensor, m_chartChoice})
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_tensor->setMaximumWidth(fontMetrics().averageCharWidth() * 24);
    auto* header = new QHBoxLayout;
    header->addWidget(m_tensor);
    header->addWidget(m_summary, 1);
    header->addWidget(m_chartChoice);
    const auto* pictures =
        new PictureActions(*m_maps, [this] { return drawingOf(*m_maps, m_tensor->currentText(), caption()); });
    m_pictureButton = pictures->makeMenuButton();
    header->addWidget(m_pictureButton);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 6, 10, 2);
    column->setSpacing(3);
    column->addLayout(header);
    column->addWidget(m_slices);
    column->addWidget(m_maps, 7);
    column->addWidget(m_chart, 5);
    column->addWidget(m_notice, 1);

    connect(m_tensor, &QComboBox::activated, this,
            [this] { m_focus.setTensor(m_tensor->currentData().toString().toStdString()); });
    connect(m_chartChoice, &QComboBox::activated, this, [this] {
        m_wantedChart = m_chartChoice->currentData().toInt();
        invalidate();
    });
    connect(m_slices, &SliceBar::changed, this, &Panel::invalidate);
    connect(&focus, &Focus::tensorChanged, this, &Panel::invalidate);
    connect(&focus, &Focus::elementChanged, this, [this] {
        if (!isStale() && m_shownName == m_focus.tensorName())
            markElement(m_focus.element());
    });
    connect(m_maps, &HeatMaps::pointedAt, this, &NumbersPanel::pointAt);
    connect(m_maps, &HeatMaps::picked, this, [this] {
        if (!isStale() && m_shownName == m_focus.tensorName())
            m_focus.pickElement(m_part == Gradient);
    });
    for (const auto signal : {&Chart::pointedAt, &Chart::chosen})
        connect(m_chart, signal, this, [this](int64_t position) { pointAt(unravel(position, m_shownSizes)); });
    const auto redraw = [this] {
        m_maps->redraw();
        showSummary();
    };
    for (const FieldFeed& feed : m_feeds)
        connect(&feed, &FieldFeed::changed, this, redraw);
    connect(&m_largeFeed, &LargePairFeed::changed, this, redraw);
    invalidate();
}

const TensorSnapshot* NumbersPanel::partOf(int side, const std::string& name) const {
    const NamedTensor* tensor = m_focus.tensorOn(side, name);
    if (!tensor || m_part == Gradient)
        return tensor && tensor->grad ? &*tensor->grad : nullptr;
    const std::optional<Failure>& failure = m_focus.pictured()->runs[side].failure;
    const bool wasRefused = m_focus.showsTheEnd() && failure && failure->rejected &&
                            tensor->statement == failure->statement && !tensor->values;
    return wasRefused ? nullptr : tensor;
}

std::string NumbersPanel::chooseTensor() const {
    const NamedTensor* current = m_focus.tensor();
    const Difference* first = m_focus.pictured() ? m_focus.pictured()->comparison.decisive() : nullptr;
    std::pair<int, std::string> best;
    for (const NamedTensor& tensor : m_focus.tensors()) {
        const TensorSnapshot* part = partOf(m_focus.pictured()->subject, tensor.name);
        part = part ? part : partOf(1 - m_focus.pictured()->subject, tensor.name);
        const int closeness = !part                                           ? 0
                              : &tensor == current                            ? 5
                              : first && first->name == part->name            ? 4
                              : current && tensor.storage == current->storage ? 3
                              : tensor.name == m_shownName                    ? 2
                                                                              : 1;
        if (closeness > best.first)
            best = {closeness, tensor.name};
    }
    return best.second;
}

void NumbersPanel::refresh() {
    for (FieldFeed& feed : m_feeds)
        feed.clear();
    m_largeFeed.clear();
    m_agreement = Unknown;
    std::vector<std::pair<QString, QVariant>> names;
    for (const NamedTensor& tensor : m_focus.tensors()) {
        if (const TensorSnapshot* part = partOf(0, tensor.name) ? partOf(0, tensor.name) : partOf(1, tensor.name))
            names.emplace_back(toQt(part->name), toQt(tensor.name));
    }
    setChoices(m_tensor, names);
    m_tensor->setVisible(!names.empty());
    const std::string name = chooseTensor();
    const bool isSameName = std::exchange(m_shownName, name) == name;
    m_tensor->setCurrentIndex(m_tensor->findData(toQt(name)));
    if (name.empty())
        return showNotice(whyNothingShows());
    const int subject = m_focus.pictured()->subject;
    const int lead = partOf(subject, name) ? subject : 1 - subject;
    const TensorSnapshot& tensor = *partOf(lead, name);
    if (tensor.layout.isEmpty()) {
        showNotice(
            tr("%1 has sizes %2, and so no values.").arg(toQt(tensor.name), toQt(tupleText(tensor.layout.sizes))));
        return;
    }
    const bool keepsView = std::exchange(m_shownSizes, tensor.layout.sizes) == tensor.layout.sizes && isSameName;
    const bool hasBoth = partOf(1 - lead, name) && partOf(1 - lead, name)->layout.sizes == m_shownSizes;
    const std::vector<int> sides = hasBoth ? std::vector{0, 1} : std::vector{lead};
    m_notice->hide();
    m_slices->setSizes(m_shownSizes);
    m_pictureButton->show();
    if (hasBoth)
        compareSides();
    showMaps(sides, keepsView);
    showChart(sides);
    markElement(name == m_focus.tensorName() ? m_focus.element() : std::nullopt);
}

QString NumbersPanel::whyNothingShows() const {
    const ResultPointer& result = m_focus.pictured();
    if (!m_focus.showsTheEnd())
        return m_part == Gradient ? tr("No tensor has a gradient yet at this step.")
                                  : tr("There is no tensor yet at this step.");
    if (result && result->run().failure)
        return tr("The script stopped before there was anything to show here.");
    if (m_part == ValuesOfTensor)
        return tr("The values of the script's tensors show here.");
    if (result && std::ranges::count(result->run().steps, Phase::Backward, &Step::phase) > 0)
        return tr("A backward pass has run, but no named tensor has kept a gradient. The Explain panel says why.");
    return tr("No gradients yet. Choose Backward in the tensor builder, or end the script with a line such as "
              "y.sum().backward()");
}

QString NumbersPanel::caption() const {
    const ResultPointer& result = m_focus.pictured();
    const TensorSnapshot* tensor = result ? partOf(result->subject, m_shownName) : nullptr;
    return tensor ? toQt(tensor->name + "  " + inspect::tensorSummary(*tensor)) : m_tensor->currentText();
}

TensorValues NumbersPanel::valuesOn(int side) const {
    const TensorSnapshot& tensor = *partOf(side, m_shownName);
    if (!m_focus.showsTheEnd() && m_focus.row() < 0) // between two steps
        return TensorValues(tensor);
    return m_focus.pictured()->valuesOf(tensor, side, m_focus.showsTheEnd() ? -1 : m_focus.row());
}

void NumbersPanel::compareSides() {
    const TensorValues left = valuesOn(0);
    const TensorValues right = valuesOn(1);
    if (!left || !right)
        return;
    const Difference* known =
        m_focus.pictured()->differenceIn(*partOf(0, m_shownName), m_focus.showsTheEnd() ? -1 : m_focus.row());
    if (known) {
        m_difference = *known->values;
        m_agreement = Differ;
    } else if (left.isInMemory() && right.isInMemory()) {
        m_agreement = haveEqualValues(left, right) ? Equal : Differ;
        if (m_agreement == Differ)
            m_difference = measureDifference(left, right, {left.info().dtype, left.info().dtype});
    }
}

void NumbersPanel::showMaps(const std::vector<int>& sides, bool keepsView) {
    using Map = HeatMaps::Map;
    const ResultPointer& result = m_focus.pictured();
    const Facets facets(m_shownSizes, m_slices->slices());
    const bool isRounding = m_agreement == Differ && m_difference.isRounding();
    const QString differenceTitle = isRounding ? tr("Difference: only rounding") : tr("Difference");
    const Map::Kind differenceKind = isRounding ? Map::Rounding : Map::Difference;
    const auto isStored = [this](int side) { return valuesOn(side) && !partOf(side, m_shownName)->values; };
    std::vector<Map> maps;
    if (sides.size() == 2 && facets.isOneMatrix() && isStored(0) && isStored(1)) {
        m_largeFeed.show(result, valuesOn(0), valuesOn(1), facets);
        maps = {mapOf(toQt(result->title(0)), Map::Side, m_largeFeed, 0),
                mapOf(toQt(result->title(1)), Map::Side, m_largeFeed, 1),
                mapOf(differenceTitle, differenceKind, m_largeFeed, 2)};
    } else {
        for (const int side : sides) {
            m_feeds[side].show(m_focus, side, *partOf(side, m_shownName), facets);
            QString title = result->isPair() ? toQt(result->title(side)) : QString();
            if (result->isPair() && sides.size() == 1)
                title = tr("Only on %1").arg(title);
            maps.push_back(mapOf(title, Map::Side, m_feeds[side]));
        }
        if (sides.size() == 2) {
            m_feeds[2].showDifference(m_feeds[0], m_feeds[1]);
            maps.push_back(mapOf(differenceTitle, differenceKind, m_feeds[2]));
        }
    }
    m_maps->setMaps(std::move(maps), facets, keepsView);
    m_maps->show();
}

void NumbersPanel::showChart(const std::vector<int>& sides) {
    const TensorSnapshot& first = *partOf(sides.front(), m_shownName);
    const TensorSnapshot& last = *partOf(sides.back(), m_shownName);
    const bool hasValues = first.values && last.values;
    std::vector<std::pair<QString, QVariant>> choices{{tr("No chart"), NoChart}};
    int kind = NoChart;
    if (hasValues) {
        choices.emplace_back(tr("Histogram"), Histogram);
        kind = first.layout.numel() >= leastForHistogram ? Histogram : NoChart;
    }
    if (m_agreement == Differ) {
        choices.emplace_back(tr("Difference"), ErrorChart);
        kind = ErrorChart;
    }
    setChoices(m_chartChoice, choices);
    if (m_wantedChart && m_chartChoice->findData(*m_wantedChart) >= 0)
        kind = *m_wantedChart;
    m_chartChoice->setCurrentIndex(m_chartChoice->findData(kind));
    m_chartChoice->setVisible(choices.size() > 1);
    m_chart->setVisible(kind != NoChart);
    if (kind == NoChart)
        return;
    ChartData chart;
    if (kind == ErrorChart)
        chart = errorChart(m_difference, m_shownSizes);
    else if (m_agreement == Differ)
        chart = histogramChart({toDoubles(*first.values), toDoubles(*last.values)},
                               {toQt(m_focus.pictured()->title(0)), toQt(m_focus.pictured()->title(1))});
    else
        chart = histogramChart({toDoubles(*first.values)}, {});
    chart.subject = caption();
    m_chart->setData(std::move(chart));
}

QStringList NumbersPanel::differenceFacts() const {
    const Dims index = m_marked.value_or(m_difference.worst);
    QString judgement = m_difference.isRounding() ? tr("rounding") : tr("not rounding");
    if (m_focus.pictured()->isProvisional && !m_difference.isRounding())
        judgement = tr("checking for rounding…");
    return {tr("%L1 of %L2 differ").arg(m_difference.count).arg(valuesOn(0).size()), judgement,
            (index == m_difference.worst ? tr("worst %1: %2 vs %3") : tr("%1: %2 vs %3"))
                .arg(toQt(indexText(index)), elementText(valuesOn(0), index), elementText(valuesOn(1), index))};
}

QStringList NumbersPanel::rangeFacts(bool& isBad) const {
    const int subject = m_focus.pictured()->subject;
    const int side = partOf(subject, m_shownName) ? subject : 1 - subject;
    const ValueRange& range = m_largeFeed.isInUse() ? m_largeFeed.range(side) : m_feeds[side].range();
    const bool isReduced = m_largeFeed.isInUse() || m_feeds[side].whole().patch.isReduced();
    isBad = range.nans + range.infinities > 0;
    QStringList facts;
    if (m_agreement == Equal)
        facts.append(tr("equal"));
    if (range.nans > 0)
        facts.append(isReduced ? tr("NaN in %1").arg(toQt(counted(range.nans, "block")))
                               : tr("%1 NaN").arg(range.nans));
    if (range.infinities > 0)
        facts.append(isReduced ? tr("infinity in %1").arg(toQt(counted(range.infinities, "block")))
                               : tr("%1 infinite").arg(range.infinities));
    if (m_marked && valuesOn(side))
        facts.append(QStringLiteral("%1 = %2").arg(toQt(indexText(*m_marked)), elementText(valuesOn(side), *m_marked)));
    if (range.lowest == range.highest && !isReduced)
        facts.append((isBad ? tr("%1 where finite") : tr("all %1")).arg(toQt(briefNumber(range.lowest))));
    else if (range.hasFinite())
        facts.append((isReduced ? tr("each block shows its largest magnitude, from %1 to %2") : tr("from %1 to %2"))
                         .arg(toQt(briefNumber(range.lowest)), toQt(briefNumber(range.highest))));
    return facts;
}

void NumbersPanel::showSummary() {
    if (isStale() || m_maps->isHidden())
        return;
    bool isBad = m_agreement == Differ && !m_difference.isRounding();
    const QStringList facts = m_agreement == Differ ? differenceFacts() : rangeFacts(isBad);
    m_summary->setText(facts.join(QStringLiteral(" · ")));
    setStyleProperty(m_summary, "role", isBad ? "bad" : "muted");
}

void NumbersPanel::markElement(const std::optional<Dims>& index) {
    m_marked = index && index->size() == m_shownSizes.size() ? index : std::nullopt;
    m_maps->mark(m_marked);
    m_chart->mark(m_marked ? std::optional(ravel(*m_marked, m_shownSizes)) : std::nullopt);
    showSummary();
    if (m_marked)
        m_slices->follow(*m_marked);
}

void NumbersPanel::pointAt(const Dims& index) {
    if (isStale())
        return;
    if (m_shownName == m_focus.tensorName())
        m_focus.setElement(index);
    else
        markElement(index);
}

void NumbersPanel::showNotice(const QString& text) {
    m_summary->setText({});
    m_shownSizes.clear();
    m_slices->setSizes({});
    m_maps->setMaps({}, {}, false);
    for (QWidget* unused : std::initializer_list<QWidget*>{m_maps, m_chart, m_chartChoice, m_pictureButton})
        unused->hide();
    m_notice->setText(text);
    m_notice->show();
}

} // namespace stridescope::panels
