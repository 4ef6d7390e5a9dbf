#version 450
layout(lines, invocations = 2) in;
layout(line_strip, max_vertices = 20) out;
layout(location = 3) in int given[];
layout(location = 0) out int sum;

void main() {
  int total = 0;
  for (int i = 0; i < gl_PrimitiveIDIn; i++) {
    sum = total += given[i & 1];
    EmitVertex();
  }
  EndPrimitive();
}
