# Compiler settings and third-party libraries, shared by every layer.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

# Designated initialisers leave out the fields whose defaults are right.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

# The build tree has the installed tree's shape, so one relative path finds the shim in both.
set(WAVESTEP_BIN_DIR bin)
set(WAVESTEP_LIB_DIR lib/wavestep)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(libpng REQUIRED IMPORTED_TARGET libpng)

find_program(LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir
                OUTPUT_VARIABLE llvm_include_dir OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${LLVM_CONFIG} --link-shared --libfiles
                OUTPUT_VARIABLE llvm_library OUTPUT_STRIP_TRAILING_WHITESPACE)
add_library(llvm INTERFACE IMPORTED)
target_include_directories(llvm INTERFACE ${llvm_include_dir})
target_link_libraries(llvm INTERFACE ${llvm_library})
