#include "views/teach/exercise_card.h"

#include "core/base/error.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/teach/lesson_text.h"
#include "views/teach/wanted_picture.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QToolButton>

namespace stridescope::panels {
namespace {

using namespace record;
using namespace teach;

QString mistakeText(const Error& error) {
    return ExerciseCard::tr("Line %1 of the lesson: %2").arg(error.span.line).arg(toQt(error.message));
}

QString plainHint(const Exercise& exercise) {
    return toQt(hintFor(exercise)).remove(u'`').simplified();
}

QString placeholderFor(Exercise::Kind kind) {
    switch (kind) {
    case Exercise::Sizes: return ExerciseCard::tr("sizes, with commas");
    case Exercise::Strides: return ExerciseCard::tr("strides, with commas");
    case Exercise::Argument: return ExerciseCard::tr("the argument's name");
    case Exercise::Value: return ExerciseCard::tr("numbers, with commas");
    default: return ExerciseCard::tr("a number, or arithmetic");
    }
}

} // namespace

ExerciseCard::ExerciseCard(Exercise exercise, int number, Classroom& classroom, Focus& focus, Workers& workers)
    : m_exercise(std::move(exercise)), m_number(number), m_classroom(classroom), m_focus(focus), m_workers(workers),
      m_title(named(makeLabel({}), "exerciseTitle", tr("Exercise"))),
      m_feedback(named(makeLabel({}), "feedback", tr("Feedback on your answer"))) {
    named(this, qPrintable(QStringLiteral("exercise%1").arg(number)), tr("Exercise %1").arg(number));
    setProperty("role", QStringLiteral("card"));
    QFont bold = font();
    bold.setBold(true);
    m_title->setFont(bold);
    m_feedback->setWordWrap(true);
    m_feedback->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_feedback->hide();
    auto* heading = new QHBoxLayout;
    heading->addWidget(m_title, 1);
    const auto addHelp = [&](const char* id, const QString& title, const QString& text) {
        QToolButton* button = named(makeButton(title, "link"), id, title);
        connect(button, &QToolButton::clicked, this, [this, text] { say(text, "accent"); });
        heading->addWidget(button);
    };
    if (!m_exercise.hint.empty())
        addHelp("hint", tr("Hint"), plainHint(m_exercise));
    if (!m_exercise.solution.empty())
        addHelp("solution", tr("Solution"), toQt(m_exercise.solution).trimmed());
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 6, 10, 8);
    column->addLayout(heading);
    column->addWidget(LessonText::ofMarkdown(m_exercise.question));
    if (m_exercise.kind == Exercise::Picture) {
        auto* place = new QVBoxLayout;
        column->addLayout(place);
        requestWantedPicture(place);
    }
    if (!m_exercise.isHandsOn() && m_exercise.kind != Exercise::Argument) {
        QLabel* caption = makeLabel(tr("The question is about this script:"), "muted");
        caption->setWordWrap(true);
        column->addWidget(caption);
        column->addWidget(LessonText::ofCode(m_exercise.script.text));
    }
    column->addLayout(m_exercise.isHandsOn() ? makeHandsOnRow() : makeAnswerRow());
    column->addWidget(m_feedback);
    showTitle();
}

void ExerciseCard::showTitle() {
    const bool isSolved = m_classroom.isSolved(m_exercise);
    m_title->setText(isSolved ? tr("✓ Exercise %1, solved").arg(m_number) : tr("Exercise %1").arg(m_number));
    setStyleProperty(m_title, "tone", isSolved ? "good" : "accent");
}

QLayout* ExerciseCard::makeAnswerRow() {
    auto* row = new QHBoxLayout;
    const std::vector<std::string> choices = choicesOf(m_exercise);
    for (const std::string& choice : choices) {
        const QString title = toQt(choice).replace(0, 1, toQt(choice)[0].toUpper());
        QToolButton* button = named(makeButton(title, "plain"), ("answer." + choice).c_str(), title);
        connect(button, &QToolButton::clicked, this, [this, choice] { check({choice}); });
        row->addWidget(button);
    }
    if (!choices.empty()) {
        row->addStretch();
        return row;
    }
    if (m_exercise.kind == Exercise::Argument) {
        QToolButton* start = named(makeButton(tr("Run it"), "plain"), "start", tr("Run the exercise's script"));
        connect(start, &QToolButton::clicked, this, [this] { m_classroom.load(m_exercise.script, false); });
        row->addWidget(start);
    }
    auto* field = named(new QLineEdit, "answer", tr("Your answer"));
    field->setPlaceholderText(placeholderFor(m_exercise.kind));
    QToolButton* button = named(makeButton(tr("Check"), "plain"), "check", tr("Check your answer"));
    connect(button, &QToolButton::clicked, this, [this, field] { check({field->text().toStdString()}); });
    connect(field, &QLineEdit::returnPressed, button, &QToolButton::click);
    row->addWidget(field, 1);
    row->addWidget(button);
    return row;
}

