#include "tests/support/engine.h"
#include "tests/support/suite.h"
#include "views/heat_map/heat_grid.h"
#include "views/script/highlighter.h"
#include "views/trace/trace_model.h"

#include <QAbstractItemModelTester>
#include <QTextBlock>
#include <QTextDocument>
#include <QWidget>

using namespace stridescope;
using namespace stridescope::test;

class ModelsTest : public QObject {
    Q_OBJECT

private slots:
    void theTraceNestsStepsAndHidesTheirPartsOnRequest() {
        const Request request{"x = torch.ones(2, 2, requires_grad=True)\ntorch.einsum('ab,bc', x, x).sum().backward()"};
        const auto result = std::make_shared<Result>(Result{request, runRequest(request)});
        TraceModel model;
        const QAbstractItemModelTester tester(&model, QAbstractItemModelTester::FailureReportingMode::QtTest);
        model.setResult(result, false);
        QCOMPARE(model.rowCount(), 4);
        const QModelIndex einsum = model.index(1, 0);
        QCOMPARE(model.rowCount(einsum), 1);
        QVERIFY(model.index(0, 0, einsum).data().toString().startsWith("gemm N N m=2 n=2 k=2"));
        model.setResult(result, true);
        QVERIFY(model.rowCount(model.index(1, 0)) > 1);
        model.setResult(nullptr, true);
        QCOMPARE(model.rowCount(), 0);
    }

    void aHeatGridPutsMatricesSideBySide() {
        const Run run =
            runScript("x = torch.arange(12.).view(2, 2, 3).transpose(1, 2)\nscalar = torch.tensor(torch.nan)");
        const HeatGrid grid(*run.tensor("x"), 0);
        QVERIFY(grid.rows() == 3 && grid.columns() == 5 && !grid.value(0, 2));
        QCOMPARE(grid.value(2, 3), 8);
        QCOMPARE(grid.indexAt(2, 3), (Dims{1, 2, 0}));
        QCOMPARE(HeatGrid(*run.tensor("scalar"), 0).summary().nans, 1);
    }

    void theHighlighterFollowsAStringOverLines() {
        const QWidget editor;
        QTextDocument document("é = '''a\nif b'''; pass # c");
        Highlighter highlighter(&document, &editor);
        highlighter.rehighlight();
        QList<std::pair<int, int>> ranges;
        for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
            for (const QTextLayout::FormatRange& range : block.layout()->formats())
                ranges.append({range.start, range.length});
        }
        QCOMPARE(ranges, (QList<std::pair<int, int>>{{4, 4}, {0, 7}, {9, 4}, {14, 3}}));
    }
};

SS_SUITE(ModelsTest, "models");
#include "test_models.moc"
