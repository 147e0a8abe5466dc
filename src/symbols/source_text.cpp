#include "symbols/source_text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MD5.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

namespace wavestep::symbols {
namespace {

using Tokens = std::span<const Token>;

constexpr std::string_view kShared = "__shared__";
constexpr std::string_view kDynamicSharedMacro = "HIP_DYNAMIC_SHARED";

bool is_no_newer(const std::string& path, const std::string& other) {
  llvm::sys::fs::file_status first;
  llvm::sys::fs::file_status second;
  return !llvm::sys::fs::status(path, first) && !llvm::sys::fs::status(other, second) &&
         first.getLastModificationTime() <= second.getLastModificationTime();
}

bool is_word_character(char c) { return llvm::isAlnum(c) || c == '_'; }

size_t length_through(std::string_view text, std::string_view closing) {
  return std::min(text.find(closing, 2), text.size() - closing.size()) + closing.size();
}

/// Of the word, comment, literal or single character that the text starts with.
size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return length_through(text, "\n");
  if (text.starts_with("/*")) return length_through(text, "*/");
  if (is_word_character(text.front())) {
    return std::ranges::find_if_not(text, is_word_character) - text.begin();
  }
  if (text.front() != '"' && text.front() != '\'') return 1;
  for (size_t at = 1; at < text.size() && text[at] != '\n'; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == text.front()) return at + 1;
  }
  return 1;
}

std::vector<Token> tokenise(std::string_view text) {
  std::vector<Token> tokens;
  for (unsigned line = 1; !text.empty();) {
    const std::string_view token = text.substr(0, token_length(text));
    const bool is_comment = token.size() > 1 && token.front() == '/';
    if (!is_comment && !llvm::isSpace(token.front())) tokens.push_back({token, line});
    line += std::ranges::count(token, '\n');
    text.remove_prefix(token.size());
  }
  return tokens;
}

/// The number of tokens up to and including the one that closes the first `opening`.
size_t length_of_group(Tokens tokens, std::string_view opening, std::string_view closing) {
  size_t length = 0;
  for (int depth = 0; length < tokens.size();) {
    const std::string_view token = tokens[length++].text;
    if (token == opening) ++depth;
    if (token != closing || depth == 0) continue;
    if (--depth == 0) break;
  }
  return length;
}

bool starts_with(Tokens tokens, std::initializer_list<std::string_view> texts) {
  return tokens.size() >= texts.size() &&
         std::ranges::equal(tokens.first(texts.size()), texts, {}, &Token::text);
}

/// Reads the declaration that the tokens begin with, if it is of dynamic shared memory.
std::optional<DynamicSharedDeclaration> read_declaration(Tokens tokens) {
  const bool is_macro = starts_with(tokens, {kDynamicSharedMacro, "("});
  if (!is_macro && tokens.front().text != "extern") return std::nullopt;
  bool is_shared = is_macro;
  std::string type;
  for (tokens = tokens.subspan(is_macro ? 2 : 1); tokens.size() > 1;) {
    const Token token = tokens.front();
    tokens = tokens.subspan(1);
    if (starts_with(tokens, {"[", "]", ";"}) || (is_macro && starts_with(tokens, {")"}))) {
      if (type.ends_with(", ")) type.resize(type.size() - 2);
      return is_shared ? std::optional(DynamicSharedDeclaration{type, token.text, token.line})
                       : std::nullopt;
    }
    if (token.text == ";" || token.text == "{") break;
    if (starts_with(tokens, {"("})) {  // An alignment or another attribute.
      tokens = tokens.subspan(length_of_group(tokens, "(", ")"));
    } else if (token.text == kShared) {
      is_shared = true;
    } else if (token.text != "const" && token.text != "volatile" && token.text != "__device__") {
      type.append(token.text).append(" ");
    }
  }
  return std::nullopt;
}

}  // namespace

size_t count_mentions(Tokens tokens, std::string_view name) {
  auto count = std::ranges::count(tokens, name, &Token::text);
  for (; !tokens.empty(); tokens = tokens.subspan(1)) {
    if (starts_with(tokens, {".", name}) || starts_with(tokens, {"-", ">", name})) --count;
  }
  return count;
}

SourceText::File& SourceText::load(const SourceFile& source) {
  const auto [entry, is_new] = files_.try_emplace(&source);
  File& file = entry->second;
  if (!is_new || !llvm::sys::fs::is_regular_file(source.path)) return file;
  const auto buffer = llvm::MemoryBuffer::getFile(source.path);
  if (!buffer) return file;
  const llvm::StringRef text = (*buffer)->getBuffer();
  // One file without a checksum, as `assert` brings, costs all of a unit's files theirs.
  if (source.md5 ? llvm::MD5::hash(llvm::arrayRefFromStringRef(text)) != *source.md5
                 : !is_no_newer(source.path, program_path_)) {
    return file;
  }
  file.text = text;
  file.has_dynamic_shared = text.contains(kShared) || text.contains(kDynamicSharedMacro);
  return file;
}

Tokens SourceText::tokens_of(const SourceFile& source) {
  File& file = load(source);
  if (file.tokens.empty()) file.tokens = tokenise(file.text);
  return file.tokens;
}

std::optional<Tokens> SourceText::function_at(SourceLine start) {
  const Tokens file = start.file != nullptr ? tokens_of(*start.file) : Tokens{};
  if (file.empty()) return std::nullopt;
  const Tokens rest(std::ranges::lower_bound(file, start.line, {}, &Token::line), file.end());
  // Braces that are followed by one of these are an initialiser, and the body is yet to come.
  size_t length = 0;
  do {
    length += length_of_group(rest.subspan(length), "{", "}");
  } while (length < rest.size() &&
           std::string_view(",){").find(rest[length].text) != std::string_view::npos);
  return rest.first(length);
}

std::vector<DynamicSharedDeclaration> SourceText::dynamic_shared_in_function(SourceLine start) {
  std::vector<DynamicSharedDeclaration> found;
  if (start.file == nullptr || !load(*start.file).has_dynamic_shared) return found;
  for (Tokens rest = function_at(start).value_or(Tokens{}); !rest.empty(); rest = rest.subspan(1)) {
    if (auto declaration = read_declaration(rest)) found.push_back(std::move(*declaration));
  }
  return found;
}

std::vector<DynamicSharedDeclaration> SourceText::dynamic_shared_outside_functions(
    const SourceFile& file) {
  std::vector<DynamicSharedDeclaration> found;
  if (!load(file).has_dynamic_shared) return found;
  for (Tokens rest = tokens_of(file); !rest.empty();) {
    if (auto declaration = read_declaration(rest)) found.push_back(std::move(*declaration));
    rest = rest.subspan(rest.front().text == "{" ? length_of_group(rest, "{", "}") : 1);
  }
  return found;
}

}  // namespace wavestep::symbols
