#include "core/layout/picture.h"

#include "core/base/text.h"
#include "core/layout/facts.h"
#include "core/layout/overlap.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace stridescope {
namespace {

constexpr int64_t mostRows = 16;
constexpr int64_t mostColumns = 32;
constexpr int64_t mostElements = 512;
constexpr int64_t longestShownGap = 12;
constexpr double boxHeight = 2.2;
constexpr double characterWidth = 0.56;
constexpr double margin = 0.8;
constexpr double labelHeight = 1.2;
constexpr double headingHeight = 1.4;

class Composer {
public:
    Composer(const PictureSubject& subject, double availableWidth, Picture& picture)
        : m_subject(subject), m_layout(subject.layout), m_picture(picture), m_right(availableWidth - margin) {
        const int64_t highest = std::max(m_layout.cellsNeeded(), subject.storageCells);
        m_boxWidth = std::max(2.9, 0.9 + characterWidth * static_cast<double>(std::max<size_t>(
                                                              std::to_string(highest).size(), subject.cells ? 5 : 1)));
    }

    void compose() {
        if (m_layout.isEmpty())
            composeEmptyTensor();
        else
            composeTensor();
        m_y += 1.1;
        composeStorage();
        m_picture.height = m_y + margin / 2;
    }

private:
    void add(Shape shape) {
        m_picture.width = std::max(m_picture.width, shape.box.x + shape.box.width + margin);
        m_picture.shapes.push_back(std::move(shape));
    }

    static double widthOf(const std::string& text) { return characterWidth * characterCount(text); }

    void heading(const std::string& text) {
        add({Shape::Heading, {margin, m_y, std::min(widthOf(text), m_right - margin), headingHeight}, text});
        m_y += headingHeight;
    }

    Shape boxFor(Shape::Kind kind, double x, double y, int64_t cell, int64_t group, int64_t reach) const {
        const bool isOutside = cell < 0 || cell >= m_subject.storageCells;
        const std::string text = !m_subject.cells ? std::to_string(cell)
                                 : isOutside      ? "?"
                                                  : briefNumber((*m_subject.cells)[cell].toDouble(), 2);
        return {kind, {x, y, m_boxWidth, boxHeight}, text, cell, {}, group, reach, isOutside};
    }

    /// Rows have a colour each; in a single row, elements do not.
    int64_t groupOf(const Dims& index) const {
        return index.size() < 2
                   ? 0
                   : ravel({index.begin(), index.end() - 1}, {m_layout.sizes.begin(), m_layout.sizes.end() - 1});
    }

    void addVoid(const std::string& text) {
        add({Shape::Void, {margin, m_y + 0.2, widthOf(text) + 3, boxHeight}, text});
        m_y += boxHeight + 0.2;
    }

    void composeEmptyTensor() {
        const auto dim = std::find(m_layout.sizes.begin(), m_layout.sizes.end(), 0) - m_layout.sizes.begin();
        heading(fmt::format("Tensor: dimension {} has size 0, so no index ever uses its strides", dim));
        std::vector<std::string> sizes;
        for (const int64_t size : m_layout.sizes)
            sizes.push_back(std::to_string(size));
        addVoid(sizes.size() > 1 ? join(sizes, " × ") + " = 0 elements" : "0 elements");
    }

    void composeTensor() {
        const int rank = m_layout.rank();
        const int64_t fittingColumns = std::max<int64_t>(static_cast<int64_t>((m_right - margin - 2) / m_boxWidth), 4);
        m_columns = rank < 1 ? 1 : std::min({m_layout.sizes[rank - 1], mostColumns, fittingColumns});
        m_rows = rank < 2 ? 1 : std::min(m_layout.sizes[rank - 2], m_layout.numel() > mostElements ? 4 : mostRows);
        const Dims leading(m_layout.sizes.begin(), m_layout.sizes.end() - std::min(rank, 2));
        const int64_t facets =
            std::min(checkedNumel(leading), std::max<int64_t>(mostElements / (m_rows * m_columns), 1));
        if (rank == 1 && m_layout.numel() <= mostElements / 4)
            m_columns = m_layout.sizes[0];
        const int64_t shown = facets * m_rows * m_columns;
        heading(rank == 0 ? "Tensor: 0-d, one element with no index"
                : shown == m_layout.numel()
                    ? "Tensor"
                    : fmt::format("Tensor: the first {} of {} elements", shown, m_layout.numel()));
        if (rank == 1) {
            composeVector();
            return;
        }
        const double facetWidth = (rank >= 2 ? 1.4 : 0) + static_cast<double>(m_columns) * m_boxWidth;
        const double facetHeight =
            (rank > 2 ? labelHeight : 0) + (rank > 0 ? labelHeight : 0) + static_cast<double>(m_rows) * boxHeight;
        double x = margin;
        for (int64_t facet = 0; facet < facets; ++facet, x += facetWidth + 1.2) {
            if (facet > 0 && x + facetWidth > m_right) {
                x = margin;
                m_y += facetHeight + 0.4;
            }
            composeFacet(unravel(facet, leading), x, facetWidth);
        }
        m_y += facetHeight;
    }

