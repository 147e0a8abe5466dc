#pragma once

#include <string>
#include <vector>

namespace wavestep::cli {

/// Left-aligned columns, one space apart, each as wide as it needs to be.
class Table {
 public:
  struct Column {
    std::string title;
    size_t least_width = 0;
  };

  explicit Table(const std::vector<Column>& columns);

  /// `after` is written as it is, below the row.
  void add(std::vector<std::string> cells, std::string after = {});
  bool empty() const { return rows_.size() == 1; }
  void print() const;

 private:
  struct Row {
    std::vector<std::string> cells;
    std::string after;
  };

  std::vector<size_t> widths_;
  std::vector<Row> rows_;
};

}  // namespace wavestep::cli
