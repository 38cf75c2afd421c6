#include "core/checks/origin/elements.h"
#include "core/checks/origin/link_text.h"
#include "tests/support/engine.h"
#include "tests/support/processes.h"
#include "tests/support/replays.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>
#include <fmt/core.h>

using namespace stridescope;
using namespace stridescope::origin;
using namespace stridescope::record;
using namespace stridescope::test;

/// Origins through the engine's own ops. Those through kernels are in the suite `debugger`.
class OriginTest : public QObject {
    Q_OBJECT

    /// Each maps a 4 by 6 tensor `t` to another.
    static constexpr std::array layers{
        "t.t().contiguous().t()",
        "t.flip(0) * t",
        "t @ torch.rand(6, 6, dtype=t.dtype)",
        "t.softmax(1)",
        "t.log_softmax(0)",
        "t.cumsum(1)",
        "t[torch.tensor([3, 0, 0, 2])]",
        "t.gather(1, torch.randint(0, 6, (4, 6)))",
        "torch.zeros_like(t).scatter_add(1, torch.randint(0, 6, (4, 6)), t)",
        "t.index_copy(0, torch.tensor([1]), t[2:3] * 2)",
        "torch.where(torch.rand(4, 6) > 0.5, t, t.roll(1, 1))",
        "t - t.mean(0, keepdim=True)",
        "t * t.amax(1, keepdim=True)",
        "torch.cat([t[:, 3:], t[:, :3].exp()], 1)",
        "t.view(2, 2, 6).transpose(0, 1).reshape(4, 6)",
        "F.layer_norm(t, (6,))",
        "F.conv1d(t[None], torch.rand(4, 4, 3, dtype=t.dtype), padding=1)[0]",
        "F.max_pool1d(F.pad(t, (1, 1)), 3, 1)",
        "t.sort(1).values",
        "t.unfold(1, 2, 1).sum(2).repeat(1, 2)[:, :6]",
        "torch.einsum('ij,kj->ik', t, t).repeat(1, 2)[:, :6]",
        "F.scaled_dot_product_attention(t[None], t[None], t[None], is_causal=True)[0]",
        "t.masked_fill(torch.rand(4, 6) > 0.5, 0.).tanh()",
        "t[:1].expand(4, 6) + t",
    };

    /// `changed[i]` has the elements of `y` that a nudge of element i of `x` moves.
    static std::string scriptFor(const std::vector<const char*>& chosen, bool isBackward) {
        std::string body;
        for (const char* layer : chosen)
            body += fmt::format("    t = ({}).contiguous()\n", layer);
        return fmt::format(
            "import torch\nimport torch.nn.functional as F\n"
            "def f(given):\n    torch.manual_seed(1)\n    t = leaf = given.clone().requires_grad_()\n{}"
            "    return {}\n"
            "x = torch.rand(4, 6, dtype=torch.float64)\ny = f(x)\n",
            body, isBackward ? "torch.autograd.grad((t * t * torch.rand(4, 6)).sum(), leaf)[0]" : "t.detach()");
    }

    /// How many elements of `x` are listed in all, and how many matter. The second is -1 if one is missing.
    static std::pair<int, int> listedAndNeeded(const std::string& script) {
        const Run nudged = runScript(
            script + "changed = torch.stack([f(x + 1e-6 * step.view(4, 6)) != y for step in torch.eye(24)])\n");
        if (nudged.failure)
            throw std::runtime_error(nudged.failure->message);
        const Values& changed = *nudged.tensor("changed")->values;
        Replayed replayed({.script = script}, "cpu");
        std::pair<int, int> counts;
        for (int64_t output = 0; output < 24; ++output) {
            const std::set<int64_t> listed =
                Replayed::listedIn(replayed.originOf("y" + indexText(unravel(output, {4, 6}))), "x");
            counts.first += static_cast<int>(listed.size());
            for (int64_t input = 0; input < 24; ++input) {
                const bool matters = changed[input * 24 + output].toBool();
                if (matters && !listed.contains(input))
                    return {counts.first, -1};
                counts.second += matters ? 1 : 0;
            }
        }
        return counts;
    }

    static std::string textOf(const std::string& script, const std::string& element) {
        return chainText(Replayed({.script = "import torch\n" + script}).originOf(element));
    }

private slots:
    void anElementAltersAnOutputOnlyIfItIsListed() {
        std::mt19937 random(20);
        for (size_t i = 0; i < 2 * layers.size(); ++i) {
            const std::string script = scriptFor({layers[i / 2], layers[random() % layers.size()]}, i % 2 == 1);
            QVERIFY2(listedAndNeeded(script).second >= 0, script.c_str());
        }
    }

