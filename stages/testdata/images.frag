#version 450
layout(location = 0) flat in int i;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D combined[3];
layout(binding = 1) uniform texture2D apart;
layout(binding = 2) uniform sampler how;
layout(binding = 3, r32ui) uniform uimage2D counts;

float red(sampler2D s, vec2 at) { return texture(s, at).r; }

void main() {
  ivec2 texel = ivec2(i & 3, i >> 2);
  color.x = red(combined[i], vec2(0.1));
  color.y = textureProjOffset(sampler2D(apart, how), vec3(0.2, 0.2, 2), ivec2(1, 0)).r;
  color.z = texelFetch(sampler2D(apart, how), texel, 0).r;
  color.w = textureSize(combined[1], 0).x;
  imageStore(counts, texel, imageLoad(counts, texel) + i);
  imageAtomicAdd(counts, 2 * texel, 100u);
}
