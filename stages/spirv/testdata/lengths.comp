#version 450
layout(constant_id = 0) const int N = 8;

layout(binding = 0) uniform Lengths {
    vec4 chosen[N > 4 ? N : 4];
    vec4 logical[!(N == 3) ? 5 : 2];
    vec4 divided[(2 - N) / 2 + 10];
    vec4 shifted[(-N >> 1) + 10];
    vec4 flipped[(N ^ 3) + (~N & 1)];
} lengths;

layout(binding = 1) buffer Out { vec4 result; };

void main() { result = lengths.chosen[0]; }
