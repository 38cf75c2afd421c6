#pragma once

#include "core/checks/compare/result.h"
#include "core/checks/gradcheck/gradcheck.h"

#include <QStringList>

/// What each chart shows, apart from how it is drawn.
namespace stridescope::panels {

struct ChartData {
    struct Point {
        double x;
        double y;
        int64_t id; ///< What choosing it selects.
    };

    struct Series {
        enum Style { Dots, Rings, Crosses, DottedLine, RingedLine, Limit, Bars, Outline };
        enum Tone { Accent, Second, Good, Bad };

        Style style;
        Tone tone;
        QString name;
        std::vector<Point> points;
    };

    using Ticks = std::vector<std::pair<double, QString>>;

    QString title;
    std::vector<Series> series;
    Ticks xTicks; ///< Numbers are chosen if there are none. Those that would collide are left out.
    Ticks yTicks;
    double barWidth = 1;
    QString subject; ///< What it is of, for a copied or saved picture.
};

/// The distance between the sides along the elements, whose ids are their row-major positions, and what rounding
/// allows.
ChartData errorChart(const compare::ValueDifference& difference, const Dims& sizes);
/// Of the finite values of one side or two. `names` has one for each.
ChartData histogramChart(const std::vector<std::vector<double>>& sides, const QStringList& names);
/// The norm of what each backward node gives, whose id is its row of the trace.
ChartData gradientFlowChart(const compare::Result& result);
/// The worst step of each module, forward and then backward, of an audit or between two sides. Ids are rows of the
/// trace.
ChartData layerErrorChart(const compare::Result& result);
/// Ids are positions in `check.samples`.
ChartData finiteDifferenceChart(const gradcheck::GradientCheck& check);

} // namespace stridescope::panels
