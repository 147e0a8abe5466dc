#include "ui/cli/render/heat_map.h"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "support/error.h"
#include "ui/cli/terminal/console.h"
#include "ui/cli/terminal/style.h"

namespace wavestep::cli {
namespace {

/// From dark blue to yellow, ever lighter, so that it reads without colour vision too.
constexpr std::array<Colour, 5> kRamp{
    {{48, 16, 96}, {56, 80, 144}, {32, 144, 144}, {96, 200, 96}, {250, 230, 40}}};
constexpr Colour kNanColour{255, 0, 0}, kInfinityColour{255, 255, 255}, kNoColour{0, 0, 0};
constexpr std::string_view kLetters = ".:-=+*#%@";

uint64_t divide_up(uint64_t dividend, uint64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

/// The cells of a picture. Each is from 0 to 1, a NaN or infinite, or is past the buffer's end.
class Cells {
 public:
  using Cell = std::optional<double>;

  Cells(const engine::Buffer& buffer, uint64_t width, uint64_t most_columns, uint64_t most_rows)
      : numbers_(buffer.numbers),
        summary_(buffer.summary()),
        width_(width),
        across_(divide_up(width, most_columns)),
        down_(divide_up(divide_up(numbers_.size(), width), most_rows)) {}

  uint64_t columns() const { return divide_up(width_, across_); }
  uint64_t rows() const { return divide_up(divide_up(numbers_.size(), width_), down_); }
  uint64_t across() const { return across_; }
  uint64_t down() const { return down_; }
  const engine::Buffer::Summary& summary() const { return summary_; }
  uint64_t first_index_in(uint64_t row) const { return row * down_ * width_; }

  Cell at(uint64_t row, uint64_t column) const {
    double sum = 0;
    uint64_t count = 0;
    for (uint64_t y = row * down_; y < (row + 1) * down_; ++y) {
      const uint64_t end =
          std::min(y * width_ + std::min((column + 1) * across_, width_), numbers_.size());
      for (uint64_t index = y * width_ + column * across_; index < end; ++index, ++count)
        sum += scaled(numbers_[index]);
    }
    return count != 0 ? Cell(sum / static_cast<double>(count)) : std::nullopt;
  }

 private:
  /// Infinities lose their sign, so that two cannot add up to a NaN.
  double scaled(double number) const {
    if (!std::isfinite(number)) return std::abs(number);
    // Halves, because the whole span may overflow.
    const double span = *summary_.greatest / 2 - *summary_.least / 2;
    return span > 0 ? (number / 2 - *summary_.least / 2) / span : 0;
  }

  const std::vector<double>& numbers_;
  engine::Buffer::Summary summary_;
  uint64_t width_;
  uint64_t across_;
  uint64_t down_;
};

Colour colour_of(Cells::Cell cell) {
  if (!cell) return kNoColour;
  if (!std::isfinite(*cell)) return std::isnan(*cell) ? kNanColour : kInfinityColour;
  const double position = *cell * (kRamp.size() - 1);
  const size_t index = std::min(static_cast<size_t>(position), kRamp.size() - 2);
  const auto mix = [&](uint8_t Colour::* part) {
    return static_cast<uint8_t>(std::lround(std::lerp(kRamp[index].*part, kRamp[index + 1].*part,
                                                      position - static_cast<double>(index))));
  };
  return {mix(&Colour::red), mix(&Colour::green), mix(&Colour::blue)};
}

char letter_of(Cells::Cell cell) {
  if (!cell) return ' ';
  if (!std::isfinite(*cell)) return std::isnan(*cell) ? 'N' : 'I';
  return kLetters[std::lround(*cell * (kLetters.size() - 1))];
}

std::string swatch(double cell) {
  return uses_colour() ? split_cell(colour_of(cell), colour_of(cell))
                       : std::string(1, letter_of(cell));
}

void show_legend(const Cells& cells) {
  const engine::Buffer::Summary& summary = cells.summary();
  std::string ramp;
  for (size_t step = 0; step < kLetters.size(); ++step)
    ramp += swatch(static_cast<double>(step) / (kLetters.size() - 1));
  std::string legend =
      summary.least ? strfmt("{:g} {} {:g}  ", *summary.least, ramp, *summary.greatest) : "";
  if (summary.nans != 0) legend += swatch(NAN) + " NaN  ";
  if (summary.infinities != 0) legend += swatch(INFINITY) + " infinite  ";
  if (cells.across() * cells.down() > 1)
    legend += strfmt("A cell is {} x {} numbers.  ", cells.across(), cells.down());
  say("{}", legend.substr(0, legend.size() - 2));
}

}  // namespace

void draw_heat_map(const engine::Buffer& buffer, uint64_t width) {
  constexpr uint64_t kMostLines = 32;
  const size_t margin = std::to_string(buffer.numbers.size() - 1).size();
  const uint64_t rows_per_line = uses_colour() ? 2 : 1;
  const Cells cells(buffer, width, std::max<uint64_t>(output_columns(), margin + 2) - margin - 1,
                    kMostLines * rows_per_line);
  for (uint64_t row = 0; row < cells.rows(); row += rows_per_line) {
    std::string line;
    for (uint64_t column = 0; column < cells.columns() && cells.at(row, column); ++column) {
      const Cells::Cell top = cells.at(row, column), bottom = cells.at(row + 1, column);
      line += !uses_colour() ? std::string(1, letter_of(top))
              : bottom       ? split_cell(colour_of(top), colour_of(bottom))
                             : half_cell(colour_of(top));
    }
    say("{:{}} {}", cells.first_index_in(row), margin, line);
  }
  show_legend(cells);
}

void save_heat_map(const engine::Buffer& buffer, uint64_t width, const std::string& png_path) {
  constexpr uint64_t kLongestSide = 8192, kPleasantSide = 512;
  const Cells cells(buffer, width, kLongestSide, kLongestSide);
  const uint64_t zoom =
      std::max<uint64_t>(kPleasantSide / std::max(cells.columns(), cells.rows()), 1);
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(cells.columns() * zoom),
                  .height = static_cast<png_uint_32>(cells.rows() * zoom),
                  .format = PNG_FORMAT_RGB};
  std::vector<Colour> pixels;
  pixels.reserve(uint64_t{image.width} * image.height);
  for (uint64_t y = 0; y < image.height; ++y) {
    for (uint64_t column = 0; column < cells.columns(); ++column)
      pixels.insert(pixels.end(), zoom, colour_of(cells.at(y / zoom, column)));
  }
  if (png_image_write_to_file(&image, png_path.c_str(), 0, pixels.data(), 0, nullptr) == 0)
    fail("{}: {}.", png_path, static_cast<const char*>(image.message));
  say("Wrote {}, of {} x {} pixels. NaNs are red, and infinities white.", printable(png_path),
      image.width, image.height);
}

}  // namespace wavestep::cli
