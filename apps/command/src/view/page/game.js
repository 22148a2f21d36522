// What the page asks of the command, which plays the game.

/**
 * @typedef {[number, number, number]} Triple
 * @typedef {{ name: string, count: number, marks: number[] }} Lane
 * @typedef {{ name: string, steps: number, verdict: string, failedStep: number | null, lanes: Lane[], unlistedFrom: number | null }} Side
 * @typedef {{ step: number, body: string | null, text: string }} Parting
 * @typedef {{ game: string, rate: number, sides: Side[], parting: Parting | null }} Summary
 * @typedef {{ lines: string[], previous: number | null, next: number | null }} LaneMoment
 * @typedef {{ state: string, leftOut: number, body: { position: Triple, rows: [string, string][] } | null, lanes: LaneMoment[] }} Moment
 * @typedef {{ side: number, kind: string, color: Triple, hash: string, positions: Float32Array }} Batch
 * @typedef {{ step: number, body: string | null, sides: Moment[], batches: Batch[] }} Frame
 */

/** @param {string} path @param {Record<string, string>} query @returns {Promise<Response>} */
async function ask(path, query) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`).catch(() => undefined);
  if (!response) throw new Error("The command does not answer. It may have been stopped.");
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @returns {Promise<Summary>} */
export async function fetchSummary() {
  return (await ask("summary", {})).json();
}

/**
 * The lines that have not changed since the `last` frame are taken from it.
 * @param {number} step @param {string | null} body @param {Frame | undefined} last @returns {Promise<Frame>}
 */
export async function fetchFrame(step, body, last) {
  const known = new Map(last?.batches.map(({ hash, positions }) => [hash, positions]));
  const bytes = await (await ask("frame", { step: `${step}`, known: [...known.keys()].join(), ...(body && { body }) })).arrayBuffer();
  let offset = 4 + new DataView(bytes).getUint32(0, true);
  /** @type {{ sides: Moment[], batches: (Omit<Batch, "positions"> & { length: number | null })[] }} */
  const head = JSON.parse(new TextDecoder().decode(bytes.slice(4, offset)));
  const batches = head.batches.map(({ length, ...batch }) => {
    const sent = new Float32Array(bytes, offset, length ?? 0);
    offset += sent.byteLength;
    return { ...batch, positions: known.get(batch.hash) ?? sent };
  });
  return { step, body, sides: head.sides, batches };
}

/** @param {number} step @param {[Triple, Triple]} ray Its origin and its direction. @returns {Promise<string | null>} */
export async function fetchBodyOnRay(step, ray) {
  return (await ask("pick", { step: `${step}`, ray: JSON.stringify(ray) })).json();
}
