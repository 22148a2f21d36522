// The land: a road round a hill, in a valley whose banks keep the cars in.
//
// A spot on it is a `lap`, from 0 to 1, and an `offset` from the middle of the road, outward.

const TAU = 2 * Math.PI;
export const HALF_ROAD = 9;
/** Where the banks begin. */
export const VERGE = 17;
const ROWS = 400;
const HALF_COLUMNS = [
  0, 2, 4, 6, 8.8, 9, 9.9, 10.1, 12, 14, 15.5, 17, 18, 19, 20, 21, 22, 23, 24, 25.5, 27, 29, 31, 33, 35, 38, 41, 44, 48, 52, 57, 63, 70,
];
const COLUMNS = [...HALF_COLUMNS.slice(1).reverse().map((offset) => -offset), ...HALF_COLUMNS];
/** The inside of the loop is narrow, so from here in the columns share what is left of it. */
const SQUEEZED_FROM = 27;

const clamp = (value) => Math.min(Math.max(value, 0), 1);
const ease = (from, to, value) => (1 - Math.cos(Math.PI * clamp((value - from) / (to - from)))) / 2;
const mix = (a, b, share) => a.map((part, index) => part + (b[index] - part) * share);

function radius(lap) {
  const angle = TAU * lap;
  return 108 + 20 * Math.sin(2 * angle + 0.3) + 13 * Math.sin(3 * angle + 4.1) + 5.5 * Math.sin(5 * angle + 2.6);
}

function height(lap, offset, x, z) {
  const [angle, away] = [TAU * lap, Math.abs(offset)];
  // The start is level, so that cars stand still on the grid.
  const rolling = ease(0.03, 0.14, Math.min(lap - Math.floor(lap), Math.ceil(lap) - lap));
  const road = rolling * (3.5 * Math.sin(2 * angle + 1) + 1.6 * Math.sin(5 * angle));
  const lumps = Math.sin(x / 9 + 2 * Math.sin(z / 17)) * Math.sin(z / 11 + 1) + 0.4 * Math.sin(x / 3.7) * Math.sin(z / 4.3);
  const hills = ease(26, 70, away);
  return road * (1 - hills) + 6.5 * ease(VERGE, 27, away) + 15 * hills + 3.2 * ease(22, 40, away) * (1 - ease(55, 70, -offset)) * lumps;
}

/**
 * @param {number} lap
 * @param {number} offset
 * @returns {number[]} The point of the surface there.
 */
export function surface(lap, offset) {
  const slope = (radius(lap + 1e-5) - radius(lap)) / (TAU * 1e-5 * radius(lap));
  // The road is as wide where it runs across the radius as where it runs along it.
  const reach = (metres) => radius(lap) + metres * Math.hypot(1, slope);
  const distance = offset >= -SQUEEZED_FROM ? reach(offset) : (reach(-SQUEEZED_FROM) * (70.5 + offset)) / (70.5 - SQUEEZED_FROM);
  const [x, z] = [distance * Math.cos(TAU * lap), -distance * Math.sin(TAU * lap)];
  return [x, height(lap, offset, x, z), z];
}

function colour(row, offset, [x, y, z]) {
  const [away, mottle] = [Math.abs(offset), (1 + Math.sin(x * 0.61 + 3 * Math.sin(z * 0.37)) * Math.sin(z * 0.53)) / 2];
  if (away < HALF_ROAD) return mix([196, 150, 104], [214, 172, 124], away === 4 ? mottle * 0.2 : 0.4 + mottle * 0.6);
  if (away < 10) return row % 4 < 2 ? [236, 88, 84] : [248, 244, 236];
  const grass = mix([104, 176, 92], [134, 196, 100], mottle);
  return mix(mix(grass, [70, 140, 96], ease(VERGE, 34, away)), [160, 156, 176], ease(15, 24, y));
}

/** @returns {{ points: number[][], triangles: number[][], colours: number[][] }} */
export function landMesh() {
  const mesh = { points: [], triangles: [], colours: [] };
  for (let row = 0; row < ROWS; row += 1) {
    for (const [column, offset] of COLUMNS.entries()) {
      const point = surface(row / ROWS, offset);
      mesh.points.push(point);
      mesh.colours.push(colour(row, offset, point));
      const [here, ahead] = [row, (row + 1) % ROWS].map((at) => at * COLUMNS.length + column);
      if (column > 0) mesh.triangles.push([here - 1, here, ahead], [here - 1, ahead, ahead - 1]);
    }
  }
  return mesh;
}

const STEPS = 4000;
const middle = Array.from({ length: STEPS + 1 }, (_, step) => surface(step / STEPS, 0));
const distances = [0];
for (const [step, [x, , z]] of middle.slice(1).entries()) {
  distances.push(distances[step] + Math.hypot(x - middle[step][0], z - middle[step][2]));
}
/** Of one lap, in metres. */
export const LENGTH = distances[STEPS];

/**
 * Where something stands, `metres` along the road and `offset` to its right. Its -z is the way of the race.
 * @param {number} metres
 * @param {number} offset
 * @returns {{ position: number[], axes: number[][] }}
 */
export function frameAt(metres, offset) {
  const lap = distances.findIndex((distance) => distance >= (metres + LENGTH) % LENGTH) / STEPS;
  const position = surface(lap, offset);
  const toward = (point) => unit(point.map((part, axis) => part - position[axis]));
  const forward = toward(surface(lap + 1e-4, offset));
  const up = unit(cross(toward(surface(lap, offset + 0.05)), forward));
  return { position, axes: [cross(forward, up), up, forward.map((part) => -part)] };
}

function unit(vector) {
  return vector.map((part) => part / Math.hypot(...vector));
}

function cross([a, b, c], [x, y, z]) {
  return [b * z - c * y, c * x - a * z, a * y - b * x];
}
