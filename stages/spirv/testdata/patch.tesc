#version 450
layout(vertices = 3) out;
layout(location = 0) in vec2 uv[];
layout(location = 0) out vec2 corner[];
layout(location = 1) patch out float weights[2];

void main() {
  corner[gl_InvocationID] = uv[gl_InvocationID];
  weights[0] = gl_TessLevelInner[0] = 1;
}
