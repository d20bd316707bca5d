/* Returns 0 if a built-in sample gives the desktop's results on this chip, with this compiler.
 * It has static buffers of its own. */
int {{name}}_self_test(void);

/* The same in the caller's buffers, which it overwrites, so that it costs no more RAM. */
//% if stream
int {{name}}_self_test_with({{name}}_stream *stream, void *scratch);
//% else
int {{name}}_self_test_with(uint8_t *input, void *scratch);
//% endif

#ifdef __cplusplus
}
#endif

#endif
