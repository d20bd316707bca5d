#define ROWS {{OBJECT_ROWS}}
#define COLUMNS {{OBJECT_COLUMNS}}

/* One class's map at a cell, and 0 beyond its edges. */
static int at(const int16_t *map, int y, int x) {
    if (y < 0 || y >= ROWS || x < 0 || x >= COLUMNS) return 0;
    const int height = map[(y * COLUMNS + x) * {{NAME}}_OBJECT_CLASSES];
    return height > 0 ? height : 0;
}

/* Of equal cells, the first is the peak. */
static int is_peak(const int16_t *map, int y, int x, int reach) {
    const int own = at(map, y, x);
    for (int v = y - reach; v <= y + reach; v++) {
        for (int u = x - reach; u <= x + reach; u++) {
            if (at(map, v, u) > own - (v < y || (v == y && u < x))) return 0;
        }
    }
    return 1;
}

/* The centre of mass of a cell and its two neighbours. */
static float share(int cell, int cells, int32_t before, int32_t own, int32_t after) {
    return ((float)cell + 0.5f + (float)(after - before) / (float)(before + own + after)) / (float)cells;
}

int {{name}}_objects(const uint8_t *input, void *scratch, {{name}}_object *objects, int most, int *counts) {
    static const float units[] = { {{OBJECT_UNITS}} };
    static const uint8_t reaches[] = { {{OBJECT_REACHES}} };
    if (!scratch || (!objects && most > 0)) return -1;
    int16_t *const features = held_features(scratch);
    if ({{name}}_features(input, scratch, features)) return -1;
    int found = 0;
    for (int class_index = 0; class_index < {{NAME}}_OBJECT_CLASSES; class_index++) {
        const int16_t *const map = features + class_index;
        const int before = found;
        for (int cell = 0; cell < ROWS * COLUMNS; cell++) {
            const int y = cell / COLUMNS, x = cell % COLUMNS, own = at(map, y, x);
            const float confidence = (float)own * units[class_index];
            if (confidence < {{LEAST_CONFIDENCE}} || !is_peak(map, y, x, reaches[class_index])) continue;
            if (found++ >= most) continue;
            objects->class_index = class_index;
            objects->x = share(x, COLUMNS, at(map, y, x - 1), own, at(map, y, x + 1));
            objects->y = share(y, ROWS, at(map, y - 1, x), own, at(map, y + 1, x));
            objects++->confidence = confidence < 1.0f ? confidence : 1.0f;
        }
        if (counts) counts[class_index] = found - before;
    }
    return found;
}
