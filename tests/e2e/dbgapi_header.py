"""Turns Wavestep's own declarations of amd-dbgapi into assertions about the real header.

usage: python3 dbgapi_header.py | g++ -std=c++20 -fsyntax-only -I SRC -I HEADER-FOLDER -x c++ -
"""

import re
from pathlib import Path

ABI = Path(__file__).resolve().parents[2] / "src/target/dbgapi/abi.h"

PRELUDE = """
#include <amd-dbgapi.h>
#include <type_traits>
#include "target/dbgapi/abi.h"
using namespace wavestep::target::dbgapi::abi;

// Whether two types are passed alike. Ours have void pointers where the header has opaque ones.
template <class Ours, class Theirs>
constexpr bool is_like() {
  if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>) {
    return std::is_void_v<Ours> && std::is_void_v<Theirs>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using Target = std::remove_pointer_t<Ours>;
    if constexpr (std::is_void_v<Target>) return true;
    else return is_like<Target, std::remove_pointer_t<Theirs>>();
  } else {
    return sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>;
  }
}
template <class R, class... A, class S, class... B>
constexpr bool are_like(R (*)(A...), S (*)(B...)) {
  return is_like<R, S>() && (is_like<A, B>() && ...);
}
template <class A, class B>
constexpr bool are_like(A, B) { return is_like<A, B>(); }

#define VALUE(ours, theirs) static_assert(int(ours) == int(AMD_DBGAPI_##theirs), #ours);
#define FUNCTION(name) static_assert(are_like(Functions{}.name, &amd_dbgapi_##name), #name);
#define MEMBER(Ours, Theirs, name) static_assert(sizeof(Ours) == sizeof(Theirs) && \\
  offsetof(Ours, name) == offsetof(Theirs, name) && are_like(Ours{}.name, Theirs{}.name), #name);

static_assert(uint64_t(kAddressSpaceGlobal) == AMD_DBGAPI_ADDRESS_SPACE_GLOBAL.handle);
static_assert(kLaneNone == AMD_DBGAPI_LANE_NONE);
"""


def snake(name):
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])", "_", name)


def for_versions(remarks, assertion):
    """A declaration's comment says which versions have it."""
    bounds = [f"AMD_DBGAPI_VERSION_MINOR {'>=' if word == 'Since' else '<='} {minor}"
              for word, minor in re.findall(r"// (Since|Until) 0\.(\d+)", remarks)]
    return f"#if {' && '.join(bounds)}\n{assertion}\n#endif" if bounds else assertion


def assertions():
    text = ABI.read_text()
    for name, body, remark in re.findall(r"enum class (\w+) \{(.*?)\};([^\n]*)", text, re.S):
        for value, own_remark in re.findall(r"(\w+) = [^,\n]+,?( *//.*)?", body):
            theirs = f"{snake(name)}_{snake(value)}".upper()
            yield for_versions(remark + own_remark, f"VALUE({name}::{value}, {theirs})")
    for name, remark, body in re.findall(r"struct (\w+) \{([^\n]*)(.*?)\n\};", text, re.S):
        for declaration, own_remark in re.findall(r"([^;]+);( *//.*)?", body):
            member = re.search(r"(?<=\(\*)\w+|\w+$", declaration).group()
            theirs = f"amd_dbgapi_{snake(name.rstrip('0123456789')).lower()}_t"
            yield for_versions(remark + own_remark, f"FUNCTION({member})" if name == "Functions"
                               else f"MEMBER({name}, {theirs}, {member})")


def source():
    return PRELUDE + "\n".join(assertions()) + "\n"


if __name__ == "__main__":
    print(source())
