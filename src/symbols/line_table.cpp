#include "symbols/line_table.h"

#include <algorithm>

namespace wavestep::symbols {
namespace {

bool same_line(const LineRow& a, const LineRow& b) {
  return !a.ends_sequence && !b.ends_sequence && a.file == b.file && a.line == b.line;
}

}  // namespace

LineTable::LineTable(std::span<const LineRow> rows, const ElfFile& file) {
  std::vector<std::span<const LineRow>> sequences;
  for (auto begin = rows.begin(), row = begin; row != rows.end(); ++row) {
    if (!row->ends_sequence) continue;
    const std::span sequence(begin, row + 1);
    if (file.is_code(begin->address) && std::ranges::is_sorted(sequence, {}, &LineRow::address)) {
      sequences.push_back(sequence);
    }
    begin = row + 1;
  }
  std::ranges::sort(sequences, {}, [](auto sequence) {
    return std::pair(sequence.front().address, sequence.data());
  });
  for (const auto sequence : sequences) {
    if (rows_.empty() || rows_.back().address <= sequence.front().address) add_sequence(sequence);
  }
}

void LineTable::add_sequence(std::span<const LineRow> sequence) {
  const LineRow* kept = nullptr;
  bool has_discriminator = false;
  bool has_statement_here = false;
  for (const LineRow& row : sequence.first(sequence.size() - 1)) {
    if (row.address == sequence.back().address) break;
    if (row.ends_prologue) prologue_ends_.push_back(row.address);
    if (row.line == 0) {
      without_line_.push_back({row.address, (&row)[1].address});
      continue;
    }

    const bool continues_line = kept != nullptr && same_line(*kept, row);
    has_discriminator = row.has_discriminator || (continues_line && has_discriminator);
    has_statement_here = has_statement_here && kept->address == row.address;
    // Blocks of one line, such as a loop's parts, are not new statements. Nor does a mere
    // fragment from another file hide the statement that begins at its address.
    if (continues_line && has_discriminator) continue;
    if (has_statement_here && !row.is_statement && row.file != kept->file) continue;
    has_statement_here = has_statement_here || row.is_statement;
    rows_.push_back(row);
    rows_.back().follows_gap = &row != sequence.data() && (&row)[-1].line == 0;
    kept = &row;
  }
  rows_.push_back(sequence.back());
}

const LineRow* LineTable::representative(const LineRow* row) const {
  const LineRow* last = row;
  while (last != &rows_.back() && last[1].address == row->address) ++last;
  for (const LineRow* earlier = last;; --earlier) {
    if (earlier->address != row->address || earlier->ends_sequence) return last;
    if (earlier->is_statement) return earlier;
    if (earlier == rows_.data()) return last;
  }
}

std::optional<LineTable::Match> LineTable::at(uint64_t address) const {
  const auto next = std::ranges::upper_bound(rows_, address, {}, &LineRow::address);
  if (next == rows_.begin() || std::prev(next)->ends_sequence) return std::nullopt;
  const LineRow* row = representative(&*std::prev(next));

  // Each sequence has a row that ends it, so the second walk needs no other bound.
  const LineRow* first = row;
  while (first != rows_.data() && !first[-1].ends_sequence &&
         same_line(*representative(first - 1), *row)) {
    --first;
  }
  const LineRow* end = &*next;
  while (!end->ends_sequence && same_line(*representative(end), *row)) ++end;
  return Match{row, {first->address, end->address}};
}

bool LineTable::has_no_line(uint64_t address) const {
  const auto range = std::ranges::upper_bound(without_line_, address, {}, &AddressRange::end);
  return range != without_line_.end() && range->contains(address);
}

std::optional<uint64_t> LineTable::marked_prologue_end(AddressRange function) const {
  const auto end = std::ranges::lower_bound(prologue_ends_, function.begin);
  if (end == prologue_ends_.end() || !function.contains(*end)) return std::nullopt;
  return *end;
}

std::optional<uint64_t> LineTable::second_statement(AddressRange function) const {
  auto row = std::ranges::upper_bound(rows_, function.begin, {}, &LineRow::address);
  for (; row != rows_.end() && function.contains(row->address); ++row) {
    if (row->is_statement && !row->ends_sequence) return row->address;
  }
  return std::nullopt;
}

}  // namespace wavestep::symbols
