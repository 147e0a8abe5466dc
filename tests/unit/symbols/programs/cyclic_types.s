# A typedef of a pointer to itself, and a struct that contains itself.
.section .debug_abbrev
.byte 1, 0x11, 1, 0, 0                          # compile_unit
.byte 2, 0x16, 0, 0x03, 0x08, 0x49, 0x13, 0, 0  # typedef: name, type
.byte 3, 0x0f, 0, 0x49, 0x13, 0, 0              # pointer_type: type
.byte 4, 0x13, 1, 0x03, 0x08, 0, 0              # structure_type: name
.byte 5, 0x0d, 0, 0x03, 0x08, 0x49, 0x13, 0, 0  # member: name, type
.byte 0

.section .debug_info
unit:    .long end - unit - 4; .short 4; .long 0; .byte 8, 1
loop:    .byte 2; .asciz "loop"; .long pointer - unit
pointer: .byte 3; .long loop - unit
nest:    .byte 4; .asciz "nest"
         .byte 5; .asciz "self"; .long nest - unit
         .byte 0, 0
end:
.section .note.GNU-stack, "", @progbits
