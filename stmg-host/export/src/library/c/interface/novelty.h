//% if novelty
/* A sample whose novelty is past this is unlike those of training. */
#define {{NAME}}_NOVELTY_THRESHOLD {{NOVELTY_THRESHOLD}}
/* The places of the heat map. */
#define {{NAME}}_MAP_ROWS {{MAP_ROWS}}
#define {{NAME}}_MAP_COLUMNS {{MAP_COLUMNS}}

typedef struct {
    int32_t novelty;
//% if classes
    /* Do not rely on the class of an unknown sample. */
    int class_index;
    int32_t scores[{{NAME}}_CLASSES];
//% endif
} {{name}}_assessment;

/* Returns 1 if the sample is unknown, 0 if it is normal, or -1 if `input` or `scratch` is null.
 *
 * out       Takes the details, or is null.
 * heat_map  Takes each place's novelty on the threshold's scale, row by row, or is null. */
int {{name}}_assess(const uint8_t *input, void *scratch, {{name}}_assessment *out, int32_t *heat_map);
//% endif
