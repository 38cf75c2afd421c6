#include "tests/support/processes.h"
#include "tests/support/suite.h"
#include "tests/support/window_driver.h"
#include "views/common/theme.h"

#include <QAbstractButton>
#include <QDir>
#include <QLineEdit>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <QTest>
#include <QTreeWidget>

using namespace stridescope;
using namespace stridescope::panels;
using namespace stridescope::test;

// Makes the manual's pictures, in the folder that it is given.
int main(int argc, char** argv) {
    const IsolatedApplication application(argc, argv);
    const QDir folder(QApplication::arguments().value(1, "."));
    folder.mkpath(".");
    const auto picture = [&](const char* name, bool isDark, const std::function<bool(const WindowDriver&)>& arrange) {
        applyTheme(isDark);
        const WindowDriver user({1440, 860});
        if (!arrange(user))
            qFatal("the window did not do what %s needs", name);
        QTest::qWait(300); // for values that fill in afterwards
        if (!user.window->grab().save(folder.filePath(name)))
            qFatal("cannot write %s", qPrintable(folder.filePath(name)));
    };
    picture("two-sides.png", false, [](const WindowDriver& user) {
        const bool isOpen = user.trigger("example.gradient-read-as-dense");
        user.pointAtElement({1, 2});
        return isOpen;
    });
    picture("memory-order.png", false, [](const WindowDriver& user) {
        return user.trigger("file.new") &&
               user.paste("import torch\nB, T, nh, hs = 8, 1024, 12, 64\nC = nh * hs\nx = torch.zeros(B, T, C)\n"
                          "q = x.view(B, T, nh, hs).transpose(1, 2)\ny = q.contiguous()\n"
                          "back = y.transpose(1, 2)\nout = back.view(B, T, C)\n");
    });
    picture("builder.png", false, [](const WindowDriver& user) {
        const bool isBuilt = user.trigger("file.new") && user.click("addTensor") && user.click("preset.overlapping") &&
                             user.click("addTensor") && user.click("addOp") && user.click("opAdd") &&
                             user.click("addBackward") && user.clickItem(user.find<QWidget>("layoutTensor"), "x") &&
                             user.click("ruler");
        user.pointAtCell(3);
        return isBuilt;
    });
    picture("sweep.png", false, [](const WindowDriver& user) {
        return user.trigger("example.gradient-read-as-dense") && user.trigger("run.sweep") &&
               QTest::qWaitFor([&] { return user.label("sweepSummary").contains("finding"); }, 60'000);
    });
    picture("kernel.png", false, [](const WindowDriver& user) {
        const bool hasRun = user.trigger("example.dense-gradient") && user.click("kernelsYes") && user.settles() &&
                            user.clickTab("Launch") && user.clickTab("square.cu");
        user.pointAtElement({1, 2});
        return hasRun;
    });
    const QTemporaryDir example;
    picture("debugger.png", false, [&](const WindowDriver& user) {
        QFile page(sourcePath("docs/debugger.md"));
        if (!page.open(QFile::ReadOnly))
            return false;
        const QRegularExpression fence("```\\w+ file=(\\S+)\\n(.*?)```",
                                       QRegularExpression::DotMatchesEverythingOption);
        for (const QRegularExpressionMatch& block : fence.globalMatch(QString::fromUtf8(page.readAll())))
            writeFile(example.filePath(block.captured(1)), block.captured(2).toUtf8());
        user.window->open(example.filePath("rowsum.py"));
        return user.settles() && user.click("kernelsYes") &&
               QTest::qWaitFor([&] { return user.label("verdict").contains("padding"); }, 60'000) &&
               user.click("debugTrouble") &&
               QTest::qWaitFor(
                   [&] {
                       return user.label("stopText").contains("should read") &&
                              user.find<QTreeWidget>("originTree").topLevelItemCount() > 0;
                   },
                   60'000);
    });
    picture("lesson.png", false, [](const WindowDriver& user) {
        user.window->open(":/lessons/02-transpose.md");
        const bool isOpen = user.settles();
        user.find<QLineEdit>("answer", "exercise1").setText("2, 1");
        user.find<QAbstractButton>("check", "exercise1").click();
        // The first wrong answer gets only a hint.
        if (!QTest::qWaitFor([&] { return user.label("feedback", "exercise1").contains("Hint"); }))
            return false;
        user.find<QAbstractButton>("check", "exercise1").click();
        return isOpen && QTest::qWaitFor([&] { return user.label("misread").contains("Your answer"); });
    });
    picture("replay.png", false, [](const WindowDriver& user) { return user.trigger("example.overlapping-gemm"); });
    picture("nan.png", true, [](const WindowDriver& user) {
        return user.trigger("example.nan-in-backward") && user.click("showTrouble") &&
               user.clickTab("Autograd graph") && user.clickTab("Gradient flow");
    });
    return 0;
}
