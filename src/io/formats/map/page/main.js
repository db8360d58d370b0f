// The panel, and the loop that keeps the page fluid: while the view moves, it draws as many voxels
// as fit in a frame; at rest it draws them all, a part each frame. Text from files is only ever
// put in as text.

const FRAME_MS = 25;
const REST_MS = 120;
const FEWEST_VOXELS = 10000;
const VOXELS_AT_ONCE = 250000; // a map this small appears whole, with no sketch first

function fillPanel(scene, changed) {
  document.title = element('title').textContent = scene.title;
  element('counts').textContent =
    `${scene.occupied.toLocaleString('en')} occupied and ${scene.free.toLocaleString('en')} free ` +
    `voxels of ${lengthText(scene.mapVoxel)}` +
    (scene.voxel === scene.mapVoxel ? '' : `, shown at ${lengthText(scene.voxel)}`);

  // The sliders stop between the layers of voxels, and the one that is moved pushes the other.
  const top = element('top'), bottom = element('bottom');
  const min = Math.floor(scene.heights[0] - 0.01), max = Math.ceil(scene.heights[1] + 0.01);
  Object.assign(top, {min, max, value: max});
  Object.assign(bottom, {min, max, value: min});
  const slide = event => {
    if (event?.target === top) bottom.value = Math.min(bottom.value, top.value - 1);
    top.value = Math.max(top.value, Number(bottom.value) + 1);
    bottom.value = Math.min(bottom.value, top.value - 1);
    for (const {id, value} of [top, bottom])
      element(`${id}-height`).textContent = `${scene.metresHigh(Number(value)).toFixed(2)} m`;
    changed();
  };
  top.oninput = bottom.oninput = slide;
  slide();
  element('cutaway').onchange = changed;

  scene.paths.forEach((path, index) => {
    const label = document.createElement('label');
    path.box = document.createElement('input');
    Object.assign(path.box, {type: 'checkbox', checked: true, onchange: changed});
    path.box.style.accentColor = cssColour(path.colour);
    label.append(path.box, ` ${path.name || `${path.lidar ? 'Lidar' : 'Camera'} ${index + 1}`}`);
    element('paths').append(label);
  });
}

class Viewer {
  constructor(scene, canvas) {
    Object.assign(this, {scene, budget: 100000});
    const changed = () => this.restart();
    fillPanel(scene, changed);
    this.orbit = new Orbit(scene, canvas, changed);
    element('reset').onclick = () => this.orbit.reset();
    element('plan').onclick = () => this.orbit.reset(Math.PI / 2);
    const gl = canvas.getContext(
      'webgl2', {antialias: false, depth: false, alpha: false, preserveDrawingBuffer: true});
    if (!gl) throw new Error('this browser has no WebGL 2, or it is switched off');
    this.renderer = new Renderer(gl, scene);
    canvas.addEventListener('webglcontextlost', event => event.preventDefault());
    canvas.addEventListener('webglcontextrestored', () => {
      this.renderer = new Renderer(gl, scene);
      changed();
    });
    window.onresize = () => {
      this.orbit.refit();
      this.appear();
    };
    this.appear();
  }

  appear() {
    if (this.scene.count > VOXELS_AT_ONCE) return this.restart();
    clearTimeout(this.resting);
    this.next(() => {});
    this.refine(0, VOXELS_AT_ONCE);
    drawLines(element('lines'), this.orbit.view(), this.scene);
  }

  restart() {
    clearTimeout(this.resting);
    document.body.dataset.state = 'drawing';
    this.next(() => this.sketch());
  }

  // Replaces whatever the next frame was going to do.
  next(step) {
    if (!this.step) requestAnimationFrame(() => {
      const due = this.step;
      this.step = null;
      if (this.renderer) due();
    });
    this.step = step;
  }

  begin(sharpness, side) {
    const view = this.orbit.view();
    const slice = [Number(element('bottom').value), Number(element('top').value)];
    this.renderer.begin(view, {slice, cutaway: element('cutaway').checked, sharpness, side});
    return view;
  }

  get slow() {
    return this.budget < 10 * FEWEST_VOXELS;
  }

  // Fewer voxels are drawn larger, so that they still cover the surfaces.
  sketch() {
    const {scene, renderer} = this, started = performance.now();
    const count = Math.min(scene.count, Math.round(this.budget)), whole = count === scene.count;
    const side = whole ? 1 : 1.2 * Math.sqrt(scene.count / count);
    const view = this.begin(this.slow ? 0.5 : 1, side);
    renderer.draw(0, count);
    renderer.show(this.slow ? 0 : 6);
    renderer.wait();
    const spare = clamp(FRAME_MS / (performance.now() - started), 0.5, 1.5);
    this.budget = clamp(this.budget * spare, FEWEST_VOXELS, 4e6);
    drawLines(element('lines'), view, scene);
    this.resting = setTimeout(() => this.next(() => this.refine(0)), REST_MS);
  }

  refine(first, most = Math.round(3 * this.budget)) {
    const {scene, renderer} = this;
    const count = Math.min(scene.count - first, most);
    const sharpness = this.slow ? devicePixelRatio : Math.max(devicePixelRatio, 2);
    if (first === 0) this.begin(sharpness, 1);
    renderer.draw(first, count);
    renderer.wait();
    if (first + count < scene.count) return this.next(() => this.refine(first + count));
    renderer.show(10);
    document.body.dataset.state = 'drawn';
  }
}

try {
  new Viewer(loadScene(), element('map'));
} catch (error) {
  element('problem').textContent = `The map cannot be drawn: ${error.message}.`;
  element('problem').hidden = false;
  document.body.dataset.state = 'failed';
}
