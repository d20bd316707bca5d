/* The head reads all the features, which lie at the end of the scratch. */
static int16_t *held_features(void *scratch) {
    unsigned char *const own = (unsigned char *)scratch + ({{NAME}}_SCRATCH_BYTES - {{HELD_BYTES}});
    return (int16_t *)(void *)(own + ((uintptr_t)own & 1));
}
