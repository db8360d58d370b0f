// Measures between two clicks. A click takes the nearest thing that is shown along its ray.

const CLICK_SLIP = 4; // CSS pixels that the pointer may move and still click

// Each of these gives the range at which a ray from the eye meets something, or Infinity.

// In the ray's own frame, a triangle is hit if it covers the point (0, 0).
function rangeToMesh({vertices, corners, up}, {heights, cutaway}, eye, ray) {
  const across = unit(cross(ray, Math.abs(ray[0]) < 0.8 ? [1, 0, 0] : [0, 1, 0]));
  const [xs, ys, ranges] = [across, cross(across, ray), ray].map(([x, y, z]) => {
    const along = new Float64Array(vertices.length / VERTEX_FLOATS), start = dot(eye, [x, y, z]);
    for (let i = 0, at = 0; i < along.length; i++, at += VERTEX_FLOATS)
      along[i] = vertices[at] * x + vertices[at + 1] * y + vertices[at + 2] * z - start;
    return along;
  });
  const bytes = new Uint8Array(vertices.buffer);
  const showsBack = vertex => !cutaway || bytes[4 * VERTEX_FLOATS * vertex + FURNITURE_AT];
  let nearest = Infinity;
  for (let i = 0; i < corners.length; i += 3) {
    const a = corners[i], b = corners[i + 1], c = corners[i + 2];
    const u = xs[b] * ys[c] - ys[b] * xs[c], v = xs[c] * ys[a] - ys[c] * xs[a];
    const w = xs[a] * ys[b] - ys[a] * xs[b];
    if (!(Math.min(u, v, w) >= 0 || (Math.max(u, v, w) <= 0 && showsBack(a)))) continue;
    const range = (u * ranges[a] + v * ranges[b] + w * ranges[c]) / (u + v + w);
    const height = dot(moved(eye, ray, range), up);
    if (range > 1 && range < nearest && height >= heights[0] && height <= heights[1])
      nearest = range;
  }
  return nearest;
}

function rangeToVoxels({words, up}, {heights, cutaway}, eye, ray) {
  const normals = new Int8Array(words.buffer);
  let nearest = Infinity;
  for (let i = 0; i < words.length; i += VOXEL_WORDS) {
    let enters = 1, leaves = nearest;
    for (let axis = 0; axis < 3; axis++) {
      const slope = ray[axis] || 1e-12, middle = (words[i + axis] + 0.5 - eye[axis]) / slope;
      enters = Math.max(enters, middle - 0.5 / Math.abs(slope));
      leaves = Math.min(leaves, middle + 0.5 / Math.abs(slope));
    }
    if (enters > leaves) continue;
    const height = dot([0, 1, 2].map(axis => words[i + axis] + 0.5), up);
    const fromBehind = dot(normals.subarray(2 * i + 6, 2 * i + 9), ray) > 0.1 * 127;
    if (height >= heights[0] && height <= heights[1] && !(cutaway && fromBehind)) nearest = enters;
  }
  return nearest;
}

function rangeToSlice({up}, {corner, sides}, eye, ray) {
  const range = dot(moved(corner, eye, -1), up) / dot(ray, up);
  const offset = moved(moved(eye, ray, range), corner, -1);
  const inside = sides.every(side => dot(offset, side) >= 0 && dot(offset, side) <= dot(side, side));
  return range > 1 && inside ? range : Infinity;
}

class Ruler {
  constructor(scene, canvas, viewer) {
    Object.assign(this, {scene, viewer, ends: [], text: ''});
    let pressed = null;
    const slipped = event =>
      Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > CLICK_SLIP;
    canvas.addEventListener('pointerdown', event => {
      pressed = event.button === 0 && viewer.orbit.pointers.size === 1 ? event : null;
    });
    canvas.addEventListener('pointermove', event => {
      if (pressed && slipped(event)) pressed = null;
    });
    canvas.addEventListener('pointerup', event => {
      if (pressed && !slipped(event)) this.click(event.clientX, event.clientY);
      pressed = null;
    });
    window.addEventListener('keydown', event => event.key === 'Escape' && this.set([]));
  }

  // A click on nothing leaves a first point where it is, and clears a finished measurement.
  click(x, y) {
    const {scene, viewer: {shown, orbit}} = this;
    const {eye, right, top, back, width, height, focal} = orbit.view();
    const ray = unit(moved(moved(scaled(back, -focal), right, x - width / 2), top, height / 2 - y));
    const range = Math.min((shown.asSurface ? rangeToMesh : rangeToVoxels)(scene, shown, eye, ray),
                           shown.slice ? rangeToSlice(scene, shown.slice, eye, ray) : Infinity);
    const kept = this.ends.length === 1 ? this.ends : [];
    this.set(range < Infinity ? [...kept, moved(eye, ray, range)] : kept);
  }

  set(ends) {
    const {scene} = this, points = ends.map(scene.inMetres);
    const metres = length => `${length.toFixed(3)} m`;
    const lines = points.map((point, i) =>
      `${i ? 'to' : 'from'} ${point.map(value => value.toFixed(3)).join(', ')}`);
    if (points.length === 2) {
      const gap = moved(points[1], points[0], -1), rise = dot(gap, scene.up);
      this.text = metres(Math.hypot(...gap));
      lines.unshift(this.text, `${metres(Math.hypot(...moved(gap, scene.up, -rise)))} level, ` +
                               `${metres(Math.abs(rise))} in height`);
    } else if (points.length) {
      lines.unshift('Click a second point');
    }
    this.ends = ends;
    element('measure').textContent = lines.join('\n');
    this.viewer.overlay();
  }
}
