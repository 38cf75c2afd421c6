#pragma once

#include <array>
#include <string>
#include <vector>

namespace stridescope::cli {

struct OptionUsage {
    std::vector<std::string> spellings; ///< "-o" and "--output", or for an operand "FILE".
    std::string value;                  ///< Empty for a flag and for an operand.
    std::string purpose;

    bool isOperand() const { return !spellings[0].starts_with('-'); }
};

struct CommandUsage {
    std::string name;
    std::string purpose;
    std::vector<OptionUsage> options;
};

inline constexpr std::array<const char*, 4> usageForms{"man", "bash", "zsh", "fish"};

/// The manual page, or a shell's completions. They are made from the commands' own definitions, and so stay true.
std::string usageFile(std::string_view form, const std::vector<CommandUsage>& commands);

} // namespace stridescope::cli
