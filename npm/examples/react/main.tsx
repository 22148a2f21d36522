import { Canvas, useFrame, useThree } from "@react-three/fiber";
import { Host, Loop } from "lockstep3d";
import { Bodies } from "lockstep3d/three";
import { type JSX, StrictMode, useEffect, useMemo, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import type { Mesh } from "three";

import { game } from "./game.ts";

const COLORS = ["#f2695c", "#4fa3f7", "#7bd88f", "#f5c451"];

// Outside React, as a seat must outlast a component that mounts twice.
const host = Host.play(game, { setup: null, room: { channel: "crates", prediction: true } });

/** Lockstep's loop steps the game, even while it is not drawn, and asks for a render only when something has moved. */
function Physics({ newest, onCrates }: { newest: number | undefined; onCrates: (crates: number[]) => void }): JSX.Element {
  const { gl, invalidate } = useThree();
  const marker = useRef<Mesh>(null);
  const bodies = useMemo(() => new Bodies(host, { color: ({ kind, tag }) => (kind === "fixed" ? undefined : COLORS[tag % COLORS.length]) }), []);

  useEffect(() => {
    const loop = new Loop(host, {
      canvas: gl.domElement,
      draw({ poses }) {
        bodies.update(poses);
        onCrates(host.predictedState().crates);
        invalidate();
        return false;
      },
    });
    return () => {
      loop.stop();
      bodies.dispose();
    };
  }, [bodies, gl, invalidate, onCrates]);

  // Any object of your own can follow a body.
  useFrame(() => {
    if (marker.current) marker.current.visible = newest !== undefined && bodies.place(newest, marker.current);
  });

  return (
    <>
      <group onClick={(event) => (event.stopPropagation(), host.input({ x: event.point.x, z: event.point.z }))}>
        <primitive object={bodies} />
      </group>
      <mesh ref={marker}>
        <boxGeometry args={[0.9, 0.9, 0.9]} />
        <meshBasicMaterial wireframe />
      </mesh>
    </>
  );
}

function App(): JSX.Element {
  const [crates, setCrates] = useState<number[]>([]);
  return (
    <>
      <Canvas frameloop="demand" camera={{ position: [0, 9, 12], fov: 45 }}>
        <ambientLight />
        <directionalLight position={[4, 10, 3]} intensity={2} />
        <Physics newest={crates.at(-1)} onCrates={setCrates} />
      </Canvas>
      <p>Click to drop a crate, here or in another window. Crates: {crates.length}</p>
    </>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
