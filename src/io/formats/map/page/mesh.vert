#version 300 es
layout(location = 0) in vec3 place;
layout(location = 1) in vec4 normal; // its w is above 0 for furniture
layout(location = 2) in vec4 paint; // its alpha is 1 if a camera saw it, and so has lit it already

uniform vec3 eye, up;
uniform mat3 screenAxes;
uniform vec2 viewport;
uniform float focal;

out vec3 fromEye, facing;
out vec4 colour;
out float height, furniture;

void main() {
  fromEye = place - eye;
  facing = normal.xyz;
  furniture = sign(normal.w);
  colour = paint;
  height = dot(place, up);
  // Cuts off what is less than a voxel ahead. The fragment shader gives the real depth.
  vec3 seen = fromEye * screenAxes;
  gl_Position = vec4(2.0 * focal * seen.xy / viewport, -seen.z - 2.0, -seen.z);
}
