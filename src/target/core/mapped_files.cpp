#include "target/core/mapped_files.h"

#include <elf.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "support/text.h"
#include "symbols/cursor.h"
#include "symbols/elf_file.h"
#include "target/core/outline.h"

namespace wavestep::target::core {
namespace {

namespace fs = std::filesystem;

uint64_t value_or_zero(const std::map<uint64_t, uint64_t>& values, uint64_t key) {
  return values.contains(key) ? values.at(key) : 0;
}

Bytes read_image(const CoreMemory& memory, uint64_t address, uint64_t size) {
  Bytes image(size);
  image.resize(memory.read(address, image));
  try {
    const symbols::ElfFile file("", image, nullptr);
    return file.segments().empty() ? Bytes{} : image;
  } catch (const Error&) {
    return {};
  }
}

std::string build_id_of(const symbols::ElfFile& file) {
  std::string id;
  for (const std::byte byte : file.find_note("GNU", NT_GNU_BUILD_ID)) {
    id += strfmt("{:02x}", std::to_integer<unsigned>(byte));
  }
  return id;
}

/// Throws unless the file is the one whose first page the process had.
void check_build(const std::string& path, ByteView first_page) {
  Bytes start(first_page.size());
  start.resize(read_at(open_regular_file(path).get(), 0, start));
  const symbols::ElfFile there(path, first_page, nullptr), here(path, start, nullptr);
  const std::string wanted = build_id_of(there), found = build_id_of(here);
  if (wanted != found) {
    fail("{} is from another build (its build ID is {}, and the core has {})", path,
         found.empty() ? "missing" : found, wanted.empty() ? "none" : wanted);
  }
  // Stripping changes the ELF header, and nothing else that is loaded.
  const auto past_header = [](ByteView page) { return page.subspan(sizeof(Elf64_Ehdr)); };
  if (wanted.empty() && !std::ranges::equal(past_header(first_page), past_header(start))) {
    fail("{} is from another build (it has no build ID, and its headers differ)", path);
  }
}

std::map<uint64_t, ByteView> outlines_in(const CoreFile& core) {
  std::map<uint64_t, ByteView> outlines;
  for (const Note& note : core.notes()) {
    try {
      if (note.kind != kOutlineNote) continue;
      const Outline outline = decode_outline(note.contents);
      outlines.emplace(outline.base, outline.image);
    } catch (const Error&) {
      continue;  // Its library's first page will have to do.
    }
  }
  return outlines;
}

std::string summarize(std::vector<std::string> problems) {
  constexpr size_t kMostListed = 3;
  const size_t count = problems.size();
  problems.resize(std::min(count, kMostListed));
  if (count > kMostListed) problems.push_back(strfmt("and {} more", count - kMostListed));
  return strfmt("{} of the process's libraries cannot be used: {}.", count, join(problems, "; "));
}

}  // namespace

MappedFiles::MappedFiles(const HostNotes& host, const std::string& program, CoreMemory& memory)
    : mappings_(host.files),
      system_page_(value_or_zero(host.auxiliary_vector, AT_SYSINFO_EHDR)),
      chosen_program_(program) {
  const uint64_t entry = value_or_zero(host.auxiliary_vector, AT_ENTRY);
  for (HostMapping& mapping : mappings_) {
    constexpr std::string_view kDeleted = " (deleted)";
    if (mapping.name.ends_with(kDeleted))
      mapping.name.resize(mapping.name.size() - kDeleted.size());
    if (mapping.range.contains(entry)) program_name_ = mapping.name;
    File& file = files_[mapping.name];
    if (mapping.file_offset == 0 && file.first_page.empty()) {
      file.first_page = read_image(memory, mapping.range.begin, kPageSize);
    }
  }
  for (auto& [name, file] : files_) {
    search(name, file);
    if (!file.path) continue;
    const auto opened = std::make_shared<UniqueFd>(open_regular_file(*file.path));
    for (const HostMapping& mapping : mappings_) {
      if (mapping.name == name) memory.add_file(mapping.range, opened, mapping.file_offset);
    }
  }
}

// A program is often moved together with the files around it.
std::vector<std::string> MappedFiles::candidates_for(const std::string& name) const {
  if (chosen_program_.empty()) return {name};
  if (name == program_name_) return {chosen_program_};
  const fs::path folder = fs::path(chosen_program_).parent_path();
  const fs::path relative =
      fs::path(name).lexically_relative(fs::path(program_name_).parent_path());
  return {name, (folder / relative).lexically_normal(), folder / fs::path(name).filename()};
}

void MappedFiles::search(const std::string& name, File& file) const {
  file.problem = strfmt("{} is missing", name);
  for (const std::string& path : candidates_for(name)) {
    if (std::error_code missing; !fs::is_regular_file(path, missing)) continue;
    try {
      open_regular_file(path);
      if (!file.first_page.empty()) check_build(path, file.first_page);
      file.path = path;
      return;
    } catch (const Error& error) {
      file.problem = error.what();
      if (file.problem.ends_with('.')) file.problem.pop_back();
    }
  }
}

CoreSource MappedFiles::find(const std::string& path) const {
  File unmapped;
  if (!files_.contains(path)) search(path, unmapped);
  const File& file = files_.contains(path) ? files_.at(path) : unmapped;
  if (!file.path) fail("{}.", file.problem);
  return {*file.path, !file.first_page.empty()};
}

const std::string& MappedFiles::program() const {
  const auto file = files_.find(program_name_);
  return file != files_.end() && file->second.path ? *file->second.path : program_name_;
}

std::vector<CoreImage> MappedFiles::images(const CoreFile& core, const CoreMemory& memory,
                                           std::vector<std::string>& warnings) const {
  constexpr uint64_t kLargestSystemPage = 8 * kPageSize;
  const std::map<uint64_t, ByteView> outlines = outlines_in(core);
  std::vector<CoreImage> images;
  std::vector<std::string> problems;
  bool has_program = false;
  for (size_t i = 0; i + 1 < mappings_.size(); ++i) {
    // A loaded file has several mappings in a row. One alone is only being read.
    const HostMapping& first = mappings_[i];
    if (first.file_offset != 0 || mappings_[i + 1].name != first.name ||
        (i != 0 && mappings_[i - 1].name == first.name &&
         mappings_[i - 1].range.end == first.range.begin)) {
      continue;
    }
    const File& file = files_.at(first.name);
    const bool is_program = first.name == program_name_ && !std::exchange(has_program, true);
    if (file.first_page.empty() && !(is_program && file.path)) {
      has_program = has_program && !is_program;
      continue;
    }

    CoreImage image{file.path.value_or(first.name), first.range.begin};
    if (!file.path) {
      const ByteView known =
          outlines.contains(image.base) ? outlines.at(image.base) : file.first_page;
      image.stand_in.assign(known.begin(), known.end());
    }
    if (is_program && !file.path) {
      warnings.push_back(
          strfmt("{}, so the program's code and debug information are not used.", file.problem));
    } else if (is_program && file.first_page.empty()) {
      warnings.push_back(
          strfmt("The core does not tell whether {} is the build that it is from.", image.name));
    } else if (!file.path) {
      problems.push_back(file.problem);
    }
    images.insert(is_program ? images.begin() : images.end(), std::move(image));
  }
  if (!has_program) fail("it does not tell which program the process ran");
  if (!problems.empty()) warnings.push_back(summarize(std::move(problems)));
  if (Bytes page = read_image(memory, system_page_, kLargestSystemPage); !page.empty()) {
    images.push_back({"[vdso]", system_page_, std::move(page)});
  }
  return images;
}

}  // namespace wavestep::target::core
