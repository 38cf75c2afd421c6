#include "core/script/edit/tensor_text.h"

#include "core/base/text.h"
#include "core/layout/overlap.h"
#include "core/script/edit/literals.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace stridescope::edit {
namespace {

std::string deviceOption(const std::string& device) {
    return device.empty() ? "" : ", device=" + device;
}

/// `implied` is the dtype that the call gives when it is told none.
std::string optionsText(DType dtype, DType implied, const std::string& device) {
    return (dtype == implied ? "" : fmt::format(", dtype=torch.{}", dtypeName(dtype))) + deviceOption(device);
}

std::string castText(DType from, DType to) {
    return from == to ? "" : fmt::format(".to(torch.{})", dtypeName(to));
}

DType dtypeOfLiterals(DType dtype) {
    return Scalar(0).roundedTo(dtype).defaultDType();
}

/// The dtype in which a rule is computed before the cast, since PyTorch has no exact `arange` in the narrow ones.
DType workingDType(DType dtype) {
    if (!isFloating(dtype))
        return DType::Int64;
    return dtype == DType::Float64 ? DType::Float64 : DType::Float32;
}

bool haveSameBits(const Values& values, int64_t first, int64_t second) {
    const int64_t bytes = itemSize(values.dtype);
    return std::memcmp(values.bytes.data() + first * bytes, values.bytes.data() + second * bytes, bytes) == 0;
}

/// Whether each value is `valueAt(position)`, bit for bit, once that is rounded to their dtype.
template <class ValueAt>
bool matchesRule(const Values& values, const ValueAt& valueAt) {
    const int64_t bytes = itemSize(values.dtype);
    std::array<std::byte, sizeof(double)> element{};
    for (int64_t i = 0; i < values.size(); ++i) {
        Scalar(valueAt(static_cast<double>(i))).store(values.dtype, element.data());
        if (std::memcmp(element.data(), values.bytes.data() + i * bytes, bytes) != 0)
            return false;
    }
    return true;
}

std::string constantText(const Scalar& value, DType dtype, int64_t count, const std::string& device) {
    if (value.toDouble() == 0 && !std::signbit(value.toDouble()))
        return storageText(Fill::Zeros, dtype, count, device);
    if (value.toDouble() == 1)
        return storageText(Fill::Ones, dtype, count, device);
    return fmt::format("torch.full(({},), {}{})", count, literalOf(value, dtype),
                       optionsText(dtype, dtypeOfLiterals(dtype), device));
}

/// "3" for an integer dtype; "3." and "0.5" for a floating one.
std::string boundText(double value, DType dtype) {
    if (value != std::trunc(value))
        return floatText(value);
    return fmt::format("{}{}", static_cast<int64_t>(value), isFloating(dtype) ? "." : "");
}

/// In the working dtype of `dtype`.
std::string arangeText(double start, double step, int64_t count, DType dtype, const std::string& device) {
    std::string bounds = boundText(start + step * static_cast<double>(count), dtype);
    if (start != 0 || step != 1)
        bounds = boundText(start, dtype) + ", " + bounds;
    if (step != 1)
        bounds += ", " + boundText(step, dtype);
    return fmt::format("torch.arange({}{})", bounds,
                       optionsText(workingDType(dtype), dtypeOfLiterals(workingDType(dtype)), device));
}

/// A progression whose every term is exact in the working dtype, so that `arange` gives it however it is computed.
std::optional<std::string> exactProgressionText(const Values& cells, const std::string& device) {
    const double start = cells[0].toDouble();
    const double step = cells[1].toDouble() - start;
    const double reach = std::abs(start) + std::abs(step) * static_cast<double>(cells.size());
    const DType working = workingDType(cells.dtype);
    double scale = 1; // that makes each term a whole number
    while (scale < 0x1p16 && (std::fmod(start * scale, 1) != 0 || std::fmod(step * scale, 1) != 0))
        scale *= 2;
    const bool isExact = scale < 0x1p16 && reach * scale <= (working == DType::Float32 ? 0x1p24 : 0x1p53);
    if (step == 0 || !isExact || !matchesRule(cells, [&](double position) { return start + step * position; }))
        return std::nullopt;
    return arangeText(start, step, cells.size(), cells.dtype, device) + castText(working, cells.dtype);
}

/// A progression with a step such as 0.1. `arange` would round that differently on each device, so it only counts.
std::optional<std::string> scaledProgressionText(const Values& cells, const std::string& device) {
    const auto shortened = [](double value) { return std::strtod(fmt::format("{:.4g}", value).c_str(), nullptr); };
    const int64_t last = cells.size() - 1;
    const double start = shortened(cells[0].toDouble());
    const double step = shortened((cells[last].toDouble() - start) / static_cast<double>(last));
    const auto term = [&](double position) {
        return Scalar(position * step + start).roundedTo(workingDType(cells.dtype));
    };
    if (!std::isfinite(step) || step == 0 || !matchesRule(cells, term))
        return std::nullopt;
    return fmt::format("(torch.arange({}, dtype=torch.float64) * {}{}){}{}", cells.size(), floatText(step),
                       start == 0 && step > 0 ? "" : " + " + floatText(start), castText(DType::Float64, cells.dtype),
                       device.empty() ? "" : ".to(" + device + ")");
}

/// Nothing if the cells follow no rule, or are so few that a list is plainer.
std::optional<std::string> ruleText(const Values& cells, const std::string& device) {
    const DType dtype = cells.dtype;
    const int64_t count = cells.size();
    if (count == 0)
        return fmt::format("torch.empty(0{})", optionsText(dtype, DType::Float32, device));
    const bool isConstant = std::equal(cells.bytes.begin() + itemSize(dtype), cells.bytes.end(), cells.bytes.begin());
    if (isConstant && count > 1)
        return constantText(cells[0], dtype, count, device);
    const auto isMadeBy = [&](Fill fill) { return cells == filled(fill, dtype, count); };
    if (isFloating(dtype) && isMadeBy(Fill::Sines))
        return storageText(Fill::Sines, dtype, count, device);
    if (count > 6 && isMadeBy(Fill::Alternating))
        return storageText(Fill::Alternating, dtype, count, device);
    if (count < 3)
        return std::nullopt;
    if (std::optional<std::string> text = exactProgressionText(cells, device))
        return text;
    return isFloating(dtype) && count > 6 ? scaledProgressionText(cells, device) : std::nullopt;
}

std::string reshapeText(const Dims& sizes) {
    if (sizes.size() == 1)
        return "";
    return sizes.empty() ? ".reshape(())" : fmt::format(".reshape({})", fmt::join(sizes, ", "));
}

/// What a layout that does not overlap itself holds of a storage.
struct StoragePart {
    StoragePart(const Values& cells, const Layout& view) : layout(view), elements(cells.dtype, view.numel()) {
        const int64_t bytes = itemSize(cells.dtype);
        std::vector<bool> isElement(cells.size());
        Dims index(view.rank());
        for (int64_t i = 0; i < elements.size(); ++i, nextIndex(index, view.sizes)) {
            const int64_t cell = view.cellOf(index);
            std::memcpy(elements.bytes.data() + i * bytes, cells.bytes.data() + cell * bytes, bytes);
            isElement[cell] = true;
        }
        const int64_t firstGap = std::find(isElement.begin(), isElement.end(), false) - isElement.begin();
        for (int64_t cell = firstGap; cell < cells.size(); ++cell) {
            if (!isElement[cell] && !haveSameBits(cells, cell, firstGap))
                return;
        }
        gapValue = firstGap < cells.size() ? cells[firstGap] : Scalar(0);
    }

