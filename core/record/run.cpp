#include "core/record/run.h"

#include <algorithm>
#include <array>

namespace stridescope::record {
namespace {

/// Keeps the order within each list.
template <class T>
std::vector<const T*> mergedByStatement(const std::vector<T>& tensors, const std::vector<T>& arrays) {
    std::vector<const T*> all;
    auto array = arrays.begin();
    for (const T& tensor : tensors) {
        for (; array != arrays.end() && array->statement.begin < tensor.statement.begin; ++array)
            all.push_back(&*array);
        all.push_back(&tensor);
    }
    for (; array != arrays.end(); ++array)
        all.push_back(&*array);
    return all;
}

} // namespace

Dims TensorInfo::byteStrides() const {
    Dims bytes = layout.strides;
    for (int64_t& stride : bytes) // unsigned, since a worker may send any number
        stride = static_cast<int64_t>(static_cast<uint64_t>(stride) * static_cast<uint64_t>(itemSize(dtype)));
    return bytes;
}

std::string CallFrame::moduleName() const {
    return module.empty() ? model : model + "." + module;
}

int Run::fileAt(std::string_view path) const {
    const auto found = std::ranges::find(files, path, &SourceFile::path);
    return found == files.end() ? -1 : static_cast<int>(found - files.begin()) + 1;
}

bool Run::isOuter(const Step& step) const {
    if (step.parent < 0 || !step.node.empty())
        return true;
    const Step& parent = steps[step.parent];
    return step.span != parent.span || step.file != parent.file || step.fileLine != parent.fileLine;
}

void Run::placeFinding(Finding& finding, int step) const {
    while (!isOuter(steps[step]))
        step = steps[step].parent;
    const int forward = steps[step].forwardStep;
    if (forward >= 0)
        return placeFinding(finding, forward);
    finding.module = steps[step].module;
    finding.op = steps[step].op;
}

const NamedTensor* Run::tensor(std::string_view name) const {
    const auto found =
        std::find_if(tensors.begin(), tensors.end(), [&](const NamedTensor& tensor) { return tensor.name == name; });
    return found == tensors.end() ? nullptr : &*found;
}

const NamedTensor* Run::tensorOrArray(std::string_view name) const {
    const auto found = std::ranges::find(arrays, name, &NamedTensor::name);
    return found == arrays.end() ? tensor(name) : &*found;
}

const NamedTensor* Run::baseOf(const TensorInfo& array) const {
    if (!array.arrayFlags || array.arrayFlags->ownsData)
        return nullptr;
    for (const std::vector<NamedTensor>* candidates : {&arrays, &tensors}) {
        for (const NamedTensor& other : *candidates) {
            if (other.storage == array.storage && (!other.arrayFlags || other.arrayFlags->ownsData))
                return &other;
        }
    }
    return nullptr;
}

std::vector<const NamedTensor*> Run::tensorsAndArrays() const {
    return mergedByStatement(tensors, arrays);
}

std::vector<const Change*> Run::allChanges() const {
    return mergedByStatement(changes, arrayChanges);
}

bool Run::isClean() const {
    return status == Status::Ok && std::ranges::none_of(findings, &Finding::isFault);
}

Layout sampleOf(const Layout& layout) {
    constexpr int wantedBits = 10;
    const auto longDims = static_cast<int>(std::ranges::count_if(layout.sizes, [](int64_t size) { return size > 1; }));
    const int64_t kept = int64_t{1} << (wantedBits / std::max(longDims, 1));
    Layout sample = layout;
    for (int dim = 0; dim < layout.rank(); ++dim) {
        const int64_t step = std::max<int64_t>((layout.sizes[dim] + kept - 1) / kept, 1);
        sample.sizes[dim] = (layout.sizes[dim] + step - 1) / step;
        sample.strides[dim] *= step;
    }
    return sample;
}

std::string_view statusName(Status status) {
    return std::array{"ok", "error", "crash", "timeout", "unsupported"}[static_cast<size_t>(status)];
}

std::string_view severityName(Severity severity) {
    return std::array{"note", "warning", "error"}[static_cast<size_t>(severity)];
}

std::string_view phaseName(Phase phase) {
    return phase == Phase::Forward ? "forward" : "backward";
}

} // namespace stridescope::record
