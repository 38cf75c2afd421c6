#include "views/builder/builder_panel.h"

#include "core/base/error.h"
#include "core/layout/edge_layouts.h"
#include "core/layout/facts.h"
#include "core/syntax/paste.h"
#include "views/builder/dimension_rows.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QSpinBox>
#include <QStandardItemModel>
#include <QToolButton>

namespace stridescope {
namespace {

/// A contiguous tensor stays so when its sizes change; any other keeps the strides that it was given.
void resize(Layout& layout, const Dims& sizes, const Dims& strides) {
    layout.strides =
        layout.strides == Layout::contiguous(layout.sizes).strides ? Layout::contiguous(sizes).strides : strides;
    layout.sizes = sizes;
}

} // namespace

BuilderPanel::BuilderPanel(Focus& focus, std::function<std::string()> currentScript)
    : m_focus(focus), m_currentScript(std::move(currentScript)), m_form(new QWidget), m_notice(makeLabel({}, "muted")),
      m_dimensions(new DimensionRows) {
    auto* form = new QVBoxLayout(m_form);
    form->setContentsMargins({});
    form->setSpacing(5);
    form->addLayout(makeIdentityRow());
    form->addWidget(m_dimensions);
    form->addLayout(makeOffsetRow());
    form->addLayout(makePresets());

    auto* add = named(makeButton(tr("+ new tensor"), "link"), "addTensor", tr("Add a tensor"));
    m_notice->setObjectName(QStringLiteral("builderNotice"));
    m_notice->setWordWrap(true);
    auto* last = new QHBoxLayout;
    last->addWidget(m_notice, 1);
    last->addWidget(add, 0, Qt::AlignTop);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 8, 10, 4);
    column->setSpacing(4);
    column->addWidget(m_form);
    column->addLayout(last);
    column->addStretch();

    connect(add, &QToolButton::clicked, this, &BuilderPanel::addTensor);
    connect(m_dimensions, &DimensionRows::sizeEdited, this, [this](int dim, int size) {
        change([=](TensorSpec& spec) {
            Dims sizes = spec.layout.sizes;
            sizes[dim] = size;
            stridescope::resize(spec.layout, sizes, spec.layout.strides);
        });
    });
    connect(m_dimensions, &DimensionRows::strideEdited, this, [this](int dim, int stride, bool isDragged) {
        change([=](TensorSpec& spec) { spec.layout.strides[dim] = stride; }, isDragged);
    });
    connect(&focus, &Focus::resultChanged, this, &BuilderPanel::readDeclarations);
    connect(&focus, &Focus::tensorChanged, this, &BuilderPanel::showDeclaration);
    showDeclaration();
}

QLayout* BuilderPanel::makeIdentityRow() {
    m_tensor = named(new QComboBox, "builderTensor", tr("Tensor to edit"));
    m_tensor->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_tensor->setMinimumContentsLength(4);
    m_dtype = named(new QComboBox, "dtype", tr("Data type"));
    for (const DType dtype : allDTypes)
        m_dtype->addItem(toQt(dtypeName(dtype)));
    m_fill = named(new QComboBox, "fill", tr("Values"));
    m_fill->addItems({tr("as written"), QStringLiteral("arange"), QStringLiteral("zeros"), QStringLiteral("ones"),
                      QStringLiteral("rand"), QStringLiteral("randn")});
    m_requiresGrad = named(new QCheckBox(tr("requires grad")), "requiresGrad", tr("Requires grad"));

    connect(m_tensor, &QComboBox::textActivated, this,
            [this](const QString& name) { m_focus.setTensor(name.toStdString()); });
    connect(m_dtype, &QComboBox::activated, this,
            [this](int index) { change([=](TensorSpec& spec) { spec.dtype = allDTypes[index]; }); });
    connect(m_fill, &QComboBox::activated, this,
            [this](int index) { change([=](TensorSpec& spec) { spec.fill = static_cast<Fill>(index); }); });
    connect(m_requiresGrad, &QCheckBox::clicked, this,
            [this](bool isOn) { change([=](TensorSpec& spec) { spec.requiresGrad = isOn; }); });

    auto* row = new QHBoxLayout;
    row->addWidget(m_tensor, 1);
    for (QWidget* control : std::initializer_list<QWidget*>{m_dtype, m_fill, m_requiresGrad})
        row->addWidget(control);
    return row;
}

