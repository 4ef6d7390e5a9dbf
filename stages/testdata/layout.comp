#version 450
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 4, local_size_y = 4) in;
struct Item { uvec3 v; uint w; };
layout(binding = 0, std140) uniform Padded { uint list[3]; layout(row_major) mat2x3 m; Item item; };
layout(binding = 1, scalar) readonly buffer Tight { uint head; uvec3 triples[]; };
layout(binding = 2) buffer Out { uint words[]; };
layout(binding = 3) uniform Many { uint value; } many[3];
layout(push_constant) uniform Push { uvec2 pushed[2]; };

void main() {
  uint i = gl_LocalInvocationIndex, at = 8 * i;
  Item copy = item;
  words[at] = list[i];
  words[at + 1] = floatBitsToUint(m[i / 3][i % 3]);
  words[at + 2] = copy.v[i % 3] + 1000 * copy.w;
  words[at + 3] = triples[i].z + triples[i].x;
  words[at + 4] = triples.length() + head;
  words[at + 5] = many[i].value;
  words[at + 6] = pushed[i & 1].y;
  words[at + 7] = 10 * gl_GlobalInvocationID.y + gl_LocalInvocationID.x;
}
