name: "NAME"
build:
  cmake: zephyr
