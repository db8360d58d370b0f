#version 300 es
precision highp float;

uniform sampler2D states;
uniform float farthest;

in vec3 fromEye;
in vec2 share;
out vec4 pixel;

void main() {
  pixel = texture(states, share);
  // A little nearer than it is, so that it covers the top layer of voxels.
  gl_FragDepth = min((length(fromEye) - 1.5) / farthest, 0.999);
}
