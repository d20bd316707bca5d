/* Follows one of ../chip/memory. QEMU loads each part where it belongs, and RAM starts as zeros. */
ENTRY(reset)
SECTIONS {
  .text : {
    flash_start = .;
    KEEP(*(.vectors))
    *(.text .text.* .rodata .rodata.* .srodata .srodata.*)
    flash_end = .;
  } > FLASH
  .bss (NOLOAD) : {
    ram_start = .;
    *(.sbss .sbss.* .bss .bss.* COMMON)
    . = ALIGN(4);
    static_end = .;
  } > RAM
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  /DISCARD/ : { *(.ARM.exidx* .eh_frame) }
}
