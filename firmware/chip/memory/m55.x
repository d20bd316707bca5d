/* Arm MPS3 with the AN547 image: the instruction TCM, and the internal SRAM. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 512K
  RAM : ORIGIN = 0x21000000, LENGTH = 2M
}
_flash_start = ORIGIN(FLASH);
