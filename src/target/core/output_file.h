#pragma once

#include <string>

#include "support/bytes.h"
#include "support/unique_fd.h"

namespace wavestep::target::core {

/// A core file that is being written, under another name. Unless it is finished, it is removed and
/// any older file of its name stays. Whatever fails throws an `Error` that says why.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void set_size(uint64_t size);
  /// Pages of zeros stay holes.
  void write(uint64_t offset, ByteView bytes);
  void finish();

 private:
  void write_all(uint64_t offset, ByteView bytes);
  void check(bool has_succeeded) const;

  std::string path_;
  std::string partial_path_;
  UniqueFd file_;
};

}  // namespace wavestep::target::core
