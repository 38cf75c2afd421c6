#include "app/gui/lessons.h"
#include "core/targets/programs.h"
#include "tests/support/processes.h"
#include "tests/support/suite.h"
#include "tests/support/window_driver.h"
#include "views/layout/layout_canvas.h"
#include "views/script/script_editor.h"

#include <QAbstractButton>
#include <QDockWidget>
#include <QLineEdit>
#include <QMenuBar>
#include <QScrollArea>
#include <QTextBrowser>

using namespace stridescope;
using namespace stridescope::targets;
using namespace stridescope::test;

class LearningTest : public QObject {
    Q_OBJECT

    static bool press(const WindowDriver& user, const char* card, const char* button) {
        user.find<QScrollArea>("lessonPage").ensureWidgetVisible(&user.find<QWidget>(button, card));
        return user.click(button, card) &&
               QTest::qWaitFor([&] { return user.label("feedback", card) != "Checking…"; }, 60'000) && user.settles();
    }
    static bool answer(const WindowDriver& user, const char* card, const QString& text) {
        user.find<QLineEdit>("answer", card).setText(text);
        return press(user, card, "check");
    }

private slots:
    void aStudentWorksThroughALessonAndComesBack() {
        {
            const WindowDriver user;
            QVERIFY(user.click("start.learn.resume") && user.isInFront("lessonPage") && !user.isInFront("builder"));
            SS_COMPARE_TEXT(user.window->focus().tensorName(), "x");
            QVERIFY(user.typeLine("x = x.t()"));         // which the next script replaces with no question
            QVERIFY(answer(user, "exercise1", "seven")); // which is no wrong answer
            QVERIFY(answer(user, "exercise1", "7"));
            QVERIFY(user.label("feedback", "exercise1").startsWith("✕ Not yet. Hint: Go down two whole rows"));
            QVERIFY(!user.window->focus().annotation());
            QVERIFY(answer(user, "exercise1", "7"));
            QVERIFY(user.label("feedback", "exercise1").contains("Cell 7 holds wide[1, 2]"));
            QVERIFY(user.label("misread").contains("2·5 + 1·1 = cell 11") &&
                    user.window->focus().annotation()->wrongCells == Dims{7});
            QVERIFY(user.trigger("edit.undo") && user.editor().toPlainText().contains("x.t()") &&
                    !user.window->focus().annotation());
            QVERIFY(answer(user, "exercise1", "2*5 + 1") && answer(user, "exercise2", "3*4, 4, 1"));
            QVERIFY(press(user, "exercise3", "check") &&
                    user.label("feedback", "exercise3").contains("Start the exercise first"));
            QVERIFY(press(user, "exercise3", "start") && press(user, "exercise3", "check") &&
                    user.label("misread").contains("the picture has (4, 3)"));
            QVERIFY(user.find<QWidget>("wantedPicture").isVisible() && user.typeLine("x = x.view(4, 3)") &&
                    press(user, "exercise3", "check"));
            QCOMPARE(user.label("lessonProgress"), "3 of 3 solved");
            QVERIFY(user.click("closeLesson"));
            QTRY_VERIFY(user.isInFront("tracePanel"));
            QVERIFY(!user.isInFront("lessonPage"));
        }
        const WindowDriver user;
        QVERIFY(user.trigger("learn.resume") && user.editor().toPlainText().contains("y = x.t()"));
        QCOMPARE(user.label("lessonProgress"), "0 of 3 solved");
    }

    void aCaseEndsWithItsGuardOn() {
        const WindowDriver user;
        user.window->open(":/lessons/19-case-overlapping-gemm.md");
        QVERIFY(user.settles() && user.label("verdict").contains("ldb"));
        QVERIFY(answer(user, "exercise1", "lda"));
        QVERIFY(user.label("feedback", "exercise1").contains("Hint"));
        QVERIFY(answer(user, "exercise1", "lda") &&
                user.label("feedback", "exercise1").contains("lda is 2, and that is allowed"));
        QVERIFY(answer(user, "exercise1", "ldb") && press(user, "exercise2", "check"));
        QVERIFY(user.label("feedback", "exercise2").contains("still fails") && user.trigger("left.overlapping-gemm") &&
                press(user, "exercise2", "check"));
        QCOMPARE(user.label("lessonProgress"), "2 of 2 solved");
    }

    void lessonOneStaysSolvedAfterItsRewording() {
        const std::vector<const teach::Exercise*> exercises = gui::builtInLessons()[0].lesson.exercises();
        const teach::Exercise released{.question = "What are the strides of `x`?",
                                       .script = {.text = "import torch\nx = torch.zeros(2, 3, 4)\n"}};
        SS_COMPARE_TEXT(exercises.at(1)->key(), released.key());
    }

    void anOpenLessonFollowsItsFile() {
        const QTemporaryDir folder;
        const auto write = [&](const QByteArray& rest) {
            return writeFile(folder.filePath("own.md"), "<!-- stridescope lesson 1 -->\n# Mine\n\n" + rest);
        };
        const WindowDriver user;
        user.window->open(write("```python\nx = torch.ones(2)\n```\n"));
        QVERIFY(user.settles());
        write("```exercise strides\nask: What?\n```\n");
        QTRY_VERIFY(user.label("lessonProblem").contains("line 4"));
        QVERIFY(user.isInFront("script1"));
        write("Words.\n\n```python\nx = torch.ones(5)\n```\n\n```python\ny = 1\n```\n");
        QTRY_VERIFY(user.editor().toPlainText().contains("ones(5)"));
        QTRY_VERIFY(user.isInFront("script2"));
        QVERIFY(user.label("lessonProblem").isEmpty());
    }

    void theNextLessonStartsClean() {
        const WindowDriver user;
        user.window->open(":/lessons/05-reshape.md");
        QVERIFY(user.settles() && user.click("showElements") && user.click("ruler") && user.clickTab("Autograd graph"));
        user.find<QLineEdit>("viewSizes").setText("2, 6");
        user.window->open(":/lessons/01-storage.md");
        QVERIFY(user.settles() && user.isInFront("layoutCanvas") && !user.find<QAbstractButton>("ruler").isChecked());
        QVERIFY(user.find<QLineEdit>("viewSizes").text().isEmpty());
        SS_COMPARE_TEXT(user.window->focus().tensorName(), "x");
        QVERIFY(user.typeLine("del x") && user.typeLine("x = storage[1:]"));
        SS_COMPARE_TEXT(user.window->focus().tensorName(), "x");
    }

    void steppingMovesTheIndicesOverAStillStorage() {
        const WindowDriver user;
        QVERIFY(user.trigger("file.new") && user.paste("x = torch.arange(12.)\ny = x.view(3, 4).t()[1:]"));
        QVERIFY(user.trigger("run.stepOn") && user.trigger("run.stepOn"));
        QTRY_VERIFY(!user.canvas().isMoving());
        const auto placeOfCell = [&] {
            return user.canvas().mapToGlobal(user.canvas().areaOf(user.canvas().frame().cellBox(5)).center()).toPoint();
        };
        const QPoint place = placeOfCell();
        user.find<QAction>("run.stepOn").trigger();
        QApplication::processEvents();
        QVERIFY(user.canvas().isMoving());
        const QImage early = user.canvas().grab().toImage();
        QTRY_VERIFY(!user.canvas().isMoving());
        QVERIFY(user.canvas().grab().toImage() != early);
        QCOMPARE(placeOfCell(), place);
    }

    void aSentenceMarksItsCells() {
        const WindowDriver user;
        QVERIFY(user.trigger("file.new") && user.paste("x = torch.ones(3, 6)[:, :4]") && user.clickTab("Explain"));
        auto& list = user.find<QTextBrowser>("explanations");
        user.find<QLineEdit>("viewSizes").setText("2, 6");
        QTRY_VERIFY(list.toPlainText().startsWith("view(2, 6) fails"));
        emit list.anchorClicked(QUrl("#0"));
        QCOMPARE(user.window->focus().annotation()->cells, (Dims{3, 6}));
    }

    void presentingLeavesTheScriptAndTheLayoutInLargeType() {
        const WindowDriver user;
        user.window->open(":/lessons/02-transpose.md");
        const auto shown = [&] {
            QStringList names;
            for (const QDockWidget* dock : user.window->findChildren<QDockWidget*>())
                names += dock->visibleRegion().isEmpty() ? QStringList() : QStringList{dock->objectName()};
            names.sort();
            return names;
        };
        QVERIFY(user.settles());
        const QStringList before = shown();
        const int height = user.canvas().fontMetrics().height();
        const int top = user.canvas().mapTo(user.window.get(), QPoint()).y();
        QVERIFY(user.trigger("learn.present") && user.trigger("learn.nextScript") &&
                user.editor().toPlainText().contains("permute"));
        QCOMPARE(shown(), (QStringList{"dock.layout", "dock.script"}));
        QVERIFY(user.canvas().fontMetrics().height() > height * 3 / 2 &&
                user.editor().fontMetrics().height() > height * 3 / 2);
        QVERIFY(user.window->isFullScreen());
        QVERIFY(user.trigger("learn.presentLesson"));
        QCOMPARE(shown(), (QStringList{"dock.layout", "dock.lesson", "dock.script"}));
        QVERIFY(user.trigger("learn.present") && user.canvas().fontMetrics().height() == height);
        QVERIFY(!user.window->isFullScreen());
        QTRY_VERIFY(user.canvas().mapTo(user.window.get(), QPoint()).y() <= top); // no gap is left above it
        QCOMPARE(shown(), before);
    }

    void theMenuBarShowsTheWayOutOfAPresentation() {
        const WindowDriver user;
        user.window->open(":/lessons/02-transpose.md");
        QVERIFY(user.settles() && user.trigger("learn.present"));
        const QMenuBar* bar = user.window->menuBar();
        QCOMPARE(bar->actions().last()->objectName(), "leavePresentation");
        QVERIFY(user.trigger("leavePresentation") && !user.window->isFullScreen());
        QVERIFY(bar->actions().last()->objectName() != "leavePresentation");
    }

    void escapeLeavesAPresentation() {
        const WindowDriver user;
        user.window->open(":/lessons/02-transpose.md");
        QVERIFY(user.settles() && user.trigger("learn.present"));
        user.window->activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(user.window.get()));
        QTest::keyClick(user.window.get(), Qt::Key_Escape);
        QVERIFY(!user.window->isFullScreen());
    }

