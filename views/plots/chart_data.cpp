#include "views/plots/chart_data.h"

#include "core/base/text.h"
#include "core/checks/audit/audit.h"
#include "core/checks/compare/layer_errors.h"
#include "core/checks/inspect/step_text.h"
#include "core/picture/field.h"
#include "views/common/qt_text.h"

#include <QCoreApplication>

namespace stridescope::panels {
namespace {

using namespace compare;
using namespace gradcheck;
using namespace inspect;
using namespace picture;
using namespace record;

using Series = ChartData::Series;

constexpr int64_t mostBins = 40;

class Charts {
    Q_DECLARE_TR_FUNCTIONS(Charts)
};

/// Replaces each y by its logarithm. Zeros get a row of their own below, and NaN and infinity one above.
void makeLogarithmic(ChartData& chart) {
    ValueRange range;
    bool hasZero = false;
    for (const Series& series : chart.series) {
        for (const ChartData::Point& point : series.points) {
            hasZero |= point.y == 0;
            if (point.y != 0)
                range.add(std::log10(point.y));
        }
    }
    const double low = range.hasFinite() ? std::floor(range.lowest) : 0;
    const double high = range.hasFinite() ? std::max(std::ceil(range.highest), low + 1) : 1;
    const double step = std::ceil((high - low) / 3);
    const double top = low + step * std::ceil((high - low) / step);
    if (hasZero)
        chart.yTicks.emplace_back(low - step, QStringLiteral("0"));
    if (range.nans + range.infinities > 0)
        chart.yTicks.emplace_back(top + step, range.nans == 0         ? QStringLiteral("∞")
                                              : range.infinities == 0 ? QStringLiteral("NaN")
                                                                      : QStringLiteral("NaN, ∞"));
    for (int tick = 0; low + tick * step <= top; ++tick)
        chart.yTicks.emplace_back(low + tick * step, toQt(briefNumber(std::pow(10, low + tick * step), 3)));
    for (Series& series : chart.series) {
        for (ChartData::Point& point : series.points)
            point.y = point.y == 0 ? low - step : std::isfinite(point.y) ? std::log10(point.y) : top + step;
    }
}

} // namespace

ChartData errorChart(const ValueDifference& difference, const Dims& sizes) {
    ChartData chart{Charts::tr("Difference by element"),
                    {{Series::Limit, Series::Good, Charts::tr("what rounding allows")},
                     {Series::Dots, Series::Good},
                     {Series::Crosses, Series::Bad, Charts::tr("more than rounding")}}};
    for (const ErrorSample& sample : difference.profile) {
        const auto x = static_cast<double>(sample.position);
        chart.series[sample.isBeyondRounding ? 2 : 1].points.push_back({x, sample.distance, sample.position});
        chart.series[0].points.push_back({x, sample.allowance, sample.position});
        chart.xTicks.emplace_back(x, toQt(indexText(unravel(sample.position, sizes))).remove(u' '));
    }
    // Next to 0 rounding allows next to nothing, which would stretch the scale over dozens of powers of ten.
    double floor = 0;
    for (const ChartData::Point& limit : chart.series[0].points)
        floor = std::isfinite(limit.y) ? std::max(floor, limit.y * 1e-3) : floor;
    for (const Series& series : {chart.series[1], chart.series[2]}) {
        for (const ChartData::Point& point : series.points)
            floor = point.y > 0 ? std::min(floor, point.y / 2) : floor;
    }
    for (ChartData::Point& limit : chart.series[0].points)
        limit.y = std::max(limit.y, floor);
    makeLogarithmic(chart);
    return chart;
}

ChartData histogramChart(const std::vector<std::vector<double>>& sides, const QStringList& names) {
    ValueRange range;
    for (const std::vector<double>& values : sides)
        std::for_each(values.begin(), values.end(), [&](double value) {
            range.add(std::isfinite(value) ? std::clamp(value, -1e200, 1e200) : value);
        });
    ChartData chart{Charts::tr("Histogram")};
    if (!range.hasFinite())
        return chart;
    const int64_t bins = range.lowest == range.highest
                             ? 1
                             : std::clamp<int64_t>(std::lround(std::sqrt(sides[0].size()) * 2), 4, mostBins);
    chart.barWidth = bins == 1 ? 1 : (range.highest - range.lowest) / static_cast<double>(bins);
    const double start = bins == 1 ? range.lowest - 0.5 : range.lowest;
    for (size_t side = 0; side < sides.size(); ++side) {
        Series& series = chart.series.emplace_back(
            Series{side == 0 ? Series::Bars : Series::Outline, side == 0 ? Series::Accent : Series::Second,
                   sides.size() == 1 ? QString() : names[static_cast<qsizetype>(side)]});
        for (int64_t bin = 0; bin < bins; ++bin)
            series.points.push_back({start + (static_cast<double>(bin) + 0.5) * chart.barWidth, 0, -1});
        for (const double value : sides[side]) {
            if (const double bin = (value - start) / chart.barWidth; std::isfinite(value) && !std::isnan(bin))
                ++series.points[static_cast<size_t>(std::clamp(bin, 0.0, static_cast<double>(bins - 1)))].y;
        }
    }
    return chart;
}

ChartData gradientFlowChart(const Result& result) {
    ChartData chart{Charts::tr("Norm of the gradients from each backward step"),
                    {{Series::DottedLine, Series::Accent, result.isPair() ? toQt(result.title(0)) : QString()},
                     {Series::RingedLine, Series::Second, result.isPair() ? toQt(result.title(1)) : QString()},
                     {Series::Crosses, Series::Bad, Charts::tr("not finite")}}};
    for (int row = 0; row < std::ssize(result.comparison.rows); ++row) {
        const Step& step = result.stepOfRow(row);
        if (step.node.empty())
            continue;
        const auto x = static_cast<double>(chart.xTicks.size());
        chart.xTicks.emplace_back(
            x, toQt(step.node == "AccumulateGrad" ? step.op.substr(step.op.find(' ') + 1) : forwardOpOf(step)) +
                   Charts::tr("\nline %1").arg(step.span.line));
        for (int side = 0; side < std::ssize(result.runs); ++side) {
            const int own = result.stepAt(row, side);
            const std::optional<Scalar> norm = own < 0 ? std::nullopt : result.runs[side].steps[own].norm;
            if (norm)
                chart.series[side].points.push_back({x, norm->toDouble(), row});
            if (norm && !std::isfinite(norm->toDouble()))
                chart.series[2].points.push_back(chart.series[side].points.back());
        }
    }
    makeLogarithmic(chart);
    return chart;
}

ChartData layerErrorChart(const Result& result) {
    const Run& run = result.runs[0];
    ChartData chart{
        result.isPair()
            ? Charts::tr("Largest difference between the targets in each module, relative to its result")
            : Charts::tr("Largest difference from contiguous copies in each module, relative to its result"),
        {{Series::DottedLine, Series::Accent, Charts::tr("forward")},
         {Series::RingedLine, Series::Second, Charts::tr("backward")},
         {Series::Crosses, Series::Bad, Charts::tr("goes wrong")}}};
    std::set<std::pair<std::string, bool>> wrong;
    for (const Finding& finding : run.findings) {
        if (finding.severity == Severity::Error)
            wrong.emplace(finding.module, finding.kind == FindingKind::WrongGradient);
    }
    if (const int row = result.isPair() ? result.troubledRow() : -1; row >= 0)
        wrong = {{result.stepOfRow(row).module, result.stepOfRow(row).phase == Phase::Backward}};

    std::vector<LayerError> layers;
    if (result.isPair())
        layers = layerErrorsOf(result.comparison.rows, run, result.runs[1]);
    else if (run.audit)
        layers = run.audit->layers;
    std::map<std::string, double> places;
    for (const LayerError& layer : layers) {
        const auto [place, isNew] = places.try_emplace(layer.module, static_cast<double>(places.size()));
        if (isNew)
            chart.xTicks.emplace_back(place->second,
                                      layer.module.empty() ? Charts::tr("top level") : toQt(layer.module));
        const int row = result.rowOfStep(audit::stepOf(run, layer.module, layer.op, layer.isBackward), 0);
        const ChartData::Point point{place->second, layer.error >= record::errorOfNan ? HUGE_VAL : layer.error, row};
        chart.series[layer.isBackward ? 1 : 0].points.push_back(point);
        if (wrong.contains({layer.module, layer.isBackward}))
            chart.series[2].points.push_back(point);
    }
    std::ranges::sort(chart.series[1].points, {}, &ChartData::Point::x);
    makeLogarithmic(chart);
    return chart;
}

ChartData finiteDifferenceChart(const GradientCheck& check) {
    ChartData chart{{},
                    {{Series::Rings, Series::Second, Charts::tr("finite differences")},
                     {Series::Dots, Series::Accent, Charts::tr("backward")},
                     {Series::Crosses, Series::Bad, Charts::tr("backward, wrong")}}};
    for (int64_t i = 0; i < std::ssize(check.samples); ++i) {
        const GradientCheck::Sample& sample = check.samples[i];
        const auto x = static_cast<double>(i);
        chart.series[0].points.push_back({x, sample.numeric, i});
        chart.series[sample.isWrong ? 2 : 1].points.push_back(
            {x, std::isfinite(sample.analytic) ? sample.analytic : sample.numeric, i});
        chart.xTicks.emplace_back(x, toQt(indexText(sample.index)).remove(u' '));
    }
    return chart;
}

} // namespace stridescope::panels
