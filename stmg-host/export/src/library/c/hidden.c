//% if hidden
/* One product of the hidden head. Pairs are of rows and columns. */
typedef struct {
    /* What it reads, the map that that stands for, and a patch. */
    int grid[2], map[2], patch[2];
    /* The values of one place that it reads, and of one that it gives. */
    int channels, width;
    int32_t limit;
    /* The gains of features, or else the biases and shifts of the layer before. */
    const int16_t *halves;
    const int8_t *shifts, *weights;
} part;

{{PARTS}}

/* The place of the grid where the patch of one place of the output starts. */
static int source_of(const part *p, int place) {
    const int columns = p->map[1] + 1 - p->patch[1];
    const int32_t y = (2 * (int32_t)(place / columns) + 1) * p->grid[0] / (2 * (int32_t)p->map[0]);
    const int32_t x = (2 * (int32_t)(place % columns) + 1) * p->grid[1] / (2 * (int32_t)p->map[1]);
    return (int)y * p->grid[1] + (int)x;
}

/* Adds the products of a tile's patches to the sums of `rows` places. */
static void add_tile(memory *m, const part *p, const int16_t *const *starts, int rows,
                     int32_t *sums) {
    const int run = p->patch[1] * p->channels, stride = 2 * p->patch[0] * run;
    for (int y = 0; y < p->patch[0]; y++) {
        for (int first = 0; first < run; first += {{HIDDEN_CHUNK}}) {
            const int depth = fewer(run - first, {{HIDDEN_CHUNK}});
            for (int row = 0; row < TILE_ROWS; row++) {
                const int16_t *const from = starts[fewer(row, rows - 1)];
                put_values(m->patches + row * TILE_RUN, 0,
                           from + y * p->grid[1] * p->channels + first, depth, 1);
                end_patch(m->patches + row * TILE_RUN, depth);
            }
            for (int block = 0; block < p->width; block += BLOCK) {
                const int count = fewer(p->width - block, BLOCK);
                const int8_t *const weights = p->weights + (block >> 1) * stride;
                multiply(m->patches, depth, weights + 2 * (y * run + first), stride, count, m->sums);
                for (int row = 0; row < rows; row++) {
                    int32_t *to = sums + row * p->width + block;
                    const int32_t *from = m->sums + row * BLOCK, *const end = from + count;
                    do {
                        UNROLLED
                        for (int at = 0; at < 4; at += LANES) {
                            store_32(to + at, load_32(to + at) + load_32(from + at));
                        }
                        to += 4;
                    } while ((from += 4) != end);
                }
            }
        }
    }
}

/* Adds to the sums of each place whose patch starts in `count` places from `first` on. Returns the
 * places of the output. */
static int add_part(memory *m, const part *p, const int16_t *values, int first, int count) {
    const int places = (p->map[0] + 1 - p->patch[0]) * (p->map[1] + 1 - p->patch[1]);
    const int16_t *starts[TILE_ROWS];
    int rows = 0;
    /* The places that are at hand follow each other. One past the last ends them. */
    for (int place = 0; place <= places; place++) {
        const int source = place < places ? source_of(p, place) - first : -1;
        const int is_at_hand = source >= 0 && source < count;
        if (rows == TILE_ROWS || (rows > 0 && !is_at_hand)) {
            add_tile(m, p, starts, rows, m->hidden_sums + (place - rows) * p->width);
            rows = 0;
        }
        if (is_at_hand) starts[rows++] = values + source * p->channels;
    }
    return places;
}

/* Takes, and overwrites, the features of `count` places from `first` on. */
static void add_to_hidden(memory *m, const part *p, int16_t *features, int first, int count) {
    for (int place = 0; place < count; place++) {
        apply_gains(features + place * p->channels, p->channels, p->halves, p->limit);
    }
    add_part(m, p, features, first, count);
}

/* Takes the later layers, and adds to each class's sum. */
static void finish_hidden(memory *m) {
    int places = 0, width = 0;
    for (unsigned layer = 0; layer < sizeof later_parts / sizeof *later_parts; layer++) {
        const part *const p = later_parts[layer];
        const int count = p->grid[0] * p->grid[1];
        for (int channel = 0; channel < p->channels; channel += LANES) {
            const lanes shift = within(table_8(p->shifts + channel), 0, 30);
            const lanes bias = table_16(p->halves + channel);
            for (int at = channel; at < count * p->channels; at += p->channels) {
                const lanes value = (load_32(m->hidden_sums + at) >> shift) + bias;
                store_16(m->hidden_values + at, within(value, 0, p->limit));
                store_32(m->hidden_sums + at, each(0));
            }
        }
        places = add_part(m, p, m->hidden_values, 0, count), width = p->width;
    }
    for (int place = 0; place < places; place++) {
        for (int index = 0; index < {{NAME}}_CLASSES; index++) {
            m->class_sums[index] += m->hidden_sums[place * width + index];
        }
    }
}
//% endif
