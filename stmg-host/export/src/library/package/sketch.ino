#if WITH_STREAM
// Checks the model on this board, and then runs it on a sensor's samples as they come.
#else
// Checks the model on this board, and then runs it once a second.
#endif
#include <NAME.h>

static uint8_t scratch[NAME_SCRATCH_BYTES];
#if WITH_STREAM
static NAME_stream stream;

// Put your sensor here: wait for its next sample, at NAME_RATE_HZ, and return it.
#if WITH_SPECTROGRAM
// It must queue the samples that arrive while the model runs, as an I2S or PDM driver does.
#else
// If its counts are not the units of the training data, call NAME_stream_set_unit in setup.
#endif
static int16_t read_sensor(int channel) {
  (void)channel;
  return 0;
}
#else
static uint8_t input[NAME_INPUT_BYTES];

#if WITH_FLOAT_INPUT
// Put your sensor's values here, in the order and the units of the training data.
static void read_sensor() {
  float values[NAME_INPUT_BYTES];
  for (size_t at = 0; at < sizeof input; at++) values[at] = 0.0f;
  NAME_input_from_floats(values, input);
}
#elif WITH_FRAMES
// Put your camera here. Any size will do. For a whole frame in memory, call NAME_resize_frame.
static const int FRAME_WIDTH = 160, FRAME_HEIGHT = 120;

static void read_sensor() {
  static NAME_resizer resizer;
  static uint8_t row[2 * FRAME_WIDTH];
  NAME_resizer_start(&resizer, NAME_RGB565_BE, FRAME_WIDTH, FRAME_HEIGHT);
  for (int y = 0; y < FRAME_HEIGHT; y++) {
    memset(row, y, sizeof row);  // stands for row y of the camera's frame
    NAME_resize_row(&resizer, y, row, input);
  }
}
#else
// Put your sensor's values here: row by row, with each pixel's channels together.
static void read_sensor() {
  for (size_t at = 0; at < sizeof input; at++) input[at] = 128;
}
#endif
#endif

#if !WITH_EVENTS
static void show(const uint8_t *sample) {
#if WITH_NOVELTY && WITH_CLASSES
  NAME_assessment found;
  const int is_unknown = NAME_assess(sample, scratch, &found, NULL);
  Serial.println(is_unknown ? "unknown" : NAME_class_names[found.class_index]);
#elif WITH_NOVELTY
  Serial.println(NAME_assess(sample, scratch, NULL, NULL) ? F("unknown") : F("normal"));
#elif WITH_CLASSES
  Serial.println(NAME_class_names[NAME_classify(sample, scratch, NULL)]);
#else
  static int16_t features[NAME_FEATURES];
  NAME_features(sample, scratch, features);
  Serial.println(features[0]);
#endif
}

#endif
void setup() {
  Serial.begin(115200);
  while (!Serial) {}
#if WITH_STREAM
  const int failed = NAME_self_test_with(&stream, scratch);
  NAME_stream_start(&stream);
#else
  const int failed = NAME_self_test_with(input, scratch);
#endif
  Serial.println(failed ? F("self-test FAILED") : F("self-test passed"));
}

void loop() {
#if WITH_STREAM
  for (int channel = 0; channel < NAME_SIGNAL_CHANNELS; channel++) {
    if (!NAME_stream_push(&stream, read_sensor(channel))) continue;
#if WITH_EVENTS
    NAME_event event;
    if (NAME_stream_event(&stream, scratch, &event) == 1) {
#if WITH_CLASSES
      Serial.println(event.is_unknown ? "unknown" : NAME_class_names[event.class_index]);
#else
      Serial.println(event.is_unknown ? F("unknown") : F("normal"));
#endif
    }
#else
    show(stream.window);
#endif
  }
#else
  read_sensor();
  show(input);
  delay(1000);
#endif
}
