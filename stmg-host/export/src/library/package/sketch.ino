//% if stream
// Checks the model on this board, and then runs it on a sensor's samples as they come.
//% else
// Checks the model on this board, and then runs it once a second.
//% endif
#include <{{name}}.h>

static uint8_t scratch[{{NAME}}_SCRATCH_BYTES];
//% if stream
static {{name}}_stream stream;

// Put your sensor here: wait for its next sample, at {{NAME}}_RATE_HZ, and return it.
//% if spectrogram
// It must queue the samples that arrive while the model runs, as an I2S or PDM driver does.
// Return the top 16 bits: of a 24-bit I2S sample at the top of a 32-bit word, `word >> 16`.
//% else
// If its counts are not the units of the training data, call {{name}}_stream_set_unit in setup.
//% endif
static int16_t read_sensor(int channel) {
  (void)channel;
  return 0;
}
//% else
static uint8_t input[{{NAME}}_INPUT_BYTES];

//% if float_input
// Put your sensor's values here, in the order and the units of the training data.
static void read_sensor() {
  float values[{{NAME}}_INPUT_BYTES];
  for (size_t at = 0; at < sizeof input; at++) values[at] = 0.0f;
  {{name}}_input_from_floats(values, input);
}
//% elif frames
// Put your camera here. Any size will do. For a whole frame in memory, call {{name}}_resize_frame.
static const int cameraWidth = 160, cameraHeight = 120;

static void read_sensor() {
  static {{name}}_resizer resizer;
  static uint8_t row[2 * cameraWidth];
  {{name}}_resizer_start(&resizer, {{NAME}}_RGB565_BE, cameraWidth, cameraHeight);
  for (int y = 0; y < cameraHeight; y++) {
    memset(row, y, sizeof row);  // stands for row y of the camera's frame
    {{name}}_resize_row(&resizer, y, row, input);
  }
}
//% else
// Put your sensor's values here: row by row, with each pixel's channels together.
static void read_sensor() {
  for (size_t at = 0; at < sizeof input; at++) input[at] = 128;
}
//% endif
//% endif

//% if not events
static void show(const uint8_t *sample) {
//% if objects
  Serial.println({{name}}_objects(sample, scratch, NULL, 0, NULL));
//% elif values
  float values[{{NAME}}_VALUES];
  if ({{name}}_values(sample, scratch, values)) Serial.println(F("unknown"));
  else Serial.println(values[0]);
//% elif novelty and not classes
  Serial.println({{name}}_assess(sample, scratch, NULL, NULL) ? F("unknown") : F("normal"));
//% elif classes
  Serial.println({{name}}_class_names[{{name}}_classify(sample, scratch, NULL)]);
//% else
  static int16_t features[{{NAME}}_FEATURES];
  {{name}}_features(sample, scratch, features);
  Serial.println(features[0]);
//% endif
}

//% endif
void setup() {
  Serial.begin(115200);
  while (!Serial) {}
//% if stream
  const int failed = {{name}}_self_test_with(&stream, scratch);
  {{name}}_stream_start(&stream);
//% else
  const int failed = {{name}}_self_test_with(input, scratch);
//% endif
  Serial.println(failed ? F("self-test FAILED") : F("self-test passed"));
}

void loop() {
//% if stream
  for (int channel = 0; channel < {{NAME}}_SIGNAL_CHANNELS; channel++) {
    if (!{{name}}_stream_push(&stream, read_sensor(channel))) continue;
//% if events
    {{name}}_event event;
    if ({{name}}_stream_event(&stream, scratch, &event) == 1) {
//% if classes
      Serial.println(event.is_unknown ? "unknown" : {{name}}_class_names[event.class_index]);
//% else
      Serial.println(event.is_unknown ? F("unknown") : F("normal"));
//% endif
    }
//% else
    show(stream.window);
//% endif
  }
//% else
  read_sensor();
  show(input);
  delay(1000);
//% endif
}
