/* The weights. Only {{name}}.c includes this. */
#if defined(__AVR__) && {{TABLE_BYTES}} > 64000
#error "An AVR reads only its first 64 KiB of flash as data. Train within a smaller --flash."
#endif

{{TABLES}}
