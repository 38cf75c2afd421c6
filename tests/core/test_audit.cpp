#include "core/checks/audit/audit.h"
#include "core/checks/inspect/verdict.h"
#include "core/targets/programs.h"
#include "tests/support/engine.h"
#include "tests/support/suite.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <fmt/core.h>

using namespace stridescope;
using namespace stridescope::record;
using namespace stridescope::test;

/// Audits on the engine. Those on PyTorch are in tests/python/test_model_checks.py.
class AuditTest : public QObject {
    Q_OBJECT

    /// Its Function gets the halves of a chunk, and a gradient with padded rows. It reads what is not made contiguous
    /// as if it were.
    static std::string gatedModel(std::string_view forward, std::string_view backward) {
        return fmt::format(R"(import torch
from torch import nn
def flat(t):
    return t.as_strided(t.shape, (t.size(1), 1))
class Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx, a, b):
        print("forward")
        ctx.save_for_backward(a, b)
        return flat(a{}) * b
    @staticmethod
    def backward(ctx, g):
        a, b = ctx.saved_tensors
        return flat(g{}) * b, g * a
class Gate(nn.Module):
    def forward(self, t):
        return torch.cat([Product.apply(*t.chunk(2, -1)), t], 1)[:, :4].t()
net = nn.Sequential(nn.Linear(4, 8), nn.Dropout(0.2), nn.Sequential(Gate()), nn.Linear(3, 2))
x = torch.rand(3, 4)
(net(x) ** 2).sum().backward()
z = torch.rand(2)
)",
                           forward, backward);
    }

    static Run audited(const std::string& script) {
        return audit::judged(runRequest({.script = script, .audits = true}), Target());
    }

    static std::vector<std::string> wrongPlacesIn(const Run& run) {
        std::vector<std::string> places;
        for (const audit::WrongCall& wrong : audit::wrongCallsOf(run, Target()))
            places.push_back(fmt::format("{} {} {}", kindName(wrong.finding.kind), wrong.call.module, wrong.call.op));
        return places;
    }

private slots:
    void aMisreadOperandIsBlamedOnItsOwnCall() {
        QCOMPARE(wrongPlacesIn(audited(gatedModel("", ".contiguous()"))),
                 std::vector<std::string>{"wrong-value 2.0 Product"});
    }

    void aMisreadGradientIsFoundInBackward() {
        QCOMPARE(wrongPlacesIn(audited(gatedModel(".contiguous()", ""))),
                 std::vector<std::string>{"wrong-gradient 2.0 Product"});
    }

    void aCorrectModelIsCleanAndComputesWhatItWouldHave() {
        const std::string script = gatedModel(".contiguous()", ".contiguous()");
        const Run run = audited(script);
        const Run plain = runScript(script);
        QCOMPARE(inspect::conclusionOf(run, script).verdict, inspect::Verdict::Clean);
        QVERIFY(run.audit->repeatedCalls >= 4);
        SS_COMPARE_TEXT(run.output, plain.output);
        QCOMPARE(run.tensor("z")->values, plain.tensor("z")->values);
        QCOMPARE(run.tensor("net.0.weight")->grad->values, plain.tensor("net.0.weight")->grad->values);
    }

    void roundingInRandomLayoutsIsNoFault() {
        constexpr std::array layers{
            "t @ t.t()", "t.softmax(0)",     "t.sum(1)",         "t.cumsum(0)", "F.layer_norm(t, t.shape[1:])",
            "t.var(0)",  "t.sort(0).values", "t.clone().mul_(t)"};
        constexpr std::array views{"t()", "flip(0)[::2]", "t()[1:, ::3]", "narrow(0, 3, 1).expand(50, -1)"};
        std::mt19937 random(21);
        for (int round = 0; round < 40; ++round) {
            const std::string script = fmt::format("x = (torch.randn(70, 90) * 100).to(torch.{}).requires_grad_()\nt = "
                                                   "x.{}\n({}).float().sin().sum().backward()",
                                                   round % 2 == 0 ? "float32" : "bfloat16",
                                                   views[random() % views.size()], layers[random() % layers.size()]);
            const Run run = audited(script);
            QVERIFY2(inspect::conclusionOf(run, script).verdict == inspect::Verdict::Clean, script.c_str());
            QVERIFY2(run.audit->repeatedCalls > 0, script.c_str());
        }
    }

    void aScriptWithNoCallIsInconclusive() {
        QCOMPARE(inspect::conclusionOf(audited("x = 1"), "").verdict, inspect::Verdict::Inconclusive);
    }

    void theReproducerMakesOnlyThatCall() {
        const Finished finished = execute(QString::fromStdString(targets::mainProgram()), {"audit", "-", "--json"},
                                          QByteArray::fromStdString(gatedModel("", ".contiguous()")));
        QCOMPARE(finished.status, 1);
        const std::string reproducer =
            QJsonDocument::fromJson(finished.output)["findings"][0]["reproducer"].toString().toStdString();
        QVERIFY2(reproducer.find("Linear") == std::string::npos, reproducer.c_str());
        SS_COMPARE_TEXT(runScript(reproducer).failure.value_or(Failure()).type, "AssertionError");
    }
};

SS_SUITE(AuditTest, "audit");

#include "test_audit.moc"
