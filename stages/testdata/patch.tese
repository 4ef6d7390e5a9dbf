#version 450
layout(quads, fractional_odd_spacing, cw, point_mode) in;
layout(location = 1) patch in int ends[2];
out float gl_ClipDistance[2];

void main() {
  gl_Position = gl_in[1].gl_Position * gl_TessCoord.x;
  gl_ClipDistance[1] = ends[1];
}
