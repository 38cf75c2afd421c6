#pragma once

#include "core/picture/picture.h"

namespace stridescope::picture {

/// What a sentence points at in a tensor's picture.
struct Annotation {
    Dims cells;
    Dims wrongCells;
    std::optional<StorageView> lane; ///< Another layout, to set under the storage.
    std::string caption;             ///< What is wrong.
};

/// Outlines the cells and the elements in them, and crosses out the wrong cells.
Layer annotationLayer(const PictureSubject& subject, const Frame& frame, const Annotation& annotation, const Ink& ink);

/// A line down through the storage and its lanes at the cell that a thread accesses now, with the cell's number.
Layer accessLayer(const Frame& frame, int64_t cell, const Ink& ink);

} // namespace stridescope::picture
