#pragma once

#include "core/picture/memory_order_picture.h"
#include "core/script/edit/text_edit.h"
#include "views/common/field_feed.h"
#include "views/common/panel.h"
#include "views/common/picture_actions.h"

class QComboBox;
class QLabel;
class QStackedWidget;
class QToolButton;

namespace stridescope::panels {

class AxisNamesField;
class ElidedLabel;
class LayoutCanvas;
class MemoryCanvas;
class SliceBar;

/// The current tensor: its layout in numbers and in words, one of its two pictures, and the address of what is pointed
/// at. Until the user chooses, it shows the elements if they can be labelled, and otherwise the memory order.
class LayoutPanel final : public Panel {
    Q_OBJECT

public:
    /// `script` gives the text that is in the editor now.
    LayoutPanel(Focus& focus, Workers& workers, std::function<std::string()> script);

    LayoutCanvas& canvas() const { return *m_canvas; }
    PictureActions& pictureActions() const { return *m_pictureActions; }
    /// The picture that is shown, with the tensor's name, sizes and strides.
    std::optional<Drawing> drawing() const;

    /// Keeps a lane with the index that reaches each cell, which otherwise shows only while stepping.
    void setShowsIndices(bool showsIndices);
    /// Back to the default picture and colours, with no ruler and no other views.
    void resetChoices();
    /// Without the buttons that an audience has no use for.
    void setBare(bool isBare);

signals:
    void editRequested(const std::vector<edit::TextEdit>& edits, bool isContinuation);
    void enlargementRequested();
    /// The picture is cramped, and would do with this many pixels more in height.
    void roomWanted(int pixels);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    double unit() const { return fontMetrics().height(); }
    void refresh() override;
    void makeHeader();
    void makeElementControls();
    QLayout* makeFooter();
    void showControls(bool hasTensor, bool showsMemory, size_t otherViews);
    void offerColourings(const record::NamedTensor& tensor, int leadingHue);
    void showFacts(const record::NamedTensor& tensor, bool showsMemory);
    bool prefersMemoryOrder(picture::PictureSubject subject, const picture::MemoryScene& scene) const;
    void showElements(const record::NamedTensor& tensor, picture::PictureSubject subject);
    /// Null for colouring by a dimension.
    FieldFeed* feedFor(const record::NamedTensor& tensor, const picture::Facets& facets);
    void askForHeight(double lines);
    void showAddress();

    Focus& m_focus;
    FieldFeed m_feed;
    FieldFeed m_left;
    FieldFeed m_right;
    picture::Axes m_axes; ///< Of the tensor that is shown.
    int m_neededHeight = 0;
    bool m_showsIndices = false;
    bool m_isBare = false;
    bool m_prefersMemoryOrder = false;
    // What the user has chosen. Each comes back whenever the tensor allows it.
    std::optional<bool> m_wantsMemoryOrder;
    std::optional<int> m_wantedColouring;
    std::optional<int> m_wantedHue;

    QWidget* m_header;
    QWidget* m_elementControls;
    QLayout* m_facts;
    SliceBar* m_slices;
    QStackedWidget* m_pictures;
    LayoutCanvas* m_canvas;
    MemoryCanvas* m_memory;
    AxisNamesField* m_names;
    PictureActions* m_pictureActions = nullptr;
    QComboBox* m_tensor = nullptr;
    ElidedLabel* m_summary = nullptr;
    QToolButton* m_showMemory = nullptr;
    QToolButton* m_showElements = nullptr;
    QComboBox* m_colouring = nullptr;
    QToolButton* m_stacks = nullptr;
    QToolButton* m_ruler = nullptr;
    std::vector<QToolButton*> m_elementButtons;
    std::vector<QToolButton*> m_commonButtons;
    QLayout* m_context = nullptr; ///< Which run and which moment the memory order picture is of.
    ElidedLabel* m_address = nullptr;
    QLabel* m_namesLabel = nullptr;
    QLabel* m_misread = nullptr;
    QLabel* m_stopText = nullptr;
};

} // namespace stridescope::panels
