import type { BodyDesc, Quat, Vec3 } from "../browser.ts";

/** Custom properties. What is nested has a key with dots. */
export type Extras = Readonly<Record<string, number | boolean | string | number[]>>;

/** One thing in a level. */
export interface LevelNode {
  /** Its whole name, such as `Crate-prop-box.003`, and that without its role, shape and number, such as `Crate`. */
  readonly name: string;
  readonly label: string;
  /** Its index among the glTF file's nodes. */
  readonly sourceIndex: number;
  readonly role: "fixed" | "prop" | "sensor" | "marker";
  readonly position: Vec3;
  readonly rotation: Quat;
  readonly scale: Vec3;
  readonly extras: Extras;
  /** Its body as a world first has it. A marker has none. */
  readonly body: BodyDesc | null;
}

/** A baked level. It is frozen, as every game that names it shares it. */
export class Level {
  readonly extras: Extras;
  /** In the order of their names. */
  readonly nodes: readonly LevelNode[];
  readonly #byBody: Map<number | undefined, LevelNode>;

  /** @internal */
  constructor(json: string) {
    const { extras, nodes }: Pick<Level, "extras" | "nodes"> = JSON.parse(json, (_, value: unknown) => Object.freeze(value));
    this.extras = extras;
    this.nodes = nodes;
    this.#byBody = new Map(nodes.filter(({ body }) => body).map((node) => [node.body?.id, node]));
    Object.freeze(this);
  }

  /** Those with this label or name. */
  nodesNamed(name: string): LevelNode[] {
    return this.nodes.filter((node) => node.label === name || node.name === name);
  }

  /** The first of those. It throws if there is none. */
  node(name: string): LevelNode {
    const [first] = this.nodesNamed(name);
    if (!first) throw new Error(`the level has no node named ${JSON.stringify(name)}`);
    return first;
  }

  /** The node that a body comes from. */
  nodeOf(body: number): LevelNode | null {
    return this.#byBody.get(body) ?? null;
  }
}
