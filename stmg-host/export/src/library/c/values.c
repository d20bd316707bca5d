{{VALUE_TABLES}}

static int32_t output(const int16_t *features, const int8_t *weights, int row, int shift) {
    int64_t sum = 0;
    for (int at = 0; at < {{NAME}}_FEATURES; at++) {
        sum += (int32_t)features[at] * ((int32_t)(uint8_t)READ_8(value_gains + at) * READ_8(weights + at));
    }
    sum = (sum >> shift) + READ_32(value_bias + row);
    const int32_t most = 2147483647;
    return sum > most ? most : sum < -most ? -most - 1 : (int32_t)sum;
}
//% if angles

static int32_t sine(int angle) {
    const int half = {{TURN}} / 2, within = angle % half;
    const int32_t size = (uint16_t)READ_16(value_sines + (2 * within < half ? within : half - within));
    return angle % {{TURN}} < half ? size : -size;
}

static int64_t match(const int32_t *outputs, int harmonics, int angle) {
    int64_t sum = 0;
    for (int k = 1; k <= harmonics; k++, outputs += 2) {
        sum += (int64_t)outputs[0] * sine(k * angle + {{TURN}} / 4) + (int64_t)outputs[1] * sine(k * angle);
    }
    return sum;
}

/* Every 64th of a turn is tried, and then halves around the best. */
static int best_angle(const int32_t *outputs, int harmonics) {
    int best = 0, middle = 0, step = {{TURN}} / 64;
    int64_t most = match(outputs, harmonics, 0);
    for (int at = 1; step > 1 || at % 2; at++) {
        if (at >= 64 && at % 2 == 0) middle = best, step /= 2;
        const int angle = at < 64 ? at * step : (middle + (at % 2 ? step : {{TURN}} - step)) % {{TURN}};
        const int64_t own = match(outputs, harmonics, angle);
        if (own > most) best = angle, most = own;
    }
    return best;
}
//% endif

int {{name}}_values(const uint8_t *input, void *scratch, float *values) {
    if (!scratch || !values) return -1;
    int16_t *const features = held_features(scratch);
    if ({{name}}_features(input, scratch, features)) return -1;
    int32_t outputs[12];
//% for call in VALUE_CALLS
    {{call}}
//% endfor
//% if novelty
    return {{name}}_assess(input, scratch, NULL, NULL);
//% else
    return 0;
//% endif
}