QLayout* ExerciseCard::makeHandsOnRow() {
    QToolButton* start = named(makeButton(tr("Start"), "plain"), "start", tr("Put the exercise into the editor"));
    QToolButton* button = named(makeButton(tr("Check"), "plain"), "check", tr("Check your work"));
    connect(start, &QToolButton::clicked, this, [this, start, hasStarted = false]() mutable {
        if (!m_classroom.load(m_exercise.script, hasStarted))
            return;
        hasStarted = true;
        start->setText(tr("Start again"));
        m_feedback->hide();
    });
    connect(button, &QToolButton::clicked, this, [this] {
        if (const std::optional<Attempt> attempt = m_classroom.attemptAt(m_exercise.script))
            check(*attempt);
        else
            say(tr("Start the exercise first. That puts its script into the editor."), "doubtful");
    });
    auto* row = new QHBoxLayout;
    row->addWidget(start);
    row->addWidget(button);
    row->addStretch();
    return row;
}

void ExerciseCard::requestWantedPicture(QBoxLayout* place) {
    m_workers.requestWork(place, Workers::Resumed,
                          [this, place, exercise = m_exercise](const RunnerFactory& runnerFor,
                                                               const std::stop_token&) -> Workers::Delivery {
                              try {
                                  return [place, tensor = wantedTensor(exercise, runnerFor)] {
                                      place->addWidget(new WantedPicture(tensor));
                                  };
                              } catch (const Error& error) {
                                  return [this, text = mistakeText(error)] { say(text, "bad"); };
                              }
                          });
}

void ExerciseCard::check(const Attempt& attempt) {
    say(tr("Checking…"), "");
    const auto work = [this, attempt, exercise = m_exercise](const RunnerFactory& runnerFor,
                                                             const std::stop_token&) -> Workers::Delivery {
        try {
            return [this, attempt, feedback = mark(exercise, attempt, runnerFor)] { showFeedback(feedback, attempt); };
        } catch (const Error& error) {
            return [this, text = mistakeText(error)] { say(text, "bad"); };
        }
    };
    // The student's own script may never end, so an edit gives its check up.
    m_workers.requestWork(this, m_exercise.isHandsOn() ? Workers::GivenUp : Workers::Resumed, work,
                          [this] { say(tr("The check was interrupted. Check again."), "doubtful"); });
}

void ExerciseCard::showFeedback(const Feedback& feedback, const Attempt& attempt) {
    // The full feedback to a prediction, and its picture, give the answer.
    const bool isWrongPrediction = !feedback.isRight && !feedback.isUnreadable && !m_exercise.isHandsOn();
    if (isWrongPrediction && !std::exchange(m_hasHadHint, true))
        return say(tr("✕ Not yet. Hint: %1").arg(plainHint(m_exercise)), "doubtful");
    say((feedback.isRight ? tr("✓ Right. ") : QStringLiteral("✕ ")) + toQt(feedback.text),
        feedback.isRight ? "good" : "bad");
    if (feedback.isRight) {
        m_classroom.setSolved(m_exercise);
        showTitle();
    }
    if (feedback.tensor.empty() || (!m_exercise.isHandsOn() && !m_classroom.load(m_exercise.script, false)))
        return;
    m_focus.setTensor(feedback.tensor);
    m_focus.annotate(
        {m_exercise.isHandsOn() ? attempt.answer : m_exercise.script.text, feedback.tensor, feedback.annotation});
}

void ExerciseCard::say(const QString& text, const char* tone) {
    m_feedback->setText(text);
    setStyleProperty(m_feedback, "tone", tone);
    m_feedback->show();
    emit answered(m_feedback);
}

} // namespace stridescope::panels
