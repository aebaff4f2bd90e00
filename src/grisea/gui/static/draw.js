// Drawing one slice. The pen's units are voxels, with the origin at the bottom left.

const scratch = document.createElement("canvas");
const BLACK = 0xff000000;

function paste(pen, pixels, width, smooth) {
  const image = new ImageData(new Uint8ClampedArray(pixels.buffer), width);
  Object.assign(scratch, { width, height: image.height });
  scratch.getContext("2d").putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = smooth;
  pen.drawImage(scratch, 0, 0);
}

export function drawGray(pen, slice, width, { low, high }) {
  const pixels = new Uint32Array(slice.length), gain = 255 / (high - low);
  for (let n = 0; n < slice.length; n++)
    pixels[n] = BLACK | (Math.min(Math.max((slice[n] - low) * gain, 0), 255) | 0) * 0x010101;
  paste(pen, pixels, width, true);
}

export function drawFill(pen, slice, width, classes, opacity) {
  const palette = new Uint32Array(256);
  for (const { code, color } of classes) {
    const [red, green, blue] = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
    palette[code] = BLACK | (blue << 16) | (green << 8) | red;
  }
  const pixels = new Uint32Array(slice.length);
  for (let n = 0; n < slice.length; n++) pixels[n] = palette[slice[n]];
  pen.globalAlpha = opacity;
  paste(pen, pixels, width, false);
  pen.globalAlpha = 1;
}

/** Along the voxels' edges. Where two classes meet, the later one's colour shows. */
export function drawOutlines(pen, slice, width, classes, opacity) {
  const height = slice.length / width, rank = new Uint8Array(256);
  classes.forEach(({ code }, index) => { rank[code] = index + 1; });
  const paths = classes.map(() => new Path2D());
  const at = (x, y) => (x < 0 || y < 0 || x === width || y === height ? 0 : rank[slice[y * width + x]]);
  const edge = (one, other, x, y, toX, toY) => {
    if (one === other) return;
    const path = paths[Math.max(one, other) - 1];
    path.moveTo(x, y);
    path.lineTo(toX, toY);
  };
  for (let y = 0; y <= height; y++)
    for (let x = 0; x <= width; x++) {
      edge(at(x, y), at(x - 1, y), x, y, x, y + 1);
      edge(at(x, y), at(x, y - 1), x, y, x + 1, y);
    }
  const toScreen = pen.getTransform();
  pen.save();
  pen.resetTransform(); // so that lines are equally thin along long and short voxels
  Object.assign(pen, { globalAlpha: opacity, lineWidth: 1.25 * devicePixelRatio, lineCap: "square" });
  paths.forEach((path, index) => {
    const shown = new Path2D();
    shown.addPath(path, toScreen);
    pen.strokeStyle = classes[index].color;
    pen.stroke(shown);
  });
  pen.restore();
}

export function drawText(pen, text, x, y, align, color = "#c9d2dc") {
  Object.assign(pen, { textAlign: align, textBaseline: "middle", lineJoin: "round" });
  Object.assign(pen, { fillStyle: color, strokeStyle: "#000c", lineWidth: 3 });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
