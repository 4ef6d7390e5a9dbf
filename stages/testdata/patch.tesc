#version 450
layout(vertices = 16) out;
layout(location = 0) in Block { int list[2]; } given[];
layout(location = 0) out int own[];
layout(location = 1) patch out int ends[2];

void main() {
  own[gl_InvocationID] = given[15 - gl_InvocationID].list[gl_InvocationID & 1];
  barrier();
  if (gl_InvocationID < 2) ends[gl_InvocationID] = own[gl_InvocationID + 14];
  gl_TessLevelOuter[1] = 3;
}
