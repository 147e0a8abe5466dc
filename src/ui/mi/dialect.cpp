#include "ui/mi/dialect.h"

#include "support/error.h"

namespace wavestep::mi {

Dialect Dialect::named(std::string_view interpreter) {
  if (interpreter == "mi" || interpreter == "mi4") return {};
  if (interpreter == "mi3") return {.lists_scripts = false};
  if (interpreter == "mi2") return {.lists_locations = false, .lists_scripts = false};
  fail("There is no interpreter \"{}\". Wavestep has console, mi, mi2, mi3 and mi4.", interpreter);
}

}  // namespace wavestep::mi
