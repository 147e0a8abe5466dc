#include "symbols/dwarf_reader.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugAbbrev.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugLine.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugLoc.h>
#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>
#include <llvm/DebugInfo/DWARF/DWARFTypeUnit.h>
#include <llvm/Support/MemoryBuffer.h>

#include "symbols/cursor.h"

namespace wavestep::symbols {

using FormValue = llvm::DWARFFormValue;

/// What needs both a Die's insides and LLVM's types.
struct DieAccess {
  static Die from(llvm::DWARFDie die) {
    if (!die || die.isNULL()) return {};
    return {die.getDwarfUnit(), die.getOffset(), die.getAbbreviationDeclarationPtr()};
  }
  static llvm::DWARFUnit* unit_of(Die die) { return die.unit_; }
  static std::optional<FormValue> value(Die die, Attribute attribute) {
    if (!die) return std::nullopt;
    return die.abbreviation_->getAttributeValue(die.offset_, llvm::dwarf::Attribute(attribute),
                                                *die.unit_);
  }
};

namespace {

/// DWARF 4 keeps type units in a section of their own, whose offsets also start at zero.
constexpr DieId kInTypesSection = DieId{1} << 63;
/// Real chains of origins have three links at most. Corrupt ones may have no end.
constexpr int kMaxOrigins = 8;

void ignore(llvm::Error error) { llvm::consumeError(std::move(error)); }

bool extract(llvm::DWARFUnit& unit, uint64_t offset, llvm::DWARFDebugInfoEntry& entry) {
  if (offset < unit.getOffset() + unit.getHeaderSize()) return false;
  return entry.extractFast(unit, &offset, unit.getDebugInfoExtractor(), unit.getNextUnitOffset(),
                           0);
}

/// Whether attributes can be read. This also makes the unit find its tables of strings and ranges.
bool prepare(llvm::DWARFUnit& unit) {
  return !llvm::errorToBool(unit.tryExtractDIEsIfNeeded(/*CUDieOnly=*/true));
}

std::string_view text_of(const std::optional<FormValue>& value) {
  return llvm::dwarf::toStringRef(value);
}

llvm::DWARFDataExtractor line_section(const llvm::DWARFUnit& unit) {
  return {unit.getContext().getDWARFObj(), unit.getLineSection(), /*IsLittleEndian=*/true,
          unit.getAddressByteSize()};
}

void skip_line_field(Cursor& cursor, uint64_t form, size_t offset_size) {
  using namespace llvm::dwarf;
  switch (form) {
    case DW_FORM_string: cursor.c_string(); break;
    case DW_FORM_strp:
    case DW_FORM_line_strp: cursor.take(offset_size); break;
    case DW_FORM_udata: cursor.uleb(); break;
    case DW_FORM_data1: cursor.take(1); break;
    case DW_FORM_data2: cursor.take(2); break;
    case DW_FORM_data4: cursor.take(4); break;
    case DW_FORM_data8: cursor.take(8); break;
    case DW_FORM_data16: cursor.take(16); break;
    default: fail("Unknown form in a line table.");
  }
}

/// LLVM crashes on a form that it does not know in the header of a DWARF 5 line table.
void check_line_header(Cursor cursor) {
  const size_t offset_size = cursor.read<uint32_t>() == UINT32_MAX ? 8 : 4;
  if (offset_size == 8) cursor.take(8);
  if (cursor.read<uint16_t>() < 5) return;
  cursor.take(2 + offset_size + 5);         // Sizes, and the constants of the line program.
  cursor.take(cursor.read<uint8_t>() - 1);  // The lengths of its opcodes.
  for (int list = 0; list < 2; ++list) {    // Directories, then files.
    std::vector<uint64_t> forms(cursor.read<uint8_t>());
    if (forms.empty()) fail("A line table has no paths.");
    for (uint64_t& form : forms) {
      cursor.uleb();
      form = cursor.uleb();
    }
    for (uint64_t count = cursor.uleb(); count > 0; --count) {
      for (const uint64_t form : forms) skip_line_field(cursor, form, offset_size);
    }
  }
}

std::optional<uint64_t> line_table_offset(Die root) {
  const auto offset = llvm::dwarf::toSectionOffset(DieAccess::value(root, DW_AT_stmt_list));
  if (!offset) return std::nullopt;
  try {
    check_line_header(Cursor(as_bytes(DieAccess::unit_of(root)->getLineSection().Data), *offset));
    return offset;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Bytes copy_of(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

LocationList read_location_list(llvm::DWARFUnit& unit, uint64_t offset) {
  LocationList list;
  const auto entries = llvm::expectedToOptional(unit.findLoclistFromOffset(offset));
  if (!entries) return list;
  for (const llvm::DWARFLocationExpression& entry : *entries) {
    Bytes expression = copy_of(as_bytes(llvm::toStringRef(entry.Expr)));
    if (entry.Range) {
      list.entries.push_back({{entry.Range->LowPC, entry.Range->HighPC}, std::move(expression)});
    } else {
      list.otherwise = std::move(expression);
    }
  }
  return list;
}

}  // namespace

Die Die::at(llvm::DWARFUnit* unit, uint64_t offset) {
  llvm::DWARFDebugInfoEntry entry;
  if (unit == nullptr || !prepare(*unit) || !extract(*unit, offset, entry)) return {};
  return DieAccess::from({unit, &entry});
}

DieId Die::id() const {
  const bool is_apart = unit_ != nullptr && unit_->isTypeUnit() && unit_->getVersion() < 5;
  return is_apart ? offset_ | kInTypesSection : offset_;
}

Tag Die::tag() const { return *this ? Tag(abbreviation_->getTag()) : DW_TAG_null; }

bool Die::has(Attribute attribute) const {
  return *this && abbreviation_->findAttributeIndex(llvm::dwarf::Attribute(attribute));
}

std::string_view Die::text(Attribute attribute) const {
  return text_of(DieAccess::value(*this, attribute));
}

std::optional<uint64_t> Die::number(Attribute attribute) const {
  const auto value = DieAccess::value(*this, attribute);
  if (!value || value->getForm() == llvm::dwarf::DW_FORM_data16) return std::nullopt;
  if (value->isFormClass(FormValue::FC_Constant) || value->isFormClass(FormValue::FC_Flag)) {
    return value->getRawUValue();
  }
  return std::nullopt;
}

std::optional<ByteView> Die::block(Attribute attribute) const {
  const auto bytes = llvm::dwarf::toBlock(DieAccess::value(*this, attribute));
  if (!bytes || bytes->data() == nullptr) return std::nullopt;
  return as_bytes(llvm::toStringRef(*bytes));
}

Die Die::reference(Attribute attribute) const {
  const auto value = DieAccess::value(*this, attribute);
  if (!value) return {};
  if (const auto offset = value->getAsRelativeReference()) return at_unit_offset(*offset);
  if (const auto offset = value->getAsDebugInfoReference()) {
    return at(unit_->getUnitVector().getUnitForOffset(*offset), *offset);
  }
  if (const auto signature = value->getAsSignatureReference()) {
    llvm::DWARFTypeUnit* unit = unit_->getContext().getTypeUnitForHash(*signature, false);
    if (unit != nullptr) return at(unit, unit->getOffset() + unit->getTypeOffset());
  }
  return {};
}

std::vector<AddressRange> Die::ranges() const {
  llvm::DWARFDebugInfoEntry entry;
  if (!(has(DW_AT_low_pc) || has(DW_AT_ranges)) || !extract(*unit_, offset_, entry)) return {};
  std::vector<AddressRange> ranges;
  if (const auto found =
          llvm::expectedToOptional(llvm::DWARFDie(unit_, &entry).getAddressRanges())) {
    for (const llvm::DWARFAddressRange& range : *found) {
      if (range.LowPC < range.HighPC) ranges.push_back({range.LowPC, range.HighPC});
    }
  }
  return ranges;
}

std::optional<uint64_t> Die::entry_address() const {
  const std::vector<AddressRange> all = ranges();
  if (all.empty()) return std::nullopt;
  const uint64_t first = all.front().begin;
  const uint64_t stated = llvm::dwarf::toAddress(DieAccess::value(*this, DW_AT_entry_pc),
                                                 first + number(DW_AT_entry_pc).value_or(0));
  const auto has_it = [&](AddressRange range) { return range.contains(stated); };
  return std::ranges::any_of(all, has_it) ? stated : first;
}

LocationList Die::locations(Attribute attribute) const {
  if (const auto expression = block(attribute)) return {.otherwise = copy_of(*expression)};
  const auto value = DieAccess::value(*this, attribute);
  std::optional<uint64_t> offset = llvm::dwarf::toSectionOffset(value);
  if (offset && value->getForm() == llvm::dwarf::DW_FORM_loclistx) {
    offset = unit_->getLoclistOffset(*offset);
  }
  return offset ? read_location_list(*unit_, *offset) : LocationList{};
}

Die Die::origin() const {
  return reference(has(DW_AT_abstract_origin) ? DW_AT_abstract_origin : DW_AT_specification);
}

Die Die::holder_of(Attribute attribute) const {
  Die die = *this;
  for (int link = 0; die && link < kMaxOrigins; ++link, die = die.origin()) {
    if (die.has(attribute)) return die;
  }
  return {};
}

Die Die::declaration() const {
  Die die = *this;
  for (int link = 0; link < kMaxOrigins; ++link) {
    const Die next = die.origin();
    if (!next) break;
    die = next;
  }
  return die;
}

std::string_view Die::linkage_name() const {
  for (const Attribute attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    if (const Die holder = holder_of(attribute)) return holder.text(attribute);
  }
  return {};
}

Die Die::parent() const {
  return *this ? DieAccess::from(unit_->getDIEForOffset(offset_).getParent()) : Die();
}

std::vector<Die> Die::children() const {
  if (!*this || !abbreviation_->hasChildren()) return {};
  std::vector<Die> children;
  for (llvm::DWARFDie child = unit_->getDIEForOffset(offset_).getFirstChild();
       child && !child.isNULL(); child = child.getSibling()) {
    children.push_back(DieAccess::from(child));
  }
  return children;
}

void Die::scan(const std::function<void(Die, unsigned)>& visit) const {
  if (!*this) return;
  const llvm::DWARFDataExtractor data = unit_->getDebugInfoExtractor();
  llvm::DWARFDebugInfoEntry entry;
  uint64_t offset = offset_;
  unsigned depth = 0;
  do {
    if (!entry.extractFast(*unit_, &offset, data, unit_->getNextUnitOffset(), 0)) return;
    if (const Die die = DieAccess::from({unit_, &entry})) {
      visit(die, depth);
      if (entry.hasChildren()) ++depth;
    } else {
      --depth;
    }
  } while (depth > 0);
}

Die Die::root() const { return *this ? DieAccess::from(unit_->getUnitDIE()) : Die(); }

unsigned Die::version() const { return *this ? unit_->getVersion() : 0; }

bool Die::unit_uses(Tag tag) const {
  return *this && llvm::any_of(*unit_->getAbbreviations(), [&](const auto& abbreviation) {
    return Tag(abbreviation.getTag()) == tag;
  });
}

Die Die::at_unit_offset(uint64_t offset) const {
  return *this ? at(unit_, unit_->getOffset() + offset) : Die();
}

std::optional<uint64_t> Die::indexed_address(uint64_t index) const {
  if (!*this || index > UINT32_MAX) return std::nullopt;
  const auto item = unit_->getAddrOffsetSectionItem(index);
  return item ? std::optional(item->Address) : std::nullopt;
}

std::vector<LineFile> Die::line_files() const {
  auto offset = line_table_offset(root());
  llvm::DWARFDebugLine::Prologue header;
  if (!offset || llvm::errorToBool(header.parse(line_section(*unit_), &*offset, ignore,
                                                unit_->getContext(), unit_))) {
    return {};
  }
  // Before version 5, both lists leave out their entry 0.
  const size_t first = header.getVersion() >= 5 ? 0 : 1;
  std::vector<LineFile> files(first);
  for (const auto& file : header.FileNames) {
    const uint64_t index = file.DirIdx - first;
    const bool is_listed = index < header.IncludeDirectories.size();
    files.push_back({.directory = is_listed ? text_of(header.IncludeDirectories[index]) : "",
                     .name = text_of(file.Name),
                     .is_in_compilation_directory = file.DirIdx == 0});
    if (header.ContentTypes.HasMD5) files.back().md5 = file.Checksum;
  }
  return files;
}

std::vector<LineRow> Die::line_rows() const {
  auto offset = line_table_offset(root());
  if (!offset) return {};
  llvm::DWARFDataExtractor data = line_section(*unit_);
  llvm::DWARFDebugLine::LineTable table;
  ignore(table.parse(data, &*offset, unit_->getContext(), unit_, ignore));
  std::vector<LineRow> rows;
  rows.reserve(table.Rows.size());
  for (const llvm::DWARFDebugLine::Row& row : table.Rows) {
    rows.push_back({.address = row.Address.Address,
                    .line = row.Line,
                    .file = row.File,
                    .is_statement = row.IsStmt != 0,
                    .ends_prologue = row.PrologueEnd != 0,
                    .ends_sequence = row.EndSequence != 0,
                    .has_discriminator = row.Discriminator != 0});
  }
  return rows;
}

DwarfReader::DwarfReader(const ElfFile& file) {
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  for (const char* name : {"info", "types", "abbrev", "str", "str_offsets", "addr", "line",
                           "line_str", "ranges", "rnglists", "loc", "loclists"}) {
    const ByteView bytes = file.section_bytes(strfmt(".debug_{}", name));
    if (bytes.empty()) continue;
    sections[strfmt("debug_{}", name)] =
        llvm::MemoryBuffer::getMemBuffer(as_text(bytes), "", /*RequiresNullTerminator=*/false);
  }
  context_ = llvm::DWARFContext::create(sections, sizeof(uint64_t), true, ignore, ignore);
  for (const auto& unit : context_->normal_units()) {
    const Die root = Die::at(unit.get(), unit->getOffset() + unit->getHeaderSize());
    if (root) roots_.push_back(root);
  }
}

DwarfReader::~DwarfReader() = default;

Die DwarfReader::find(DieId id) const {
  const auto next = std::ranges::upper_bound(roots_, id, {}, &Die::id);
  if (next == roots_.begin()) return {};
  return Die::at(DieAccess::unit_of(*std::prev(next)), id & ~kInTypesSection);
}

}  // namespace wavestep::symbols
