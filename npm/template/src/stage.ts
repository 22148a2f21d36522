import { AmbientLight, DirectionalLight, PerspectiveCamera, Scene, WebGLRenderer } from "three";

export const canvas = document.querySelector("canvas") as HTMLCanvasElement;
export const scene = new Scene();
export const camera = new PerspectiveCamera(45);
const renderer = new WebGLRenderer({ canvas, antialias: true, alpha: true });
const sun = new DirectionalLight(0xffffff, 2);

camera.position.set(0, 11, 12);
camera.lookAt(0, 0, 0);
sun.position.set(4, 10, 3);
sun.castShadow = renderer.shadowMap.enabled = true;
scene.add(sun, new AmbientLight(0xffffff, 1));

function fitWindow(): void {
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(innerWidth, innerHeight, false);
  camera.aspect = innerWidth / innerHeight;
  camera.zoom = Math.min(1, camera.aspect);
  camera.updateProjectionMatrix();
}
addEventListener("resize", fitWindow);
fitWindow();

export function render(): void {
  renderer.render(scene, camera);
}
