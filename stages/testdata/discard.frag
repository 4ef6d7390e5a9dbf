#version 450
layout(location = 0) centroid in vec2 uv;
layout(location = 1, component = 2) flat in int kind;
layout(location = 2) noperspective in float unused;
layout(location = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 second;
layout(binding = 0) buffer Out { uint count; };

void main() {
  if (kind == 0) discard;
  float y = uv.y;
  if (kind > 100) y = -y;
  color = vec4(dFdx(uv.x), dFdy(y), interpolateAtOffset(uv.x, vec2(0)), gl_HelperInvocation);
  for (int i = 1; i < kind; i++)
    if (i == 3) discard;
  second.w = 1;
  atomicAdd(count, 1);
}
