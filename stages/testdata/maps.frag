#version 450
layout(location = 0) flat in float level;
layout(location = 0) out vec4 texels;
layout(binding = 0) uniform sampler2D a;
layout(binding = 1) uniform sampler2D b;
layout(binding = 2) uniform sampler2D c;
layout(binding = 3) uniform sampler2D d;

float corner(sampler2D map) { return textureLod(map, vec2(0.9), level).x; }

void main() { texels = vec4(corner(a), corner(b), corner(c), corner(d)); }
