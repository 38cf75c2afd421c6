#include "core/checks/sweep/plan.h"

#include "core/base/text.h"
#include "core/checks/trials/case_checker.h"
#include "core/checks/trials/operand.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace stridescope::sweep {
namespace {

using namespace record;
using namespace trials;

/// With more operands than this, only neighbours are paired, and a case that changes all of them has a short name.
constexpr size_t fewOperands = 6;

bool isShared(LayoutFamily family) {
    return family == LayoutFamily::Broadcast || family == LayoutFamily::Overlapping;
}

/// A tensor of ones reads the same under any strides.
Case withVariedValues(Case one) {
    for (size_t i = 0; i < one.operands.size(); ++i) {
        TrialOperand& operand = one.operands[i];
        if (one.program->roles[i].isPinned || !isFloating(operand.dtype()))
            continue;
        const Values elements = elementsOf(operand);
        Random stream(1, i);
        if (const auto [low, high] = rangeOf(elements); low == high && elements.size() > 1)
            operand = laidOutLike(operand, randomLike(elements, elements.size(), stream), operand.layout);
    }
    return one;
}

} // namespace

Plan::Plan(Case asWritten, TrialRunner& runner, uint64_t seed) : m_asWritten(std::move(asWritten)), m_seed(seed) {
    m_asWritten.isAsWritten = true;
    for (size_t i = 0; i < m_asWritten.operands.size();
         ++i) { // for the poison in its gaps, and the cells after its end
        if (TrialOperand& operand = m_asWritten.operands[i]; !program().roles[i].isPinned)
            operand = relaid(operand, operand.layout);
    }
    Case own = m_asWritten.madeContiguous();
    for (size_t i = 0; i < own.operands.size(); ++i)
        own.operands[i].isAbsent = program().roles[i].kind == OperandRole::OptionalGradient;
    Case contiguous = withVariedValues(own);
    m_baseResult = runner.tryCase(contiguous);
    if (m_baseResult.status == Status::Error) {
        contiguous = own;
        m_baseResult = runner.tryCase(contiguous);
    }
    const std::vector<TrialOutput> outputs = outputsOf(m_baseResult);
    for (const OperandRole& role : program().roles)
        m_isWritten.push_back(findOutput(outputs, TrialOutput::Storage, role.variable) != nullptr);
    addVariant({"", contiguous});
    addFirstTurns();
}

Variant& Plan::addVariant(Variant variant) {
    variant.layouts.clear();
    variant.elements.clear();
    for (size_t i = 0; i < variant.contiguous.operands.size(); ++i) {
        const TrialOperand& operand = variant.contiguous.operands[i];
        std::erase_if(variant.layouts.emplace_back(layoutsFor(operand.layout.sizes)), [&](const NamedLayout& each) {
            return program().roles[i].isPinned || (m_isWritten[i] && isShared(each.family));
        });
        variant.elements.push_back(elementsOf(operand));
    }
    variant.contiguous.contiguous = std::make_shared<Operands>(variant.contiguous.operands);
    return m_variants.emplace_back(std::move(variant));
}

/// The operands take turns, each with its next layout, and the typical layouts come first.
void Plan::addFirstTurns() {
    m_entries.emplace_back();
    m_entries.push_back({&base()});
    std::vector<std::vector<const NamedLayout*>> queues;
    Entry all{&base()};
    for (const std::vector<NamedLayout>& layouts : base().layouts) {
        std::vector<const NamedLayout*>& queue = queues.emplace_back();
        for (const NamedLayout& layout : layouts) {
            if (layout.family != LayoutFamily::Far)
                queue.push_back(&layout);
            if (layout.name == "stepped" && !base().contiguous.operands[queues.size() - 1].isAbsent)
                all.relaid.emplace_back(queues.size() - 1, &layout);
        }
        std::stable_partition(queue.begin(), queue.end(), [](const NamedLayout* each) { return each->isTypical; });
    }
    if (all.relaid.size() > fewOperands) // so that a model is covered even if its time runs out
        m_entries.push_back(std::move(all));
    for (size_t turn = 0, before = 0; before < m_entries.size(); ++turn) {
        before = m_entries.size();
        for (int i = 0; i < std::ssize(queues); ++i) {
            if (turn < queues[i].size())
                m_entries.push_back({&base(), {{i, queues[i][turn]}}});
        }
        if (turn == 0)
            m_firstTurnCount = systematicCount();
    }
}

