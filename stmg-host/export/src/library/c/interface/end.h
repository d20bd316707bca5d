/* Returns 0 if a built-in sample gives the desktop's results on this chip, with this compiler.
 * It has static buffers of its own. */
int NAME_self_test(void);

/* The same in the caller's buffers, which it overwrites, so that it costs no more RAM. */
#if WITH_STREAM
int NAME_self_test_with(NAME_stream *stream, void *scratch);
#else
int NAME_self_test_with(uint8_t *input, void *scratch);
#endif

#ifdef __cplusplus
}
#endif

#endif
