#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 sums;
layout(location = 1) out vec4 quotients;
layout(location = 2) out uvec2 bits;
layout(constant_id = 0) const float three = 3; // spirv-opt would multiply by the inverse of a plain constant
layout(constant_id = 1) const float fortyOne = 41;

void main() {
  precise float apart = v.x * v.y + v.z;
  float twice = v.y * v.x;
  sums = vec4(v.x * v.x + v.z, apart, twice + v.z, twice);
  quotients = vec4(v.w / three, v.w / fortyOne, mod(v.w, 3), mod(v.w, 41));
  bits = uvec2(floatBitsToUint(sqrt(v.z)), floatBitsToUint(uintBitsToFloat(0xffc00000u + uint(v.w))));
}