void Plan::complete(TrialRunner& runner) {
    if (m_isComplete)
        return;
    SizeVariants resized = sizeVariantsOf(base());
    std::vector<Variant> variants = accepted(std::move(resized.variants), runner);
    std::vector<Variant> retyped = dtypeVariantsOf(base());
    std::vector<std::string> dtypes;
    std::ranges::transform(retyped, std::back_inserter(dtypes), &Variant::name);
    for (const Variant& variant : variants) {
        if (variant.isEmpty)
            std::ranges::move(dtypeVariantsOf(variant), std::back_inserter(retyped));
    }
    // A worker tells that a launcher ignores a dtype from the kernels that it has seen launched for the script's own.
    if (program().facts.launchesKernels)
        runner.tryCase(base().contiguous);
    std::ranges::move(accepted(std::move(retyped), runner), std::back_inserter(variants));
    m_variantsLeftOut = std::move(resized.leftOut);
    std::erase_if(dtypes,
                  [&](const std::string& name) { return std::ranges::count(variants, name, &Variant::name) > 0; });
    m_dtypesLeftOut = std::move(dtypes);
    m_isComplete = true;

    addAllAlike(base());
    addPairs();
    // Empty tensors break the most, and cost the least.
    std::stable_partition(variants.begin(), variants.end(), [](const Variant& each) { return each.isEmpty; });
    for (Variant& each : variants) {
        const Variant& variant = addVariant(std::move(each));
        addSingles(variant, !variant.changesSizes);
        addAllAlike(variant);
    }
    addFar();
}

/// An empty variant stays even if it is refused, since with other strides it may get past the checks.
std::vector<Variant> Plan::accepted(std::vector<Variant> variants, TrialRunner& runner) const {
    std::vector<std::string> trials;
    trials.reserve(variants.size());
    for (const Variant& variant : variants)
        trials.push_back(runner.pack(variant.contiguous.operands, program().seed));
    std::vector<TrialResult> results = runner.tryAll(program(), trials);
    std::vector<Variant> kept;
    for (size_t i = 0; i < variants.size(); ++i) {
        variants[i].contiguous.contiguous = nullptr;
        if (fitGradients(variants[i].contiguous, outputsOf(results[i])))
            results[i] = runner.tryCase(variants[i].contiguous);
        const bool isWorthMore = isNeverExcused(results[i]) || variants[i].isEmpty;
        if (results[i].isOk() || (isWorthMore && !variants[i].splitsEqualSizes))
            kept.push_back(std::move(variants[i]));
    }
    return kept;
}

void Plan::addSingles(const Variant& variant, bool isThorough) {
    m_entries.push_back({&variant});
    for (int i = 0; i < std::ssize(variant.layouts); ++i) {
        for (const NamedLayout& layout : variant.layouts[i]) {
            if (layout.family != LayoutFamily::Far && (isThorough || layout.isTypical || layout.layout.isEmpty()))
                m_entries.push_back({&variant, {{i, &layout}}});
        }
    }
}

void Plan::addAllAlike(const Variant& variant) {
    std::map<std::string, Entry> byName;
    for (int i = 0; i < std::ssize(variant.layouts); ++i) {
        for (const NamedLayout& layout : variant.layouts[i]) {
            if (layout.isTypical && !variant.contiguous.operands[i].isAbsent)
                byName.try_emplace(layout.name, Entry{&variant}).first->second.relaid.emplace_back(i, &layout);
        }
    }
    const bool isBase = &variant == &base(); // whose pairs are planned anyway
    // A layout such as channels-last picks another kernel for a whole model, and that may misread the biases.
    for (const auto& [name, entry] : byName) {
        if (!isBase || !byName.contains("stepped"))
            break;
        std::map<int, const NamedLayout*> mixed(entry.relaid.begin(), entry.relaid.end());
        mixed.insert(byName.at("stepped").relaid.begin(), byName.at("stepped").relaid.end());
        if (mixed.size() > std::max<size_t>(entry.relaid.size(), 2))
            m_entries.push_back({&variant, {mixed.begin(), mixed.end()}});
    }
    for (auto& [name, entry] : byName) {
        const bool isPlanned = isBase && name == "stepped" && entry.relaid.size() > fewOperands;
        if (entry.relaid.size() > (isBase ? 2 : 1) && !isPlanned)
            m_entries.push_back(std::move(entry));
    }
}

void Plan::addPairs() {
    const std::vector<std::vector<NamedLayout>>& layouts = base().layouts;
    for (int i = 0; i < std::ssize(layouts); ++i) {
        for (int j = i + 1; j < std::ssize(layouts) && (layouts.size() <= fewOperands || j == i + 1); ++j) {
            for (const NamedLayout& first : layouts[i]) {
                for (const NamedLayout& second : layouts[j]) {
                    if (first.isTypical && second.isTypical)
                        m_entries.push_back({&base(), {{i, &first}, {j, &second}}});
                }
            }
        }
    }
}

void Plan::addFar() {
    for (int i = 0; i < std::ssize(base().layouts); ++i) {
        for (const NamedLayout& layout : base().layouts[i]) {
            if (layout.family == LayoutFamily::Far)
                m_entries.push_back({&base(), {{i, &layout}}});
        }
    }
}

