/* Arm MPS2 with the AN386 image. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  RAM : ORIGIN = 0x20000000, LENGTH = 4M
}
_flash_start = ORIGIN(FLASH);