    void addElement(const Dims& index, double x, double y) {
        const int64_t cell = m_layout.cellOf(index);
        Shape shape = boxFor(Shape::Element, x, y, cell, groupOf(index), indicesAt(m_layout, cell, 0).count);
        shape.index = index;
        add(std::move(shape));
        m_reached.insert(cell);
    }

    void composeVector() {
        double x = margin;
        for (int64_t i = 0; i < m_columns; ++i, x += m_boxWidth) {
            wrap(x, m_boxWidth);
            add({Shape::Label, {x, m_y, m_boxWidth, labelHeight}, std::to_string(i)});
            addElement({i}, x, m_y + labelHeight);
        }
        m_y += labelHeight + boxHeight;
    }

    void composeFacet(Dims index, double x, double width) {
        if (m_layout.rank() == 0) {
            addElement({}, x, m_y);
            return;
        }
        const double left = x + width - static_cast<double>(m_columns) * m_boxWidth;
        double y = m_y;
        if (!index.empty()) {
            std::string title = indexText(index);
            add({Shape::Label, {left, y, x + width - left, labelHeight}, title.insert(title.size() - 1, ", :, :")});
            y += labelHeight;
        }
        for (int64_t column = 0; column < m_columns; ++column)
            add({Shape::Label,
                 {left + static_cast<double>(column) * m_boxWidth, y, m_boxWidth, labelHeight},
                 std::to_string(column)});
        y += labelHeight;
        index.resize(m_layout.rank());
        for (int64_t row = 0; row < m_rows; ++row, y += boxHeight) {
            add({Shape::Label, {x, y, left - x, boxHeight}, std::to_string(row)});
            for (int64_t column = 0; column < m_columns; ++column) {
                index[index.size() - 2] = row;
                index.back() = column;
                addElement(index, left + static_cast<double>(column) * m_boxWidth, y);
            }
        }
    }

    void wrap(double& x, double width) {
        if (x > margin && x + width > m_right) {
            x = margin;
            m_y += boxHeight + labelHeight + 0.2;
        }
    }

    void addCell(int64_t cell, double& x) {
        wrap(x, m_boxWidth);
        const CellReach reach = indicesAt(m_layout, cell, 1);
        const bool isReached = reach.count > 0 || m_reached.contains(cell);
        Shape shape = boxFor(isReached ? Shape::Cell : Shape::Gap, x, m_y, cell,
                             reach.count > 0 ? groupOf(reach.indices[0]) : 0, reach.count);
        if (m_subject.cells)
            add({Shape::Label, {x, m_y + boxHeight, m_boxWidth, labelHeight}, std::to_string(cell)});
        add(std::move(shape));
        x += m_boxWidth;
    }

    /// The cells from `first` to before `end`, which no shown element reaches.
    void addStretch(int64_t first, int64_t end, double& x) {
        if (end - first <= longestShownGap) {
            for (int64_t cell = first; cell < end; ++cell)
                addCell(cell, x);
            return;
        }
        const std::string text = fmt::format("… {} more …", end - first - 2);
        addCell(first, x);
        wrap(x, widthOf(text) + 0.6);
        add({Shape::Elision, {x, m_y, widthOf(text) + 0.6, boxHeight}, text});
        x += widthOf(text) + 0.6;
        addCell(end - 1, x);
    }

    void composeStorage() {
        heading("Storage: " + counted(m_subject.storageCells, "cell"));
        if (m_subject.storageCells == 0 && m_reached.empty())
            addVoid("a null pointer");
        m_y += 0.2;
        double x = margin;
        int64_t next = std::min<int64_t>(0, m_reached.empty() ? 0 : *m_reached.begin());
        for (const int64_t cell : m_reached) {
            addStretch(next, cell, x);
            addCell(cell, x);
            next = cell + 1;
        }
        addStretch(next, m_subject.storageCells, x);
        m_y += x > margin ? boxHeight + labelHeight : 0;
    }

    const PictureSubject& m_subject;
    const Layout& m_layout;
    Picture& m_picture;
    double m_right;
    double m_boxWidth;
    double m_y = 0;
    int64_t m_rows = 1;
    int64_t m_columns = 1;
    std::set<int64_t> m_reached;
};

} // namespace

Picture::Picture(const PictureSubject& subject, double availableWidth) {
    if (isAddressable(subject.layout))
        Composer(subject, availableWidth, *this).compose();
}

const Shape* Picture::shapeAt(double x, double y) const {
    const auto found = std::find_if(shapes.begin(), shapes.end(), [&](const Shape& shape) {
        return shape.kind <= Shape::Gap && shape.box.contains(x, y);
    });
    return found == shapes.end() ? nullptr : &*found;
}

} // namespace stridescope
