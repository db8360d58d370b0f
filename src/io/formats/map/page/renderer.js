// Draws voxels or triangles off screen, in as many parts as the caller likes, and then shows them
// shaded. The depth of a pixel is its range from the eye, as a share of the farthest.

const BACKGROUND = 250 / 255;
const BACKGROUND_OF_COLOURS = 224 / 255; // so that white things stand out

class Renderer {
  constructor(gl, scene) {
    Object.assign(this, {gl, scene, target: gl.createFramebuffer(), textures: []});
    this.programs =
      Object.fromEntries(['voxel', 'mesh', 'slice', 'shade'].map(name => [name, this.link(name)]));
    this.voxels = this.uploadVoxels();
    this.mesh = this.uploadMesh();
    gl.enable(gl.DEPTH_TEST);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    const ground = scene.hasColour || scene.paints.length ? BACKGROUND_OF_COLOURS : BACKGROUND;
    gl.clearColor(ground, ground, ground, 1);
  }

  newArray() {
    const array = this.gl.createVertexArray();
    this.gl.bindVertexArray(array);
    return array;
  }

  // `attributes` gives each location its size, type, whether it is normalised, and its offset.
  upload(data, stride, attributes) {
    const {gl} = this;
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, data, gl.STATIC_DRAW);
    for (const [location, [size, type, normalised, offset]] of Object.entries(attributes)) {
      gl.vertexAttribPointer(location, size, type, normalised, stride, offset);
      gl.enableVertexAttribArray(location);
    }
  }

  uploadVoxels() {
    const {gl, scene} = this;
    // Rows of twelve bytes and vectors of four are what every driver takes without converting.
    const padded = new Uint16Array(scene.count * 6);
    for (let from = 0, to = 0; to < padded.length; from += VOXEL_WORDS, to += 6)
      for (let k = 0; k < VOXEL_WORDS; k++) padded[to + k + (k > 2)] = scene.words[from + k];
    const array = this.newArray();
    this.upload(padded, 12, {0: [4, gl.UNSIGNED_SHORT, false, 0], 1: [4, gl.BYTE, true, 8]});
    if (scene.paints.length) this.upload(scene.paints, 4, {2: [4, gl.UNSIGNED_BYTE, true, 0]});
    return array;
  }

  uploadMesh() {
    const {gl, scene} = this;
    const array = this.newArray();
    this.upload(scene.vertices, 4 * VERTEX_FLOATS, {
      0: [3, gl.FLOAT, false, 0], 1: [4, gl.BYTE, true, 12], 2: [4, gl.UNSIGNED_BYTE, true, 16],
    });
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, scene.corners, gl.STATIC_DRAW);
    return array;
  }

  link(name) {
    const {gl} = this, program = gl.createProgram();
    for (const [stage, type] of [['vertex', gl.VERTEX_SHADER], ['fragment', gl.FRAGMENT_SHADER]]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, element(`${name}-${stage}`).textContent);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS))
        throw new Error(gl.getShaderInfoLog(shader));
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS))
      throw new Error(gl.getProgramInfoLog(program));
    return program;
  }

  // `uniforms` is {'3fv': {name: value}}, by the setter's suffix.
  use(program, uniforms) {
    const {gl} = this;
    gl.useProgram(program);
    for (const [type, values] of Object.entries(uniforms))
      for (const [name, value] of Object.entries(values))
        gl[`uniform${type}`](gl.getUniformLocation(program, name), value);
  }

  resize(width, height) {
    const {gl} = this;
    if (width === this.width && height === this.height) return;
    Object.assign(this, {width, height});
    this.textures.forEach(texture => gl.deleteTexture(texture));
    const layers =
      [[gl.RGBA8, gl.COLOR_ATTACHMENT0], [gl.DEPTH_COMPONENT32F, gl.DEPTH_ATTACHMENT]];
    this.textures = layers.map(([format, attachment], slot) => {
      const texture = gl.createTexture();
      gl.activeTexture(gl.TEXTURE0 + slot);
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.texStorage2D(gl.TEXTURE_2D, 1, format, width, height);
      for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER])
        gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
      for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T])
        gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
      gl.framebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, texture, 0);
      return texture;
    });
  }

  // `sharpness` is pixels to a CSS pixel, and `side` the cubes' size in voxels.
  begin(view, {heights, cutaway, asSurface}, sharpness, side) {
    const {gl, scene} = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.target);
    this.resize(Math.ceil(view.width * sharpness) || 1, Math.ceil(view.height * sharpness) || 1);
    gl.viewport(0, 0, this.width, this.height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    this.lens = {
      focal: view.focal * sharpness,
      farthest: Math.hypot(...moved(view.eye, scene.centre, -1)) + scene.radius,
    };
    Object.assign(this, {view, asSurface});
    this.look(asSurface ? 'mesh' : 'voxel', {
      '1f': {halfSide: side / 2, cutaway: Number(cutaway), painted: scene.paints.length},
      '2fv': {heights, colourRange: scene.colourRange},
      '3fv': {
        up: scene.up, colours: scene.colours.flat(),
        light: unit(moved(moved(scene.up, view.right, -0.5), view.back, 0.3)),
      },
    });
  }

  // Uses a program that looks from the eye.
  look(name, uniforms) {
    const {gl, view} = this, program = this.programs[name];
    this.use(program, uniforms);
    this.use(program,
             {'1f': this.lens, '2fv': {viewport: [this.width, this.height]}, '3fv': {eye: view.eye}});
    gl.uniformMatrix3fv(gl.getUniformLocation(program, 'screenAxes'), false,
                        [...view.right, ...view.top, ...view.back]);
  }

  draw(first, count) {
    const {gl} = this;
    gl.bindVertexArray(this.asSurface ? this.mesh : this.voxels);
    if (this.asSurface) gl.drawElements(gl.TRIANGLES, 3 * count, gl.UNSIGNED_INT, 12 * first);
    else gl.drawArrays(gl.POINTS, first, count);
    gl.flush();
  }

  // What lies under the slice shows through it.
  drawSlice(slice) {
    const {gl} = this;
    gl.activeTexture(gl.TEXTURE2);
    gl.bindTexture(gl.TEXTURE_2D, this.sliceTexture ??= gl.createTexture());
    if (this.slice !== slice) {
      this.slice = slice;
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, ...slice.size, 0, gl.RGBA, gl.UNSIGNED_BYTE,
                    slice.pixels);
      gl.generateMipmap(gl.TEXTURE_2D);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    }
    this.look('slice', {'1i': {states: 2}, '3fv': {corner: slice.corner, sides: slice.sides.flat()}});
    gl.bindVertexArray(null);
    gl.enable(gl.BLEND);
    gl.depthMask(false);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    gl.depthMask(true);
    gl.disable(gl.BLEND);
  }

  show(probes) {
    const {gl} = this;
    if (gl.canvas.width !== this.width || gl.canvas.height !== this.height)
      Object.assign(gl.canvas, {width: this.width, height: this.height});
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.bindVertexArray(null);
    // Colours from a camera have their own shadows already.
    const shadow = this.asSurface && this.scene.hasColour ? 0.4 : 0.6;
    this.use(this.programs.shade,
             {'1f': {...this.lens, shadow}, '1i': {colours: 0, depths: 1, probes}});
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  // Blocks until the drawing is done, so that it can be timed.
  wait() {
    const {gl} = this;
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
  }
}