    void onlyWhatWasReadIsListed() {
        for (const size_t layer : {0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 13, 14, 19, 22, 23}) {
            const auto [listed, needed] = listedAndNeeded(scriptFor({layers[layer]}, false));
            QVERIFY2(listed == needed, fmt::format("{}: {} listed, {} needed", layers[layer], listed, needed).c_str());
        }
    }

    void elementsAreFoundInAnyLayout() {
        std::mt19937 random(5);
        for (int round = 0; round < 2000; ++round) {
            const Layout layout = randomLayout(random, 1);
            const auto begin = static_cast<int64_t>(random() % 20);
            const RangeSet cells = RangeSet(begin, begin + static_cast<int64_t>(random() % 9)) |
                                   RangeSet(25, 25 + static_cast<int64_t>(random() % 30));
            RangeSet::Builder expected;
            for (int64_t position = 0; position < layout.numel(); ++position) {
                if (cells.contains(layout.cellOf(unravel(position, layout.sizes))))
                    expected.add(position, position + 1);
            }
            QVERIFY2(Elements(layout, cells).positions() == std::move(expected).finish(), layoutText(layout).c_str());
        }
    }

    void aGradientNamesTheElementsThatFedIt() {
        const std::string text =
            textOf("x = torch.rand(1000, 300)\nw = torch.rand(300, 7, requires_grad=True)\n(x @ w).sum().backward()\n",
                   "w.grad[5, -1]");
        SS_CONTAINS(text, "w.grad[5, 6] = ");
        SS_CONTAINS(text, "mm backward at script line 4");
        SS_CONTAINS(text, "x[:, 5]");
    }

    void unwrittenCellsAndNansStandOut() {
        SS_CONTAINS(textOf("x = torch.empty(3)\nx[0] = 1\ny = x.sum()\n", "y"), "✕ └ x[1] … x[2]");
        const std::string text = textOf("x = torch.tensor([1., -1.])\nr = x.sqrt()\ny = r.sum()\n", "y");
        SS_CONTAINS(text, "sqrt at script line 3: with a NaN");
        QVERIFY(text.find("✕   └ x[") == std::string::npos);
    }

    void theLastWriteCounts() {
        const std::string script = "a = torch.ones(4)\nb = torch.rand(4)\ny = a * 2\ny[1:3] = b[2:]\n";
        SS_CONTAINS(textOf(script, "y[1]"), "└ b[2] = ");
        SS_CONTAINS(textOf(script, "y[3]"), "└ a[3] = 1");
    }

    void whatIsNotFollowedIsSaid() {
        SS_CONTAINS(textOf("p = torch.rand(3)\ny = torch.bernoulli(p)\n", "y[0]"), "cannot see inside it");
        SS_CONTAINS(textOf("x = torch.rand(3)\ns = x.max().item()\ny = x / s\n", "y[0]"),
                    "Line 3 takes a Python number");
    }

    void theCommandPrintsAChainAndRefusesOtherElements() {
        const QTemporaryDir folder;
        const QString script =
            writeFile(folder.filePath("s.py"), "import torch\nx = torch.arange(6.).view(2, 3)\ny = x.t().sum(1)\n");
        const QString program = QCoreApplication::applicationDirPath() + "/stridescope";
        const QJsonObject document =
            QJsonDocument::fromJson(execute(program, {"origin", script, "y[2]", "--json"}).output).object();
        QCOMPARE(document["format"].toInt(), 1);
        const QJsonArray chain = document["chain"].toArray();
        QCOMPARE(chain.size(), 2);
        QCOMPARE(chain[0]["value"].toDouble(), 7);
        QCOMPARE(chain[0]["from"].toArray(), QJsonArray{1});
        QCOMPARE(chain[1]["kind"].toString(), "input");
        QCOMPARE(chain[1]["range"].toArray(), (QJsonArray{QJsonArray{0, 2}, QJsonArray{1, 2}}));
        for (const auto& [element, cause] : {std::pair{"y[3]", "is outside y"},
                                             {"y[1, 1]", "has 1 index"},
                                             {"z[0]", "no tensor called z"},
                                             {"y[:]", "whole numbers"}}) {
            const Finished refused = execute(program, {"origin", script, element});
            QCOMPARE(refused.status, 2);
            SS_CONTAINS(refused.errors.toStdString(), cause);
        }
    }
};

SS_SUITE(OriginTest, "origin");

#include "test_origin.moc"