    Layout layout;
    Values elements;
    std::optional<Scalar> gapValue; ///< Of all other cells, if they are alike.
};

/// The ways to write a storage as one value everywhere, with elements copied over it. The plainest is first.
std::vector<StoragePart> partsWithUniformGaps(const Values& cells, const Layout& layout) {
    Layout unexpanded = layout;
    for (int dim = 0; dim < layout.rank(); ++dim) {
        if (layout.strides[dim] == 0)
            unexpanded.sizes[dim] = 1;
    }
    const Layout spanned{{layout.cellsNeeded() - layout.offset}, {1}, layout.offset};
    std::vector<StoragePart> parts;
    for (const Layout& candidate : {unexpanded, spanned}) {
        if (findSelfOverlap(candidate).answer == Overlap::No)
            parts.emplace_back(cells, candidate);
    }
    std::erase_if(parts, [](const StoragePart& part) { return !part.gapValue; });
    return parts;
}

std::string stridedText(const Values& cells, const Layout& layout, const std::string& device) {
    if (const std::optional<std::string> rule = ruleText(cells, device))
        return *rule + viewText(layout);
    std::vector<StoragePart> parts;
    if (!layout.isEmpty() && layout.cellsNeeded() <= cells.size())
        parts = partsWithUniformGaps(cells, layout);
    auto part = std::find_if(parts.begin(), parts.end(),
                             [](const StoragePart& each) { return ruleText(each.elements, "").has_value(); });
    if (part == parts.end() && !parts.empty() && parts[0].elements.size() < cells.size())
        part = parts.begin();
    if (part == parts.end())
        return storageText(cells, device) + viewText(layout);
    return fmt::format("{}{}.copy_({}){}", constantText(part->gapValue.value_or(0), cells.dtype, cells.size(), device),
                       viewText(part->layout), elementsText(part->elements, part->layout.sizes, device),
                       part->layout == layout ? "" : viewText(layout));
}

std::string leafText(const TensorToWrite& tensor) {
    const Layout& layout = tensor.layout;
    const Values& cells = tensor.cells;
    const bool isPlain = layout == Layout::contiguous(layout.sizes) && layout.numel() <= cells.size();
    const bool dropsSpareCells = !tensor.keepsSpareCells || layout.isEmpty() || layout.rank() == 0;
    if (isPlain && (dropsSpareCells || layout.numel() == cells.size())) {
        Values elements = cells;
        elements.bytes.resize(layout.numel() * itemSize(cells.dtype));
        return elementsText(elements, layout.sizes, tensor.device);
    }
    if (!tensor.hasOnlyElements)
        return stridedText(cells, layout, tensor.device);
    return fmt::format("torch.empty({}{}){}.copy_({})", layout.cellsNeeded(),
                       optionsText(cells.dtype, DType::Float32, tensor.device), viewText(layout),
                       elementsText(cells, layout.sizes, tensor.device));
}

} // namespace

