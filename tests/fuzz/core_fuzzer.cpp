// Damages the stored core as its input says, opens it, and reads all that it claims to have. An
// `Error` is a right answer.

#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <iterator>

#include "support/error.h"
#include "support/unique_fd.h"
#include "symbols/cursor.h"
#include "target/core/core.h"

namespace wavestep::target {
namespace {

constexpr size_t kPage = 4096;

struct Edit {
  uint16_t page;
  uint16_t offset;
  std::array<char, 2> bytes;
};

/// A copy of the core, which is put back as it was after each input.
class Victim {
 public:
  Victim() {
    std::ifstream stored("stored_core/core", std::ios::binary);
    original_.assign(std::istreambuf_iterator<char>(stored), {});
    for (size_t at = 0; at + kPage <= original_.size(); at += kPage) {
      if (std::string_view(original_).substr(at, kPage).find_first_not_of('\0') ==
          std::string::npos)
        continue;
      pages_.push_back(at);
      write(at, &original_[at], kPage);
    }
    invariant(!pages_.empty(), "the stored core has been unpacked");
    path = strfmt("/proc/self/fd/{}", file_.get());
  }

  void apply(const Edit& edit) { write(place_of(edit), edit.bytes.data(), edit.bytes.size()); }
  void undo(const Edit& edit) {
    write(place_of(edit), &original_[place_of(edit)], edit.bytes.size());
  }

  std::string path;

 private:
  /// The headers and notes, which come first, get most of the damage.
  size_t place_of(const Edit& edit) const {
    constexpr size_t kFirstPages = 16;
    return pages_[edit.page / 2 % (edit.page % 2 == 0 ? kFirstPages : pages_.size())] +
           edit.offset % (kPage - 1);
  }
  void write(size_t offset, const char* data, size_t size) {
    invariant(pwrite(file_.get(), data, size, static_cast<off_t>(offset)) > 0,
              "memory is writable");
  }

  UniqueFd file_{memfd_create("core", 0)};
  std::string original_;
  std::vector<size_t> pages_;  ///< Those that are not all zeros.
};

void read_all(const Core& core) {
  Bytes buffer(600);
  for (const pid_t thread : core.host->threads()) {
    core.host->read_memory(to_unsigned(core.host->read_register(thread, x86::kRsp).value()),
                           buffer);
  }
  for (const Wave& wave : core.gpu->waves()) {
    invariant(core.gpu->find_dispatch(wave.dispatch).has_value(), "a wave has a dispatch");
    for (const RegisterId id : {amdgpu::kPc, amdgpu::sgpr(101), amdgpu::vgpr(40, wave.lane_count),
                                amdgpu::agpr(0, wave.lane_count)}) {
      core.gpu->read_register(wave.id, id);
    }
    for (const AddressSpace space :
         {AddressSpace::Generic, AddressSpace::Local, AddressSpace::PrivateLane}) {
      core.gpu->read_memory(wave.id, 5, {2, space}, buffer);
    }
  }
}

void fuzz(ByteView input) {
  static Victim victim;
  std::vector<Edit> edits(input.size() / sizeof(Edit));
  symbols::Cursor cursor(input);
  for (Edit& edit : edits) victim.apply(edit = cursor.read<Edit>());
  try {
    read_all(open_core({victim.path}, "stored_core/cores"));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  for (const Edit& edit : edits) victim.undo(edit);
}

}  // namespace
}  // namespace wavestep::target

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  wavestep::target::fuzz({data, size});
  return 0;
}
