#pragma once

#include "core/picture/picture.h"

#include <unordered_map>

namespace stridescope::picture {

/// Smaller boxes are drawn as one mosaic.
inline constexpr double leastBox = 0.75;

/// The labels of one part of the picture. They are all drawn at one size, or none is.
class Labels {
public:
    void add(const Box& box, std::string text, Colour colour);
    bool fit() const { return m_size > 0; }
    void addTo(Layer& layer) const;

private:
    std::vector<Shape> m_shapes;
    double m_size = 1;
};

/// "@12". The sign keeps an address from looking like a value.
std::string addressLabel(int64_t cell);
/// With as many digits as the box has room for.
std::string valueLabel(double value, const Box& box);
/// "1,2", or "12" if the box has no room for commas and every index of these sizes is one digit.
std::string indexLabel(const Dims& index, const Dims& sizes, const Box& box);

/// What the two parts of a picture are drawn with.
class Composer {
public:
    Composer(const PictureSubject& of, const Frame& in, const Colouring& colours, const Ink& with)
        : subject(of), layout(of.view.layout), frame(in), colouring(colours), ink(with) {}

    /// The dimension of any view whose index gives the colours, or -1. It is the same axis in all that have it.
    int colourDimOf(const StorageView& view) const;
    /// `isCoarse` gives bands along the dimension, since a colour for each index would only flicker.
    Colour groupColour(const StorageView& view, const Dims& index, bool isCoarse) const;
    bool isOutside(int64_t cell) const { return cell < 0 || cell >= subject.storageCells; }
    /// It lies outside the storage, or a negative stride that is not allowed led to it.
    bool offends(const Dims& index) const;

    /// A box, with a badge if several indices share `cell`. Returns the room that is left for its label.
    Box addBox(Layer& layer, const Box& box, Colour fill, bool isWrong, std::optional<int64_t> cell);
    void addGap(Layer& layer, const Box& box, bool isWrong) const;
    void addLabel(Layer& layer, const Box& box, std::string text, Shape::Align align = Shape::Centre) const;
    /// Empty if it does not fit.
    static std::string fitted(std::string text, const Box& box);

    const PictureSubject& subject;
    const Layout& layout;
    const Frame& frame;
    const Colouring& colouring;
    const Ink& ink;

private:
    std::unordered_map<int64_t, std::string> m_badges;
};

void composeTensor(Composer& composer, std::vector<Layer>& layers);
void composeSpans(const Composer& composer, const StorageView& view, const Box& lane, Layer& layer);
void composeStorage(Composer& composer, std::vector<Layer>& layers);

} // namespace stridescope::picture
