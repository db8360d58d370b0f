#version 300 es
precision highp float;

uniform vec3 light;
uniform vec2 heights;
uniform float farthest;

in vec3 fromEye, facing;
in vec4 colour;
in float height;
out vec4 pixel;

void main() {
  if (height < heights.x || height > heights.y) discard;
  float sun = dot(normalize(gl_FrontFacing ? facing : -facing), light);
  float lit = mix(0.7 + 0.4 * sun, 1.0 + 0.2 * sun, colour.a);
  pixel = vec4(colour.rgb * lit * (gl_FrontFacing ? 1.0 : 0.75), 1);
  gl_FragDepth = length(fromEye) / farthest;
}
