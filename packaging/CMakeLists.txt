# What is installed beside the program, and the .deb that holds it all.

install(FILES wavestep.1 DESTINATION share/man/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME wavestep)
install(FILES RunTests.cmake DESTINATION share/wavestep)
install(FILES ../editors/vscode/wavestep.vsix DESTINATION share/wavestep OPTIONAL)
install(FILES ../LICENSE DESTINATION share/doc/wavestep RENAME copyright)
install(FILES ../README.md DESTINATION share/doc/wavestep)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/wavestep)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME wavestep)
set(CPACK_PACKAGE_CONTACT "The Wavestep maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "source-level debugger for HIP programs, with a virtual AMD GPU")
set(CPACK_PACKAGE_DESCRIPTION
"Wavestep debugs host and GPU code together, with ROCgdb's commands. Its virtual
GPU runs unmodified programs with no hardware, finds races and bad accesses,
and runs kernels backwards.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The ROCm runtime is the debugged program's own, and may come from AMD and not from Debian.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "hipcc, librocm-dbgapi0 | rocm-dbgapi, bash-completion")
include(CPack)
