/* Arm MPS2 with the AN505 image, which starts in the secure state. */
MEMORY {
  FLASH : ORIGIN = 0x10000000, LENGTH = 4M
  RAM : ORIGIN = 0x38000000, LENGTH = 2M
}
_flash_start = ORIGIN(FLASH);
