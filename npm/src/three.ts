export { Bodies, type BodiesOptions, type DrawnBody } from "./three/bodies.ts";
