#version 450
layout(local_size_x = 8, local_size_y = 4, local_size_x_id = 0) in;
layout(binding = 0) buffer Data { uint data[]; };

void main() { data[gl_LocalInvocationIndex] += gl_WorkGroupSize.x; }
