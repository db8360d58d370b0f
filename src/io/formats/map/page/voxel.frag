#version 300 es
precision highp float;

uniform vec3 light;
uniform mat3 screenAxes;
uniform vec2 viewport;
uniform float focal;

flat in vec3 fromEye, colour;
flat in float smoothLight, smoothness, grownHalfSide;
out vec4 pixel;

void main() {
  vec3 ray = screenAxes * vec3(gl_FragCoord.xy - viewport / 2.0, -focal) + 1e-6;
  vec3 middle = fromEye / ray, spread = grownHalfSide / abs(ray);
  vec3 enters = middle - spread, leaves = middle + spread;
  float entry = max(enters.x, max(enters.y, enters.z));
  if (entry > min(leaves.x, min(leaves.y, leaves.z))) discard;
  vec3 face = -sign(ray) * step(entry, enters);
  pixel = vec4(colour * (0.7 + 0.4 * mix(dot(face, light), smoothLight, smoothness)), 1);
}
