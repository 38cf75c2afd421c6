#include "views/findings/output_panel.h"

#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"

namespace stridescope {

OutputPanel::OutputPanel(Focus& focus) {
    named(this, "output", tr("Printed output"));
    setReadOnly(true);
    setFont(codeFont());
    setFrameShape(QFrame::NoFrame);
    setLineWrapMode(NoWrap);
    document()->setDocumentMargin(8);
    setPlaceholderText(tr("What the script prints shows here."));
    connect(&focus, &Focus::resultChanged, this, [this, &focus] {
        // Laying out more would hold up typing.
        constexpr size_t mostBytesShown = 100'000;
        const std::string_view output = focus.traced() ? std::string_view(focus.traced()->run.output) : "";
        setPlainText(toQt(output.substr(0, mostBytesShown)) +
                     (output.size() > mostBytesShown ? tr("\n… and %1 more bytes").arg(output.size() - mostBytesShown)
                                                     : QString()));
    });
}

} // namespace stridescope