QLayout* BuilderPanel::makeOffsetRow() {
    m_offset = named(makeCountBox(), "offset", tr("Storage offset"));
    m_storage = makeLabel({}, "muted");
    m_storage->setWordWrap(true);
    m_addDim = named(makeButton(tr("+ dim"), "link"), "addDim", tr("Add a first dimension"));
    m_removeDim = named(makeButton(tr("− dim"), "link"), "removeDim", tr("Remove the first dimension"));

    connect(m_offset, &QSpinBox::valueChanged, this,
            [this](int offset) { change([=](TensorSpec& spec) { spec.layout.offset = offset; }); });
    connect(m_addDim, &QToolButton::clicked, this, [this] {
        change([](TensorSpec& spec) {
            Layout wider = spec.layout;
            wider.sizes.insert(wider.sizes.begin(),
                               spec.fill == Fill::AsWritten ? 1 : 2); // a storage as written cannot grow
            wider.strides.insert(wider.strides.begin(),
                                 std::max<int64_t>(spec.layout.cellsNeeded() - spec.layout.offset, 1));
            stridescope::resize(spec.layout, wider.sizes, wider.strides);
        });
    });
    connect(m_removeDim, &QToolButton::clicked, this, [this] {
        change([](TensorSpec& spec) {
            spec.layout.sizes.erase(spec.layout.sizes.begin());
            spec.layout.strides.erase(spec.layout.strides.begin());
        });
    });

    auto* row = new QHBoxLayout;
    row->addWidget(makeLabel(tr("offset"), "muted"));
    row->addWidget(m_offset);
    row->addWidget(m_storage, 1);
    row->addWidget(m_removeDim);
    row->addWidget(m_addDim);
    return row;
}

QLayout* BuilderPanel::makePresets() {
    auto* flow = new FlowLayout(4);
    for (const LayoutKind kind : allLayoutKinds) {
        const QString name = toQt(layoutKindName(kind));
        QToolButton* chip = named(makeButton(name, "chip"), qPrintable("preset." + name), tr("Make it %1").arg(name));
        chip->setCheckable(true);
        connect(chip, &QToolButton::clicked, this,
                [this, kind] { change([=](TensorSpec& spec) { spec.layout = edgeLayout(kind, spec.layout.sizes); }); });
        flow->addWidget(chip);
        m_presets.push_back(chip);
    }
    return flow;
}

Declaration* BuilderPanel::current() {
    const auto found = std::find_if(m_declarations.begin(), m_declarations.end(),
                                    [this](const Declaration& each) { return each.name == m_currentName; });
    return found == m_declarations.end() ? nullptr : &*found;
}

void BuilderPanel::readDeclarations() {
    const ResultPointer& latest = m_focus.latest();
    if (!latest)
        m_declarations.clear();
    // While a control is being dragged, results arrive for text that it has already left behind.
    if (!latest || latest->request.script != m_currentScript())
        return;
    try {
        std::vector<Declaration> found =
            findDeclarations(syntax::readScript(latest->request.script).module, latest->run);
        // A line that has just been broken, perhaps from here, must stay in reach to be mended.
        const Declaration* edited = current();
        if (edited && latest->run.failure &&
            std::none_of(found.begin(), found.end(),
                         [&](const Declaration& each) { return each.name == edited->name; }) &&
            m_focus.isPictureStale())
            found.push_back(*edited);
        std::erase_if(found, [](const Declaration& each) { return !isAddressable(each.spec.layout); });
        m_declarations = std::move(found);
    } catch (const SyntaxError&) {
        // The controls keep their last values.
    }
}

