#include "core/checks/compare/layer_errors.h"

#include "core/checks/closeness/closeness.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace stridescope::compare {
namespace {

using namespace record;

/// Rounding rarely makes the error grow by this much in one step.
constexpr double leastJump = 30;

const Values* firstValuesOf(const Step& step) {
    if (step.outputs.empty() || step.leavesUnwritten || step.isSetUp)
        return nullptr;
    const std::optional<Values>& values = step.outputs[0].values ? step.outputs[0].values : step.sample;
    return values && isFloating(values->dtype) ? &*values : nullptr;
}

int firstNonFiniteStep(const Run& run) {
    const auto found = std::ranges::find_if(
        run.findings, [](const Finding& each) { return each.kind == FindingKind::NonFinite && each.step >= 0; });
    return found == run.findings.end() ? -1 : outerStepOf(run, found->step);
}

} // namespace

std::optional<double> errorOfRow(const TraceRow& row, const Run& left, const Run& right) {
    const Values* a = row.left < 0 ? nullptr : firstValuesOf(left.steps[row.left]);
    const Values* b = row.right < 0 ? nullptr : firstValuesOf(right.steps[row.right]);
    if (!a || !b || a->size() != b->size())
        return std::nullopt;
    double distance = 0;
    double magnitude = 0;
    for (int64_t i = 0; i < a->size(); ++i) {
        distance = std::max(distance, closeness::distanceAt(*a, *b, i));
        if (const double size = std::abs((*a)[i].toDouble()); std::isfinite(size))
            magnitude = std::max(magnitude, size);
    }
    return magnitude > 0 ? distance / magnitude : distance;
}

std::vector<LayerError> layerErrorsOf(const std::vector<TraceRow>& rows, const Run& left, const Run& right) {
    std::vector<LayerError> layers;
    std::map<std::pair<std::string, bool>, size_t> positions;
    for (const TraceRow& row : rows) {
        const std::optional<double> error = errorOfRow(row, left, right);
        if (!error || left.steps[row.left].module.empty())
            continue;
        const Step& step = left.steps[row.left];
        const LayerError layer{step.module, step.op, step.phase == Phase::Backward, *error};
        const auto [entry, isNew] = positions.try_emplace({layer.module, layer.isBackward}, layers.size());
        if (isNew)
            layers.push_back(layer);
        else if (layer.error > layers[entry->second].error)
            layers[entry->second] = layer;
    }
    return layers;
}

int rowWhereErrorJumps(const std::vector<TraceRow>& rows, int line, int lastRow, const Run& left, const Run& right) {
    const int nonFiniteLeft = firstNonFiniteStep(left);
    const int nonFiniteRight = firstNonFiniteStep(right);
    int found = -1;
    double largestJump = leastJump;
    double earlierError = 0;
    for (int row = 0; row <= lastRow; ++row) {
        const TraceRow& pair = rows[row];
        const std::optional<double> error = errorOfRow(pair, left, right);
        if (!error)
            continue;
        const Step& step = left.steps[pair.left];
        if (step.statement.line == line) {
            if ((pair.left == nonFiniteLeft) != (pair.right == nonFiniteRight))
                return row;
            const DType dtype =
                closeness::coarserOf(firstValuesOf(step)->dtype, firstValuesOf(right.steps[pair.right])->dtype);
            if (const double jump = *error / std::max(earlierError, spacingAt(1, dtype)); jump > largestJump) {
                largestJump = jump;
                found = row;
            }
        }
        // Each side draws its own random inputs, and is then handed those of the first.
        if (!step.inputs.empty() && std::ranges::count(left.randomLines, step.statement.line) == 0)
            earlierError = std::max(earlierError, *error);
    }
    return found;
}

} // namespace stridescope::compare
