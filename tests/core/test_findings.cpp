#include "tests/support/engine.h"
#include "tests/support/suite.h"

using namespace stridescope;
using namespace stridescope::record;
using namespace stridescope::test;

class FindingsTest : public QObject {
    Q_OBJECT

private slots:
    void areMadeWhenDueAndOnlyThen_data() {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<QString>("lines");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* kind, const char* lines, const char* expected) {
            QTest::addRow("%s: %s", kind, lines) << kind << lines << expected;
        };
        row("overlap", "v = x.view(-1).unfold(0, 2, 1)\nv.add_(1)",
            "3: add_ writes v[0, 1] and v[1, 0], which are both cell 1");
        row("overlap", "x[:, 1:] = x[:, :-1]",
            "2: copy_ writes output[0, 0] to cell 1 and also reads that cell as input[0, 1]");
        row("overlap", "x += x[0].expand(3, 3)", "and also reads that cell");
        row("overlap", "torch.mm(x, torch.eye(3), out=x)", "mm writes x[0, 0]");
        row("overlap", "x[0].expand(3, 3).triu_()", "triu_ writes");
        row("overlap", "a = np.zeros(4)\ntorch.from_numpy(a[1:]).copy_(torch.from_numpy(a[:-1]))",
            "and also reads that cell");
        row("overlap",
            "x *= x\nx[:, 0] += x[:, 1]\nx[0].expand(2, 3).zero_()\nx.addmm_(x.clone(), x.clone())\nx[:] = x", "");
        row("nan", "y = x.log()\nz = y * 0\nz + 1",
            "2: log makes the first infinity, at element [0, 0] of its result (3, 3)\n3: mul makes the first NaN");
        row("nan", "x.requires_grad_()\ny = (x * x).sqrt()\ny.sum().backward()",
            "3: the backward of mul makes the first NaN, at element [0, 0] of a gradient");
        row("nan",
            "x.masked_fill(x > 6, -torch.inf).softmax(1)\ntorch.full((1,), torch.nan) + "
            "1\nx.requires_grad_().norm(dim=1).sum().backward()",
            "");
        row("nan", "w = torch.full((3,), torch.nan)\n(x.requires_grad_() * w).sum().backward()", "");
        row("nan", "(x.requires_grad_() * torch.nan).sum().backward()", "");
        row("nan", "w = torch.full((3,), torch.inf)\n(x.add(1).requires_grad_() * w).sum().backward()", "");
        row("copy", "x.t().reshape(-1)",
            "2: (3, 3) is copied (36 bytes), because a tensor with strides (1, 3) cannot be viewed with sizes (9,)");
        row("copy",
            "x[:, 0].reshape(1, 3)\nx.t().contiguous()\nF.conv1d(x[:, None], torch.ones(2, 1, 2, "
            "requires_grad=True)).exp().sum().backward()",
            "");
        row("uninitialized-read", "e = torch.empty(2, 3)\ne[0] = 1\ne[0].sum()\ne.mean()",
            "5: mean reads element [1, 0] of e (2, 3)");
        row("uninitialized-read",
            "e = torch.empty(3, 3)\ntorch.addmm(e, x, x, beta=0)\ne[:2] = 1\ne[2].normal_()\ne.sum()\nF.pad(x, (1, "
            "1)).sum()",
            "");
        row("uninitialized-read", "e = torch.empty(3)\ne[[0, 2]] = 1\ne[0] + 1\ne[1] + 1", "5: add reads element [()]");
        row("device", "x.cuda().cpu().cuda()", "2: tensors on cuda are computed on the CPU");
        row("limit", "for i in range(100001): x.t()", "the limit on a trace");
    }
    void areMadeWhenDueAndOnlyThen() {
        QFETCH(QString, kind);
        QFETCH(QString, lines);
        QFETCH(QString, expected);
        const Run run = runScript("x = torch.arange(9.).view(3, 3).clone()\n" + lines.toStdString());
        QVERIFY2(!run.failure, run.failure ? run.failure->message.c_str() : "");
        if (expected.isEmpty())
            SS_COMPARE_TEXT(findingsOf(run, kind.toStdString()), "");
        else
            SS_CONTAINS(findingsOf(run, kind.toStdString()), expected.toStdString());
    }

    void overlapIsFoundExactlyWhenTheOrderMatters() {
        std::mt19937 random(7);
        for (int trial = 0; trial < 600; ++trial) {
            const Layout target = randomLayout(random, 1);
            Layout source{target.sizes, target.strides, static_cast<int64_t>(random() % 40)};
            for (int64_t& stride : source.strides)
                stride = random() % 2 == 0 ? stride : static_cast<int64_t>(random() % 9);
            bool matters = false;
            for (int64_t i = 0; i < target.numel() * target.numel(); ++i) {
                const Dims a = unravel(i / target.numel(), target.sizes);
                const Dims b = unravel(i % target.numel(), target.sizes);
                matters |= a != b && (target.cellOf(a) == target.cellOf(b) || target.cellOf(a) == source.cellOf(b));
            }
            const auto view = [](const Layout& layout) {
                return fmt::format("s.as_strided({}, {}, {})", tupleText(layout.sizes), tupleText(layout.strides),
                                   layout.offset);
            };
            const std::string script = fmt::format("s = torch.zeros(200)\n{}.add_({})", view(target), view(source));
            // PyTorch itself refuses some of these.
            if (const Run run = runScript(script); !run.failure)
                QVERIFY2(findingsOf(run, "overlap").empty() != matters, script.c_str());
        }
    }
};

SS_SUITE(FindingsTest, "findings");
#include "test_findings.moc"