    void drawNeedsNoDisplay() {
        const QTemporaryDir folder;
        const ScopedVariable platform("QT_QPA_PLATFORM", "xcb");
        const ScopedVariable display("DISPLAY", "");
        const auto draw = [&](const QString& name, const QString& file) {
            return execute(QString::fromStdString(mainProgram()),
                           {"draw", "-", name, "-o", folder.filePath(file), "--views", "--colour", "value"},
                           "x = torch.arange(12.)\ny = x.view(3, 4).t()");
        };
        for (const auto& [file, magic] : {std::pair{"a b.svg", "<svg"}, {"é.png", "\x89PNG"}, {"c.PDF", "%PDF"}}) {
            QCOMPARE(draw("y", file).status, 0);
            QVERIFY(readFile(folder.filePath(file)).starts_with(magic));
        }
        QVERIFY(QImage(folder.filePath("é.png")).width() > 600);
        for (const auto& [finished, cause] : {std::pair{draw("z", "a.svg"), "it has x, y"},
                                              {draw("y", "a.gif"), "must end in"},
                                              {draw("y", "none/a.png"), "No such file"}}) {
            QCOMPARE(finished.status, 2);
            SS_CONTAINS(finished.errors.toStdString(), cause);
        }
    }
};

SS_SUITE(LearningTest, "learning");
#include "test_learning.moc"