void BuilderPanel::showDeclaration() {
    m_tensor->clear();
    for (const Declaration& declaration : m_declarations) {
        m_tensor->addItem(toQt(declaration.name));
        if (declaration.name == m_focus.tensorName() || !current())
            m_currentName = declaration.name;
    }
    const Declaration* declaration = current();
    m_form->setVisible(declaration != nullptr);
    setStyleProperty(m_notice, "role", "muted");
    if (!declaration) {
        m_notice->setText(tr("The script has no input to edit yet."));
        return;
    }
    const TensorSpec& spec = declaration->spec;
    const bool isView = !declaration->owner.empty() && spec.fill == Fill::AsWritten;
    m_notice->setText(isView ? tr("Line %1: a view of %2, with its dtype.")
                                   .arg(declaration->statement.line)
                                   .arg(toQt(declaration->owner))
                             : tr("Changes here rewrite line %1.").arg(declaration->statement.line));
    m_tensor->setCurrentText(toQt(declaration->name));
    m_dtype->setCurrentIndex(static_cast<int>(spec.dtype));
    m_dtype->setEnabled(!isView);
    m_fill->setCurrentIndex(static_cast<int>(spec.fill));
    qobject_cast<QStandardItemModel*>(m_fill->model())->item(0)->setEnabled(spec.fill == Fill::AsWritten);
    m_requiresGrad->setChecked(spec.requiresGrad && isFloating(spec.dtype));
    m_requiresGrad->setEnabled(isFloating(spec.dtype) && !(isView && declaration->inheritsGrad));
    m_dimensions->setDimensions(spec.layout);
    showCount(m_offset, spec.layout.offset);
    showStorage(*declaration);
    m_addDim->setEnabled(spec.layout.rank() < maxRank);
    m_removeDim->setEnabled(spec.layout.rank() > 0);
    const auto* match = std::find_if(allLayoutKinds.begin(), allLayoutKinds.end(), [&](LayoutKind kind) {
        return edgeLayout(kind, spec.layout.sizes) == spec.layout;
    });
    for (size_t i = 0; i < m_presets.size(); ++i)
        m_presets[i]->setChecked(match == &allLayoutKinds[i]);
}

void BuilderPanel::showStorage(const Declaration& declaration) {
    const int64_t needed = declaration.spec.layout.cellsNeeded();
    const bool isTooSmall = declaration.spec.fill == Fill::AsWritten && needed > declaration.storageCells;
    m_storage->setText(tr("storage %1, needs %2")
                           .arg(isTooSmall ? declaration.storageCells : std::max(declaration.storageCells, needed))
                           .arg(needed));
    m_storage->setToolTip(isTooSmall ? tr("Choose other values than 'as written' to get a storage that grows to fit.")
                                     : QString());
    setStyleProperty(m_storage, "role", isTooSmall ? "bad" : "muted");
}

void BuilderPanel::editScript(const std::function<void(const syntax::Module&)>& edit) {
    try {
        edit(syntax::readScript(m_currentScript()).module);
        showDeclaration();
    } catch (const Error& error) {
        showDeclaration();
        m_notice->setText(error.kind == ErrorKind::Syntax
                              ? tr("Mend the syntax error on line %1 first.").arg(error.span.line)
                              : tr("Not changed: %1.").arg(toQt(error.message)));
        setStyleProperty(m_notice, "role", "bad");
    }
}

void BuilderPanel::change(const std::function<void(TensorSpec&)>& modify, bool isContinuation) {
    editScript([&](const syntax::Module& module) {
        Declaration& declaration = *current();
        TensorSpec wanted = declaration.spec;
        modify(wanted);
        if (wanted == declaration.spec)
            return;
        if (!isAddressable(wanted.layout))
            throw ShapeError("its cells could not be counted in 64 bits");
        const std::optional<TextEdit> edit = redeclare(module, declaration, wanted);
        if (!edit)
            throw UsageError("line {} no longer makes {}, so run the script first", declaration.statement.line,
                             declaration.name);
        declaration.spec = wanted;
        m_focus.setTensor(declaration.name);
        emit editRequested(*edit, isContinuation);
    });
}

void BuilderPanel::addTensor() {
    editScript([this](const syntax::Module& module) {
        const auto [name, edit] = declareNew(module, m_focus.latest() ? m_focus.latest()->run : Run(),
                                             {.layout = Layout::contiguous({3, 4})});
        m_focus.setTensor(name);
        emit editRequested(edit, false);
    });
}

} // namespace stridescope