std::string tensorText(const TensorToWrite& tensor) {
    return leafText(tensor) + (tensor.requiresGrad ? ".requires_grad_()" : "");
}

std::string elementsText(const Values& elements, const Dims& sizes, const std::string& device) {
    const DType dtype = elements.dtype;
    if (elements.size() == 0)
        return fmt::format("torch.empty({}{})", tupleText(sizes), optionsText(dtype, DType::Float32, device));
    if (sizes.empty())
        return fmt::format("torch.tensor({}{})", literalOf(elements[0], dtype),
                           optionsText(dtype, dtypeOfLiterals(dtype), device));
    return storageText(elements, device) + reshapeText(sizes);
}

std::string storageText(const Values& cells, const std::string& device) {
    if (const std::optional<std::string> rule = ruleText(cells, device))
        return *rule;
    return fmt::format("torch.tensor({}{})", listOf(cells),
                       optionsText(cells.dtype, dtypeOfLiterals(cells.dtype), device));
}

std::string storageText(Fill fill, DType dtype, int64_t count, const std::string& device) {
    const std::string options = optionsText(dtype, DType::Float32, device);
    const std::string cast = castText(workingDType(dtype), dtype);
    switch (fill) {
    case Fill::Arange:
        if (dtype == DType::Bool) // PyTorch has no such arange
            return fmt::format("torch.arange({}{}).bool()", count, deviceOption(device));
        return fmt::format("torch.arange({}{}{})", count, dtype == DType::Float32 ? "." : "", options);
    case Fill::Ones: return fmt::format("torch.ones({}{})", count, options);
    case Fill::Rand:
    case Fill::Randn:
        if (!isFloating(dtype))
            return fmt::format("torch.randint({}, ({},){})", dtype == DType::Bool ? 2 : 10, count, options);
        return fmt::format("torch.{}({}{})", fill == Fill::Rand ? "rand" : "randn", count, options);
    case Fill::Counting: return arangeText(1, 1, count, dtype, device) + cast;
    case Fill::Sines: return arangeText(1, 1, count, dtype, device) + ".sin()" + cast;
    case Fill::Alternating: return "(" + arangeText(0, 1, count, dtype, device) + " % 2)" + cast;
    default: return fmt::format("torch.zeros({}{})", count, options);
    }
}

std::string viewText(const Layout& layout, bool spellsZeroOffset) {
    return fmt::format(".as_strided({}, {}{})", tupleText(layout.sizes), tupleText(layout.strides),
                       spellsZeroOffset || layout.offset != 0 ? fmt::format(", {}", layout.offset) : "");
}

bool followsRule(const Values& cells) {
    return ruleText(cells, "").has_value() || std::any_of(fixedFills.begin(), fixedFills.end(), [&](Fill fill) {
               return cells == filled(fill, cells.dtype, cells.size());
           });
}

std::string deviceText(std::string_view device) {
    if (device == "cpu")
        return "";
    return stringLiteral(device.ends_with(":0") ? device.substr(0, device.size() - 2) : device);
}

} // namespace stridescope::edit