const Variant& Plan::variantAt(int64_t index) const {
    if (const Entry* entry = entryAt(index))
        return entry->variant ? *entry->variant : base();
    Random stream(m_seed, index - systematicCount());
    const Variant& variant = stream.oneIn(2) ? base() : m_variants[stream.below(std::ssize(m_variants))];
    return variant.isEmpty && !stream.oneIn(4) ? base() : variant;
}

Case Plan::caseAt(int64_t index) const {
    const Entry* entry = entryAt(index);
    if (entry && !entry->variant)
        return m_asWritten;
    const Variant& variant = variantAt(index);
    const Case& plain = variant.contiguous;
    Case one{plain.program, Operands(plain.operands.size()), plain.contiguous, plain.hasMadeUpIndices};
    std::shared_ptr<Operands> ownCopies;
    const auto relay = [&](size_t i, Layout layout, bool mayShareCells) {
        one.operands[i] = laidOut(variant.elements[i], std::move(layout), plain.operands[i].requiresGrad);
        if (!mayShareCells && !plain.operands[i].isAbsent)
            return;
        one.hasMadeUpIndices |= !isFloating(plain.operands[i].dtype());
        if (!plain.operands[i].isAbsent && !sharesCells(one.operands[i].layout))
            return;
        if (!ownCopies)
            one.contiguous = ownCopies = std::make_shared<Operands>(plain.operands);
        (*ownCopies)[i] = contiguousCopyOf(one.operands[i]);
    };
    for (size_t i = 0; entry && i < entry->relaid.size(); ++i)
        relay(entry->relaid[i].first, entry->relaid[i].second->layout, isShared(entry->relaid[i].second->family));

    Random stream(m_seed + 1, index - systematicCount());
    for (size_t i = 0; i < plain.operands.size(); ++i) {
        const OperandRole& role = program().roles[i];
        const bool mayShareCells =
            !m_isWritten[i] && stream.oneIn(4) && !role.indexRules.forbidRepeats() && !role.indexRules.areOrdered();
        bool isMixed = !entry && !role.isPinned && (plain.operands.size() == 1 || !stream.oneIn(4));
        if (isMixed && plain.operands[i].isAbsent)
            isMixed = stream.oneIn(4);
        if (isMixed)
            relay(i, randomLayoutFor(plain.operands[i].layout.sizes, mayShareCells, stream), mayShareCells);
        else if (!one.operands[i].cells)
            one.operands[i] = plain.operands[i];
    }
    return one;
}

bool Plan::keepsIndexRules(int64_t index) const {
    const Entry* entry = entryAt(index);
    return !entry || std::ranges::all_of(entry->relaid, [&](const auto& relaid) {
        const auto& [operand, named] = relaid;
        const Values& elements = entry->variant->elements[operand];
        return isFloating(elements.dtype) || !isShared(named->family) ||
               program().roles[operand].indexRules.holdFor(elementsOf(laidOut(elements, named->layout, false)),
                                                           named->layout.sizes);
    });
}

std::string Plan::nameAt(int64_t index) const {
    const Entry* entry = entryAt(index);
    if (!entry)
        return fmt::format("mix-{}", index - systematicCount() + 1);
    if (!entry->variant)
        return "as-written";
    std::vector<std::string> parts;
    if (!entry->variant->name.empty())
        parts.push_back(entry->variant->name);
    if (entry->relaid.size() > fewOperands) {
        std::set<std::string> names;
        for (const auto& [operand, layout] : entry->relaid)
            names.insert(layout->name);
        parts.push_back("all=" + join(std::vector(names.begin(), names.end()), "+"));
    }
    for (size_t i = 0; entry->relaid.size() <= fewOperands && i < entry->relaid.size(); ++i)
        parts.push_back(program().roles[entry->relaid[i].first].label + "=" + entry->relaid[i].second->name);
    return parts.empty() ? "dense" : join(parts, ",");
}

std::optional<int64_t> Plan::indexOf(const std::string& name) const {
    int32_t number = 0;
    const char* end = name.data() + name.size();
    if (name.starts_with("mix-") && m_isComplete && std::from_chars(name.data() + 4, end, number).ptr == end &&
        number > 0)
        return systematicCount() + number - 1;
    for (int64_t index = 0; index < systematicCount(); ++index) {
        const Entry& entry = m_entries[index];
        if (nameAt(index) == name)
            return index;
        // A case that changes many operands also answers to the list of them.
        std::vector<std::string> parts;
        if (entry.relaid.size() > fewOperands && !entry.variant->name.empty())
            parts.push_back(entry.variant->name);
        for (size_t i = 0; entry.relaid.size() > fewOperands && i < entry.relaid.size(); ++i)
            parts.push_back(program().roles[entry.relaid[i].first].label + "=" + entry.relaid[i].second->name);
        if (!parts.empty() && join(parts, ",") == name)
            return index;
    }
    return std::nullopt;
}

} // namespace stridescope::sweep
