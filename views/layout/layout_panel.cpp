#include "views/layout/layout_panel.h"

#include "core/checks/inspect/picture_subjects.h"
#include "core/checks/inspect/step_text.h"
#include "core/layout/facts.h"
#include "views/common/qt_text.h"
#include "views/common/slice_bar.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/layout/address_text.h"
#include "views/layout/axis_names_field.h"
#include "views/layout/kernel_lanes.h"
#include "views/layout/layout_canvas.h"
#include "views/layout/memory_canvas.h"
#include "views/layout/shape_painter.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QScrollArea>
#include <QStackedWidget>
#include <QToolButton>
#include <QtMath>

#include <numeric>

namespace stridescope::panels {
namespace {

using namespace inspect;
using namespace picture;
using namespace record;

/// A colouring below 0 is by that dimension, counted from the last.
enum NumberColouring { ByValue, ByGradient, ByError };
constexpr int byRow = -2;
/// In lines of text. A smaller panel chooses its picture as if it had this room, since it asks for more.
constexpr double leastPictureWidth = 30;
constexpr double leastPictureHeight = 14;
constexpr double controlsHeight = 5.5;

/// What of the tensor differs between the sides: its gradient if only that does.
const TensorSnapshot* comparedPart(const Focus& focus, int side, const std::string& name) {
    const NamedTensor* left = focus.tensorOn(0, name);
    const NamedTensor* right = focus.tensorOn(1, name);
    if (!left || !right || left->layout.sizes != right->layout.sizes)
        return nullptr;
    const NamedTensor& own = side == 0 ? *left : *right;
    return left->values == right->values && left->grad && right->grad ? &*own.grad : &own;
}

} // namespace

LayoutPanel::LayoutPanel(Focus& focus, Workers& workers, std::function<std::string()> script)
    : m_focus(focus), m_feed(workers), m_left(workers), m_right(workers), m_header(new QWidget),
      m_elementControls(new QWidget), m_facts(new FlowLayout(5)), m_slices(new SliceBar),
      m_pictures(new QStackedWidget), m_canvas(new LayoutCanvas(focus)), m_memory(new MemoryCanvas(focus)),
      m_names(new AxisNamesField(focus, std::move(script))) {
    named(this, "layout", tr("Layout"));
    auto* scroller = named(new QScrollArea, "memoryScroller", tr("Memory order"));
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setFocusPolicy(Qt::NoFocus);
    scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroller->setWidgetResizable(true);
    scroller->setWidget(m_memory);
    m_pictures->addWidget(m_canvas);
    m_pictures->addWidget(scroller);
    m_pictureActions = new PictureActions(*m_pictures, [this] { return drawing(); });
    makeHeader();
    makeElementControls();
    m_misread = named(makeLabel({}, "caption"), "misread", tr("The cell that was used in its place"));
    m_misread->setParent(m_canvas); // beside the tensor, which rarely fills its width
    m_misread->setAlignment(Qt::AlignRight | Qt::AlignTop);
    m_misread->setWordWrap(true);
    m_misread->setAttribute(Qt::WA_TransparentForMouseEvents);
    auto* overlay = new QHBoxLayout(m_canvas);
    overlay->setSizeConstraint(QLayout::SetNoConstraint);
    overlay->setContentsMargins(0, 0, 12, 0);
    overlay->addStretch(1);
    overlay->addWidget(m_misread, 1, Qt::AlignTop);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(3);
    column->addWidget(m_header);
    column->addWidget(m_elementControls);
    column->addWidget(m_pictures, 1);
    m_stopText = named(makeLabel({}, "bad"), "stopText", tr("What the debugger's thread should access"));
    m_stopText->setContentsMargins(10, 0, 10, 0);
    m_stopText->setWordWrap(true);
    column->addWidget(m_stopText);
    column->addLayout(makeFooter());

    for (const auto change : {&Focus::tensorChanged, &Focus::annotationChanged})
        connect(&focus, change, this, &Panel::invalidate);
    for (const auto change : {&Focus::accessesChanged, &Focus::stepChanged, &Focus::stopChanged})
        connect(&focus, change, this, [this] { m_focus.launch() ? invalidate() : void(); });
    connect(&focus, &Focus::annotationChanged, this, [this] {
        if (m_focus.annotation())
            m_wantsMemoryOrder.reset();
    });
    connect(m_slices, &SliceBar::changed, this, &Panel::invalidate);
    connect(&focus, &Focus::elementChanged, this, [this] {
        if (m_focus.element())
            m_slices->follow(*m_focus.element());
    });
    connect(m_canvas, &LayoutCanvas::pointerMoved, this, &LayoutPanel::showAddress);
    connect(m_memory, &MemoryCanvas::pointerMoved, this, &LayoutPanel::showAddress);
    connect(m_names, &AxisNamesField::editRequested, this, &LayoutPanel::editRequested);
    connect(m_names, &AxisNamesField::refused, this, [this](const QString& reason) {
        setStyleProperty(m_address, "role", "bad");
        m_address->setText(reason);
    });
    for (const FieldFeed* feed : {&m_feed, &m_left, &m_right}) {
        connect(feed, &FieldFeed::changed, m_canvas, &LayoutCanvas::recompose);
        connect(feed, &FieldFeed::changed, this, &LayoutPanel::showAddress);
    }
    invalidate();
}

void LayoutPanel::setShowsIndices(bool showsIndices) {
    m_showsIndices = showsIndices;
    invalidate();
}

void LayoutPanel::resetChoices() {
    m_wantedColouring.reset();
    m_wantedHue.reset();
    m_wantsMemoryOrder.reset();
    m_ruler->setChecked(false);
    m_stacks->setChecked(false);
    invalidate();
}

void LayoutPanel::setBare(bool isBare) {
    m_isBare = isBare;
    invalidate();
}

std::optional<Drawing> LayoutPanel::drawing() const {
    const QString name = toQt(m_focus.tensorName());
    if (m_memory->scene())
        return drawingOf(MemoryOrderPicture::standalone(*m_memory->scene(), Ink::light()), name);
    return m_canvas->hasScene() ? std::optional(drawingOf(m_canvas->standalone(), name)) : std::nullopt;
}

void LayoutPanel::makeHeader() {
    m_tensor = named(new QComboBox, "layoutTensor", tr("Tensor to show"));
    m_tensor->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_tensor->setMaximumWidth(fontMetrics().averageCharWidth() * 22);
    m_summary = named(new ElidedLabel, "layoutSummary", tr("Layout"));
    m_summary->setFont(codeFont());
    m_summary->setProperty("role", QStringLiteral("muted"));
    m_showMemory = named(makeButton(tr("Memory order"), "chip"), "showMemoryOrder",
                         tr("Show the order of the axes in memory, at any size"));
    m_showElements =
        named(makeButton(tr("Elements"), "chip"), "showElements", tr("Show each element over its storage"));
    connect(m_tensor, &QComboBox::textActivated, this,
            [this](const QString& name) { m_focus.setTensor(name.toStdString()); });
    auto* row = new QHBoxLayout(m_header);
    row->setContentsMargins(10, 6, 10, 0);
    row->addWidget(m_tensor);
    row->addWidget(m_summary, 1);
    for (QToolButton* chip : {m_showMemory, m_showElements}) {
        chip->setCheckable(true);
        chip->setAutoExclusive(true);
        chip->setToolTip(chip->accessibleName());
        connect(chip, &QToolButton::clicked, this, [this, chip] {
            // Choosing the picture that would be shown anyway leaves the choice to the panel again.
            const bool wanted = chip == m_showMemory;
            m_wantsMemoryOrder = wanted == m_prefersMemoryOrder ? std::nullopt : std::optional(wanted);
            invalidate();
        });
        row->addWidget(chip);
    }
}

void LayoutPanel::makeElementControls() {
    m_colouring = named(new QComboBox, "colouring", tr("What the colours show"));
    m_colouring->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(m_colouring, &QComboBox::activated, this, [this] {
        m_wantedColouring = m_colouring->currentData().toInt();
        const int64_t dim = std::ssize(m_axes) + *m_wantedColouring;
        m_wantedHue = *m_wantedColouring < 0 && dim >= 0 ? std::optional(m_axes[dim].hue) : std::nullopt;
        invalidate();
    });
    auto* row = new QHBoxLayout(m_elementControls);
    row->setContentsMargins(10, 1, 10, 0);
    row->addLayout(m_facts, 1);
    row->addWidget(m_slices, 0, Qt::AlignTop);
    row->addWidget(m_colouring, 0, Qt::AlignTop);
}

QLayout* LayoutPanel::makeFooter() {
    m_address = named(new ElidedLabel, "address", tr("Address of the current element"));
    m_address->setFont(codeFont());
    m_context = new QHBoxLayout;
    auto* row = new QHBoxLayout;
    row->setContentsMargins(10, 0, 6, 3);
    row->setSpacing(6);
    m_namesLabel = makeLabel(tr("Axes"), "muted");
    row->addWidget(m_namesLabel);
    row->addWidget(m_names);
    row->addLayout(m_context);
    row->addWidget(m_address, 1);
    m_stacks = named(makeButton(tr("All views"), "chip"), "stackViews", tr("Stack all views of this storage"));
    m_ruler =
        named(makeButton(tr("Ruler"), "chip"), "ruler", tr("Show bytes, 32-byte sectors and 128-byte cache lines"));
    for (QToolButton* chip : {m_stacks, m_ruler}) {
        chip->setCheckable(true);
        chip->setToolTip(chip->accessibleName());
        connect(chip, &QToolButton::toggled, this, &Panel::invalidate);
        row->addWidget(chip);
    }
    const auto add = [&](const char* id, const QString& text, const QString& meaning,
                         const std::function<void()>& perform) {
        QToolButton* button = named(makeButton(text, "link"), id, meaning);
        button->setToolTip(meaning);
        connect(button, &QToolButton::clicked, this, perform);
        row->addWidget(button);
        return button;
    };
    m_elementButtons = {m_ruler, add("zoomOut", QStringLiteral("−"), tr("Zoom out"), [this] { m_canvas->zoomBy(0.5); }),
                        add("zoomIn", QStringLiteral("+"), tr("Zoom in"), [this] { m_canvas->zoomBy(2); }),
                        add("zoomToFit", tr("Fit"), tr("Show all of it"), [this] { m_canvas->fit(); })};
    m_commonButtons = {add("enlargeLayout", tr("Enlarge"), tr("Hide the panels below, or bring them back (F11)"),
                           [this] { emit enlargementRequested(); }),
                       m_pictureActions->makeMenuButton()};
    row->addWidget(m_commonButtons.back());
    return row;
}

void LayoutPanel::showControls(bool hasTensor, bool showsMemory, size_t otherViews) {
    const bool showsElements = hasTensor && !showsMemory;
    m_header->setVisible(hasTensor);
    m_elementControls->setVisible(showsElements);
    m_colouring->setVisible(!m_isBare);
    m_namesLabel->setVisible(showsMemory && !m_isBare);
    m_names->setVisible(showsMemory && !m_isBare);
    m_stacks->setText(tr("All %1 views").arg(otherViews + 1));
    m_stacks->setVisible(showsElements && otherViews > 0 && !m_isBare);
    for (QToolButton* button : m_elementButtons)
        button->setVisible(showsElements && !m_isBare);
    for (QToolButton* button : m_commonButtons)
        button->setVisible(!m_isBare);
    (showsMemory ? m_showMemory : m_showElements)->setChecked(true);
    m_pictures->setCurrentIndex(showsMemory ? 1 : 0);
}

void LayoutPanel::offerColourings(const NamedTensor& tensor, int leadingHue) {
    const int rank = tensor.layout.rank();
    std::vector<std::pair<QString, QVariant>> choices;
    for (int dim = 0; dim < std::max(rank, 1); ++dim)
        choices.emplace_back(rank == 0 ? tr("No colours") : tr("Colour by %1").arg(toQt(axisLabel(m_axes, dim))),
                             dim - std::max(rank, 1));
    if (tensor.values || tensor.layout.numel() > maxInlineValues)
        choices.emplace_back(tr("Colour by value"), ByValue);
    if (tensor.grad)
        choices.emplace_back(tr("Colour by gradient"), ByGradient);
    if (comparedPart(m_focus, 0, tensor.name))
        choices.emplace_back(tr("Colour by error"), ByError);
    setChoices(m_colouring, choices);
    // An axis is found by its hue, so that the colours keep their meaning wherever a view has moved it.
    int choice = m_wantedHue ? dimWithHue(m_axes, *m_wantedHue) : -1;
    if (m_wantedColouring >= ByValue)
        choice = m_colouring->findData(*m_wantedColouring);
    if (choice < 0)
        choice = dimWithHue(m_axes, leadingHue);
    m_colouring->setCurrentIndex(choice >= 0 ? choice : std::max(rank + byRow, 0));
}

void LayoutPanel::showFacts(const NamedTensor& tensor, bool showsMemory) {
    std::vector<std::pair<QString, const char*>> chips;
    if (m_focus.isPictureStale())
        chips.emplace_back(tr("from the last good run"), "bad");
    if (!m_focus.showsTheEnd() && m_focus.row() >= 0) {
        const Step& step = m_focus.pictured()->stepOfRow(m_focus.row());
        const std::string title = m_focus.step() >= 0 ? stepTitle(m_focus.pictured()->run(), step) : stepTitle(step);
        chips.emplace_back((step.hasFinished ? tr("after %1 on line %2") : tr("before %1 on line %2"))
                               .arg(toQt(title))
                               .arg(step.file > 0 ? step.fileLine : step.span.line),
                           "accent");
    }
    if (m_focus.pictured()->isPair())
        chips.emplace_back(tr("on %1").arg(toQt(m_focus.pictured()->title(m_focus.pictured()->subject))), "");
    // The memory order picture says the rest itself.
    setChips(m_context, showsMemory ? chips : decltype(chips)());
    if (showsMemory)
        return setChips(m_facts, {});
    if (const KernelTrace* launch = m_focus.launch();
        launch && !m_focus.stop() && m_focus.accessFilter() != AccessFilter())
        chips.emplace_back(tr("only %1").arg(toQt(m_focus.accessFilter().text(*launch))), "accent");
    for (const LayoutFact& fact : factsAbout(tensor.layout, tensor.storageCells, tensor.arrayFlags))
        chips.emplace_back(toQt(fact.text), std::array{"", "doubtful", "bad"}[fact.tone]);
    setChips(m_facts, chips);
}

FieldFeed* LayoutPanel::feedFor(const NamedTensor& tensor, const Facets& facets) {
    const int colouring = m_colouring->currentData().toInt();
    if (colouring < 0)
        return nullptr;
    if (colouring == ByError) {
        m_left.show(m_focus, 0, *comparedPart(m_focus, 0, tensor.name), facets);
        m_right.show(m_focus, 1, *comparedPart(m_focus, 1, tensor.name), facets);
        m_feed.showDifference(m_left, m_right);
    } else {
        m_feed.show(m_focus, m_focus.pictured()->subject, colouring == ByGradient ? *tensor.grad : tensor, facets);
    }
    return &m_feed;
}

void LayoutPanel::refresh() {
    for (FieldFeed* feed : {&m_feed, &m_left, &m_right})
        feed->clear();
    const NamedTensor* tensor = m_focus.tensor();
    m_stopText->setText(tensor ? stopText(m_focus, *tensor) : QString());
    m_stopText->setVisible(!m_stopText->text().isEmpty());
    if (!tensor) {
        showControls(false, false, 0);
        setChips(m_context, {});
        m_memory->setScene(std::nullopt);
        m_canvas->setScene(std::nullopt);
        return;
    }
    const compare::Result& result = *m_focus.pictured();
    const AxisFlow& flow = result.axes(result.subject);
    std::vector<std::pair<QString, QVariant>> names;
    for (const NamedTensor& other : m_focus.tensors())
        names.emplace_back(toQt(other.name), QVariant());
    setChoices(m_tensor, names);
    m_tensor->setCurrentText(toQt(tensor->name));
    m_summary->setText(toQt(tensorSummary(*tensor)));
    m_slices->setSizes(tensor->layout.sizes);
    PictureSubject subject = elementSubjectOf(*tensor, m_slices->slices(), flow);
    m_axes = subject.view.axes;
    m_slices->setAxes(m_axes);
    m_names->showNames(m_axes);
    offerColourings(*tensor, flow.leadingHueOf(*tensor));
    if (!isAddressable(tensor->layout)) {
        showControls(true, false, 0);
        showFacts(*tensor, false);
        m_memory->setScene(std::nullopt);
        m_canvas->setScene(std::nullopt);
        return;
    }

    MemoryScene scene = memorySceneOf(*tensor, result.run(), result.request.script, flow);
    addAccessLanes(m_focus, *tensor, subject);
    m_prefersMemoryOrder = prefersMemoryOrder(subject, scene);
    const bool showsMemory = m_wantsMemoryOrder.value_or(m_prefersMemoryOrder);
    const std::vector<StorageView> others = viewsBeside(*tensor, m_focus.tensors(), flow);
    showControls(true, showsMemory, others.size());
    showFacts(*tensor, showsMemory);
    if (showsMemory) {
        const double across = width() / unit();
        askForHeight(std::midpoint(MemoryOrderPicture::leastHeight(scene, across),
                                   MemoryOrderPicture::naturalHeight(scene, across)));
        m_memory->setScene(std::move(scene));
        m_canvas->setScene(std::nullopt);
        return;
    }
    if (m_stacks->isChecked())
        subject.stacked.insert(subject.stacked.end(), others.begin(), others.end());
    m_memory->setScene(std::nullopt);
    showElements(*tensor, std::move(subject));
}

bool LayoutPanel::prefersMemoryOrder(PictureSubject subject, const MemoryScene& scene) const {
    // Only the element picture can show values, and the cells that code has accessed or a sentence speaks of.
    if (!subject.stacked.empty() || m_focus.annotation() || m_colouring->currentData().toInt() >= ByValue)
        return false;
    subject.slices = defaultSlices(subject.view.layout.sizes);
    return scene.tensor.obstacle ||
           !Frame::canLabelElements(subject, std::max(width() / unit(), leastPictureWidth),
                                    std::max(height() / unit() - controlsHeight, leastPictureHeight));
}

void LayoutPanel::showElements(const NamedTensor& tensor, PictureSubject subject) {
    subject.hasRuler = m_ruler->isChecked();
    const Annotation annotation = m_focus.annotation() ? *m_focus.annotation() : Annotation();
    if (annotation.lane)
        subject.stacked.insert(subject.stacked.begin(), *annotation.lane);
    if ((m_showsIndices || !m_focus.showsTheEnd()) && !m_focus.launch() && tensor.layout.numel() > 0 &&
        tensor.storageCells <= maxInlineValues)
        subject.addIndexLanes(width() / unit());
    const int colouring = m_colouring->currentData().toInt();
    const bool isOneRow = tensor.layout.rank() < 2 && m_wantedColouring != -1; // which has one colour unless asked
    m_canvas->setScene(
        {{subject, isOneRow ? byRow : colouring, feedFor(tensor, Facets(tensor.layout.sizes, subject.slices)),
          colouring == ByValue ? tensor.cells : std::nullopt, tensor.storage, annotation,
          accessedCell(m_focus, tensor)}});
    askForHeight(Frame::comfortableHeight(subject));
}

void LayoutPanel::askForHeight(double lines) {
    // Only when the need grows, so that a user who has made the panel smaller is left in peace.
    const int needed = qCeil(lines * unit());
    if (std::exchange(m_neededHeight, needed) < needed) {
        layout()->activate();
        emit roomWanted(needed - m_pictures->height());
    }
}

void LayoutPanel::resizeEvent(QResizeEvent* /*event*/) {
    invalidate(); // the room decides which picture is shown
}

void LayoutPanel::showAddress() {
    if (m_memory->scene()) {
        const QString block = m_memory->pointedBlockText();
        m_misread->hide();
        setStyleProperty(m_address, "role", block.isEmpty() ? "muted" : "");
        m_address->setText(block.isEmpty() ? tr("Click a block to open it.") : block);
        return;
    }
    const NamedTensor* tensor = m_focus.tensor();
    const Pointer pointer = isStale() ? Pointer() : m_canvas->pointer();
    const bool isPointing = tensor && pointer.cell;
    if (isPointing)
        m_focus.setCell(pointer.cell);
    const QString caption = m_focus.annotation() ? toQt(m_focus.annotation()->caption) : QString();
    m_misread->setText(isPointing && caption.isEmpty() ? misreadText(m_focus, *tensor, pointer) : caption);
    m_misread->setVisible(!m_misread->text().isEmpty());
    setStyleProperty(m_address, "role", isPointing ? "" : "muted");
    m_address->setText(isPointing                            ? addressText(*tensor, pointer)
                       : !tensor || tensor->layout.isEmpty() ? QString()
                       : !m_feed.obstacle().isEmpty() ? toQt(tensor->name) + QStringLiteral(": ") + m_feed.obstacle()
                                                      : tr("Point at an element or a cell to follow its address."));
}

} // namespace stridescope::panels
