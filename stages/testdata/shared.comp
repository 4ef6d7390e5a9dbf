#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int scale = 1;
const int twice = scale > 2 ? 2 * scale : -1;
layout(binding = 0) buffer Out { int total; uint most; int first; int words[]; };
shared int mirror[gl_WorkGroupSize.x];

void main() {
  int i = int(gl_LocalInvocationID.x);
  mirror[i] += i * twice;
  barrier();
  words[i] = mirror[mirror.length() - 1 - i];
  atomicAdd(total, i);
  atomicMax(most, uint(i - 1));
  atomicCompSwap(first, 0, i + 7);
  atomicAdd(words[i + 100], 1);
}
