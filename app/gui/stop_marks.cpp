#include "app/gui/stop_marks.h"

#include "views/common/qt_text.h"
#include "views/script/code_editor.h"

#include <QFileInfo>

namespace stridescope::gui {

void markStop(EditorTabs& files, panels::Focus& focus) {
    const record::DebugState* stop = focus.stop();
    if (stop && stop->stack.front().place.line > 0)
        focus.requestKernelLine(stop->stack.front().place.path, stop->stack.front().place.line);
    for (const Document* document : files.documents()) {
        const auto isHere = [&](const record::CodePlace& place) {
            if (document == &files.script() && !files.runsProgram())
                return focus.isScript(place.path);
            return QFileInfo(document->path()) == QFileInfo(panels::toQt(place.path));
        };
        panels::CodeEditor::StopMarks marks;
        if (stop && isHere(stop->stack.front().place))
            marks.line = stop->stack.front().place.line;
        for (size_t i = 0; stop && i < stop->lineNotes.size(); ++i) {
            if (const record::LineNote& note = stop->lineNotes[i]; isHere(note.place))
                marks.notes[note.place.line] = {panels::toQt(note.text), note.isFault};
        }
        document->editor().showStop(std::move(marks));
    }
}

record::CodePlace cursorPlaceIn(const EditorTabs& files) {
    const Document& document = files.current();
    return {document.path().toStdString(), document.editor().textCursor().blockNumber() + 1};
}

} // namespace stridescope::gui
