name: "{{name}}"
build:
  cmake: zephyr
