#include "ui/cli/render/table.h"

#include "ui/cli/terminal/console.h"

namespace wavestep::cli {

Table::Table(const std::vector<Column>& columns) {
  std::vector<std::string> titles;
  for (const auto& [title, least_width] : columns) {
    titles.push_back(title);
    widths_.push_back(least_width);
  }
  add(std::move(titles));
}

void Table::add(std::vector<std::string> cells, std::string after) {
  for (size_t column = 0; column < cells.size(); ++column) {
    widths_.at(column) = std::max(widths_.at(column), cells[column].size());
  }
  rows_.push_back({std::move(cells), std::move(after)});
}

void Table::print() const {
  for (const auto& [cells, after] : rows_) {
    std::string line;
    for (size_t column = 0; column < cells.size(); ++column) {
      line += cells[column];
      if (column + 1 < cells.size()) line.append(widths_[column] + 1 - cells[column].size(), ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    say("{}", line);
    write_output(after);
  }
}

}  // namespace wavestep::cli
