#include <cstdio>

#include "ears.h"
#include "eyes.h"
#include "wrist.h"

int main() {
    std::puts(eyes_class_names[0]);
    return ears_self_test() || wrist_self_test() || eyes_self_test();
}
