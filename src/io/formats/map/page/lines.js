// The lines over the map: sensors' paths, the ruler, and a scale bar that is true at the centre of
// the view.

const CAMERAS_ON_A_PATH = 6;
const CAMERA_SIZE = 22; // CSS pixels
const LIDAR_RADIUS = 14;

const cssColour = colour => `rgb(${colour.join()})`;
const lengthText = metres =>
  metres >= 1 ? `${+metres.toPrecision(6)} m` : `${+(metres * 100).toPrecision(6)} cm`;

// Where a place is in the window, or null if it is behind the eye.
function project(view, place) {
  const offset = moved(place, view.eye, -1), ahead = -dot(offset, view.back);
  return ahead <= 1 ? null : [view.width / 2 + view.focal * dot(offset, view.right) / ahead,
                              view.height / 2 - view.focal * dot(offset, view.top) / ahead];
}

// Adds a line through the places, broken where it passes behind the eye.
function trace(outline, view, places) {
  let joined = false;
  for (const place of places) {
    const point = project(view, place);
    if (point) outline[joined ? 'lineTo' : 'moveTo'](...point);
    joined = Boolean(point);
  }
}

// A small pyramid that opens the way that the camera looks.
function traceCamera(outline, view, [place, right, forward]) {
  const size = CAMERA_SIZE * view.distance / view.focal, down = cross(forward, right);
  const rim = [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([x, y]) =>
    moved(place, moved(moved(forward, right, 0.5 * x), down, 0.35 * y), size));
  rim.forEach((corner, i) => trace(outline, view, [place, corner, rim[(i + 1) % 4]]));
}

// A ring in the plane that a lidar sweeps, with a spoke the way that it faces.
function traceLidar(outline, view, [place, forward, up]) {
  const size = LIDAR_RADIUS * view.distance / view.focal, left = cross(up, forward);
  const ring = Array.from({length: 25}, (_, i) =>
    moved(place, turned(forward, left, i * Math.PI / 12), size));
  trace(outline, view, [place, ...ring]);
}

function drawPath(context, view, {poses, colour, lidar}) {
  const line = new Path2D(), cameras = new Path2D();
  trace(line, view, poses.map(([place]) => place));
  for (let i = 0; i < poses.length; i += Math.ceil(poses.length / CAMERAS_ON_A_PATH))
    (lidar ? traceLidar : traceCamera)(cameras, view, poses[i]);
  for (const [style, halo] of [['white', 2], [cssColour(colour), 0]]) {
    for (const [outline, width] of [[line, 2.5], [cameras, 1.2]]) {
      Object.assign(context, {strokeStyle: style, lineWidth: width + halo});
      context.stroke(outline);
    }
  }
}

function drawScale(context, view, voxel) {
  const metresAPixel = voxel * view.distance / view.focal;
  const longest = 160 * metresAPixel, decade = 10 ** Math.floor(Math.log10(longest));
  const metres = decade * ([5, 2].find(step => step * decade <= longest) ?? 1);
  const width = metres / metresAPixel, y = view.height - 20;
  Object.assign(context, {strokeStyle: '#464a54', fillStyle: '#464a54', lineWidth: 1.5});
  context.font = '13px system-ui, sans-serif';
  context.stroke(new Path2D(`M 20 ${y - 6} v 6 h ${width} v -6`));
  context.fillText(lengthText(metres), 28 + width, y);
}

function drawRuler(context, view, {ends, text}) {
  const line = new Path2D();
  trace(line, view, ends);
  for (const point of ends.map(end => project(view, end)).filter(Boolean)) {
    line.moveTo(point[0] + 3, point[1]);
    line.arc(...point, 3, 0, 2 * Math.PI);
  }
  for (const [strokeStyle, lineWidth] of [['#23262d', 5], ['#ffd23c', 2.5]]) {
    Object.assign(context, {strokeStyle, lineWidth});
    context.stroke(line);
  }
  const middle = ends.length === 2 && project(view, scaled(moved(ends[0], ends[1], 1), 0.5));
  if (!middle) return;
  Object.assign(context, {font: '600 15px system-ui, sans-serif', fillStyle: '#23262d'});
  const width = context.measureText(text).width + 14, [x, y] = [middle[0] - width / 2, middle[1]];
  context.fillRect(x, y - 34, width, 24);
  context.fillStyle = '#ffd23c';
  context.fillText(text, x + 7, y - 17);
}

function drawLines(canvas, view, scene, ruler) {
  const [width, height] = [view.width, view.height].map(side => Math.ceil(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
  const context = canvas.getContext('2d');
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, view.width, view.height);
  context.lineCap = context.lineJoin = 'round';
  for (const path of scene.paths) if (path.box.checked) drawPath(context, view, path);
  drawRuler(context, view, ruler);
  drawScale(context, view, scene.voxel);
}
