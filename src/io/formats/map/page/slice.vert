#version 300 es
// The slice's four corners, projected as in mesh.vert.
uniform vec3 eye, corner, sides[2];
uniform mat3 screenAxes;
uniform vec2 viewport;
uniform float focal;

out vec3 fromEye;
out vec2 share;

void main() {
  share = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  fromEye = corner + share.x * sides[0] + share.y * sides[1] - eye;
  vec3 seen = fromEye * screenAxes;
  gl_Position = vec4(2.0 * focal * seen.xy / viewport, -seen.z - 2.0, -seen.z);
}
