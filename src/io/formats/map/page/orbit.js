// An eye that circles a target, and the mouse, fingers and keys that move it.

const FOCAL_LENGTH = 1.8; // in the window's shorter sides
const TURN_A_PIXEL = 0.006;
const NEAREST = 8; // voxels from the eye to its target

class Orbit {
  constructor(scene, canvas, changed) {
    Object.assign(this, {scene, canvas, changed, pointers: new Map()});
    this.side = unit(cross(scene.up, scene.towardEye));
    this.outward = cross(this.side, scene.up);
    this.reset();

    canvas.onpointerdown = event => {
      this.pointers.set(event.pointerId, [event.clientX, event.clientY]);
      if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointerup = canvas.onpointercancel = event => this.pointers.delete(event.pointerId);
    canvas.onpointermove = event => this.drag(event);
    canvas.oncontextmenu = event => event.preventDefault();
    canvas.onkeydown = event => this.press(event);
    canvas.addEventListener('wheel', event => {
      event.preventDefault();
      this.zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.04 : 0.0015)));
    }, {passive: false});
  }

  reset(elevation = Math.asin(dot(this.scene.towardEye, this.scene.up))) {
    Object.assign(this, {target: this.scene.centre, bearing: 0, elevation, distance: 0});
    const {right, top, back, width, height} = this.view(), shorter = Math.min(width, height) || 1;
    // Steps back until every voxel is in the window.
    this.distance = NEAREST + Math.max(...[[right, width], [top, height]].flatMap(([axis, size]) =>
      [-1, 1].map(sign => {
        const edge = moved(back, axis, sign * 2.1 * FOCAL_LENGTH * shorter / (size || 1));
        return extentAlong(this.scene, edge)[1] - dot(this.target, edge);
      })));
    this.fitted = true;
    this.changed();
  }

  // A window may get its size after the page has loaded. A view that the user chose is left alone.
  refit() {
    if (this.fitted) this.reset(this.elevation);
  }

  steered() {
    this.fitted = false;
    this.changed();
  }

  // The eye's place and axes, and its focal length in CSS pixels.
  view() {
    const outward = turned(this.outward, this.side, this.bearing);
    const back = turned(outward, this.scene.up, this.elevation);
    const right = cross(this.scene.up, outward);
    const {clientWidth: width, clientHeight: height} = this.canvas;
    return {
      eye: moved(this.target, back, this.distance),
      right, top: cross(back, right), back, width, height,
      distance: this.distance,
      focal: FOCAL_LENGTH * Math.min(width, height),
    };
  }

  turn(x, y) {
    this.bearing -= x * TURN_A_PIXEL;
    this.elevation = clamp(this.elevation + y * TURN_A_PIXEL, -Math.PI / 2, Math.PI / 2);
    this.steered();
  }

  slide(x, y) {
    const {right, top, focal} = this.view();
    const step = this.distance / focal;
    this.target = moved(moved(this.target, right, -x * step), top, y * step);
    this.steered();
  }

  zoom(factor) {
    this.distance = clamp(this.distance * factor, NEAREST, 20 * this.scene.radius);
    this.steered();
  }

  drag(event) {
    const from = this.pointers.get(event.pointerId), to = [event.clientX, event.clientY];
    if (!from) return;
    this.pointers.set(event.pointerId, to);
    const x = to[0] - from[0], y = to[1] - from[1];
    const other = [...this.pointers.values()].find(place => place !== to);
    if (other) {
      const apart = place => Math.hypot(place[0] - other[0], place[1] - other[1]) + 1;
      this.zoom(apart(from) / apart(to));
      this.slide(x / 2, y / 2);
    } else if (event.shiftKey || event.buttons > 1) {
      this.slide(x, y);
    } else {
      this.turn(x, y);
    }
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const steps = {ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20]};
    const step = steps[event.key];
    const factor = {'+': 0.8, '=': 0.8, '-': 1.25}[event.key];
    if (step && event.shiftKey) this.slide(...step);
    else if (step) this.turn(...step);
    else if (factor) this.zoom(factor);
  }
}
