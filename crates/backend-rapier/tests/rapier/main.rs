//! The adapter, in each precision that is built. These run on both flavours of Rapier.

mod scenes;

#[path = "."]
mod single {
    use rapier3d as rapier;
    type Backend = lockstep_backend_rapier::Rapier32;

    mod suite;
}

#[cfg(feature = "f64")]
#[path = "."]
#[allow(clippy::duplicate_mod, clippy::unnecessary_cast, clippy::useless_conversion)]
mod double {
    use rapier3d_f64 as rapier;
    type Backend = lockstep_backend_rapier::Rapier64;

    mod suite;
}
