# What the linker makes of two units that were built with --offload-compress.
.section .hip_fatbin, "a"
.rept 2
.balign 4096
.incbin "compressed_bundle"
.endr
.section .note.GNU-stack, "", @progbits
