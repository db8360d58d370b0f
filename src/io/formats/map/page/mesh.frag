#version 300 es
precision highp float;

uniform vec3 light;
uniform vec2 heights;
uniform float farthest, cutaway;

in vec3 fromEye, facing;
in vec4 colour;
in float height, furniture;
out vec4 pixel;

void main() {
  if (height < heights.x || height > heights.y) discard;
  if (!gl_FrontFacing && cutaway > 0.0 && furniture < 0.5) discard;
  float sun = dot(normalize(gl_FrontFacing ? facing : -facing), light);
  float lit = mix(0.7 + 0.4 * sun, 0.95 + 0.15 * sun, colour.a);
  pixel = vec4(colour.rgb * lit, 1);
  gl_FragDepth = length(fromEye) / farthest;
}
