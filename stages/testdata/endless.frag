#version 450
layout(location = 0) flat in int kind;
layout(location = 0) out float turns;

void main() {
  if (kind == 0) discard;
  turns = 0;
  for (float x = 1; x != kind; x = min(x + 1, 3)) // never ends for the discarded
    if (turns++ == 3) discard;
}
