#version 450
layout(constant_id = 3) const int count = 2;
layout(constant_id = 4) const float gain = -1.5;
layout(constant_id = 5) const bool enabled = true;
struct Lamp { vec3 place; float power; mat2 turn; };
layout(set = 1, binding = 2) uniform Scene { float time; vec3 eye; layout(row_major) mat4x3 view; Lamp lamps[count * 2]; } scene;
layout(binding = 0) readonly buffer Weights { uint n; vec3 weights[]; };
layout(binding = 1) writeonly buffer Log { ivec2 entries[]; } logs[2];
layout(binding = 2) uniform sampler2DArrayShadow shadows[3];
layout(binding = 3) uniform utextureCube sky;
layout(binding = 4) uniform sampler nearest;
layout(binding = 5, rgba8) uniform image3D volume;
layout(binding = 6) uniform samplerBuffer table;
layout(binding = 7) uniform isampler2DMS ids;
layout(binding = 8) uniform sampler2D unused;
layout(push_constant) uniform Push { layout(offset = 16) vec2 shift; } push;
layout(location = 1) in Surface { mat3 frame; flat int id; centroid vec2 uv; } surface;
layout(location = 0, component = 2) noperspective in float fog;
layout(location = 0, index = 1) out vec4 second;

float lit() { return scene.lamps[n].power * weights[n].x; }

void main() {
  logs[1].entries[surface.id] = texelFetch(ids, ivec2(push.shift), 0).xy;
  second = imageLoad(volume, ivec3(gl_FragCoord)) + texelFetch(table, 0) + texture(usamplerCube(sky, nearest), surface.frame[0]);
  if (enabled) second *= gain * fog * lit() * texture(shadows[1], surface.uv.xyxy);
}
