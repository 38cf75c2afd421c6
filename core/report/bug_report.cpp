#include "core/report/bug_report.h"

#include "core/base/text.h"

#include "core/checks/trials/operand.h"
#include "core/picture/picture.h"
#include "core/picture/text_map.h"
#include "core/script/edit/literals.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>

namespace stridescope::report {
namespace {

using namespace picture;
using namespace record;
using namespace shrink;
using namespace trials;

constexpr int64_t mostShownValues = 64;

std::string escaped(std::string_view text) {
    std::string result;
    for (const char character : text) {
        // "@" and "#" would notify people and link issues.
        const bool isMarkup = std::string_view("\\`*_[]<>|~&#@$!").find(character) != std::string_view::npos;
        result += character == '\n' || character == '\r' ? " "
                  : character == '@'                     ? "@&#8203;"
                                                         : std::string(isMarkup ? "\\" : "") + character;
    }
    return result;
}

/// The fence is longer than any run of backticks inside.
std::string fenced(const std::string& text, std::string_view language) {
    std::string fence = "```";
    while (text.find(fence) != std::string::npos)
        fence += '`';
    return fmt::format("{0}{1}\n{2}{3}{0}\n\n", fence, language, text, text.ends_with('\n') ? "" : "\n");
}

std::string valuesText(const TrialOutput& output) {
    Values shown = output.values;
    shown.bytes.resize(std::min(shown.size(), mostShownValues) * itemSize(shown.dtype));
    return fmt::format("{}, sizes {}{}\n{}", dtypeName(shown.dtype), tupleText(output.sizes),
                       shown.size() < output.values.size() ? fmt::format(", the first {}", shown.size()) : "",
                       edit::listOf(shown));
}

std::string expectedAndActual(const Fault& fault) {
    const CaseFailure& failure = fault.failure;
    std::string oracle = "with contiguous copies of the same values";
    if (fault.oracle == Oracle::OtherTarget)
        oracle = "on " + escaped(fault.reference);
    else if (fault.oracle == Oracle::ProtectedGradients)
        oracle = "when each backward function gets a copy of its gradient";
    else if (fault.oracle == Oracle::OwnCheck)
        oracle = "by the script's own reference";
    else if (fault.oracle == Oracle::OwnConfiguration)
        oracle = "with the autotune configuration that it chose for itself";
    if (!failure.wrong)
        return fmt::format(
            "## Expected\n\n{}\n\n## Actual\n\n{}",
            fault.oracle == Oracle::OtherTarget || !fault.culprits.empty()
                ? fmt::format("What it does {}.", oracle)
                : "It runs to its end, or rejects its input with a clear error.",
            fenced(failure.error ? failure.error->type + ": " + failure.error->message : failure.message(), "text"));
    return fmt::format("## Expected\n\n{}, as it is {}:\n\n{}## Actual\n\n{}\n\n{}",
                       escaped(fault.example.program->shownName(failure.wrong->expected)),
                       failure.kind == FindingKind::StrayWrite ? "stored before the call" : oracle,
                       fenced(valuesText(failure.wrong->expected), "text"),
                       escaped(fault.worstElement() + (failure.wrong->mismatch.wrong > 0 ? "." : "")),
                       fenced(valuesText(failure.wrong->actual), "text"));
}

std::string dataAddress(const std::string& svg) {
    std::string address = "data:image/svg+xml,";
    for (const unsigned char byte : svg)
        address += std::isalnum(byte) || byte == '.' || byte == '-' || byte == '=' || byte == '/'
                       ? std::string(1, static_cast<char>(byte))
                       : fmt::format("%{:02X}", byte);
    return address;
}

/// Returns the section, and the definition of its picture.
std::pair<std::string, std::string> layoutSection(const Reproduction& reproduction) {
    const Operands& operands = reproduction.example.operands;
    const std::vector<OperandRole>& roles = reproduction.example.program->roles;
    if (operands.empty())
        return {};
    std::string text = "## Layout\n\n| Operand | dtype | Sizes | Strides | Offset |\n|---|---|---|---|---|\n";
    for (size_t i = 0; i < operands.size(); ++i)
        text += fmt::format("| {} | {} | {} | {} | {} |\n", escaped(roles[i].name), dtypeName(operands[i].dtype()),
                            tupleText(operands[i].layout.sizes), tupleText(operands[i].layout.strides),
                            operands[i].layout.offset);
    const auto odd = std::find_if(operands.begin(), operands.end(), [](const TrialOperand& each) {
        return !isPacked(each.layout) || each.layout.isEmpty();
    });
    const size_t shown = reproduction.fault && !reproduction.fault->culprits.empty() ? reproduction.fault->culprits[0]
                         : odd == operands.end()                                     ? 0
                                                                                     : odd - operands.begin();
    const TrialOperand& operand = operands[shown];
    PictureSubject subject{{roles[shown].name, operand.layout},
                           operand.dtype(),
                           operand.isSparse ? operand.layout.cellsNeeded() : operand.cells->size()};
    if (const std::optional<Misread>& misread = reproduction.fault ? reproduction.fault->misread : std::nullopt)
        subject.stacked.push_back({misread->usedName(), misread->used});
    std::vector<StorageView> views = subject.stacked;
    views.insert(views.begin(), subject.view);
    const auto [width, height] = Frame::naturalSize(subject);
    const Picture picture(subject, Frame(subject, {}, width, height), {}, Ink::light());
    const SizedPicture titled = withHeading({picture, width, height}, subject, Ink::light());
    return {
        text + "\n" + fenced(storageMapText(views), "text") + "![The layout over its storage][layout]\n\n",
        fmt::format("\n[layout]: {}\n", dataAddress(toSvg(titled.picture, titled.width, titled.height, Ink::light())))};
}

std::string versions(const Reproduction& reproduction) {
    utsname machine{};
    uname(&machine);
    const Target& target = reproduction.subject->target();
    return fmt::format(
        "## Versions\n\n- Ran on: {}\n- Target: {}\n{}- stridescope {}\n", escaped(join(reproduction.devices, " and ")),
        escaped(target.text),
        target.host.empty()
            ? escaped(fmt::format("- System: {} {} {}", machine.sysname, machine.release, machine.machine)) + "\n"
            : "",
        STRIDESCOPE_VERSION);
}

} // namespace

Exported exportBugReport(const Reproduction& reproduction) {
    Reproduction written = reproduction;
    written.isAsWritten = !reproduction.fault; // a reader wants the operands spelled out
    const Exported script = exportAs(ExportForm::PyTorch, written);
    std::optional<Fault> fault = reproduction.fault;
    if (fault)
        fault->failure.line = 0;
    std::string text = fmt::format("# {}\n\n", fault ? escaped(fault->headline()) : "The script shows no fault");
    if (fault && fault->sentence() != fault->headline())
        text += escaped(fault->sentence()) + ".\n\n";
    text += fmt::format("## Reproducer\n\n{}{}\n\n", fenced(script.text, "python"),
                        escaped(verificationSentence(script.verification)));
    text +=
        fault ? expectedAndActual(*fault)
              : "## Expected and actual\n\nThey agree: it ends well, and contiguous inputs give the same results.\n\n";
    for (const auto& [title, items] :
         {std::pair{"What matters", &reproduction.mattered}, {"What does not", &reproduction.didNotMatter}})
        text += items->empty() ? "" : fmt::format("{}: {}.\n\n", title, escaped(join(*items, "; ")));
    const auto [layout, picture] = layoutSection(reproduction);
    return {text + layout + versions(reproduction) + picture, script.verification, "bug-report.md"};
}

} // namespace stridescope::report
